"""A user's own rules, as people really save them: from a file to its corpus."""

import re
from collections import defaultdict
from pathlib import Path

from reanalogy.corpus.building import Entry, build_corpus
from reanalogy.corpus.corpus import FORMAT, SPLITS, Corpus
from reanalogy.corpus.fields import Record, UnclearField, check_is_regex, given_split, with_flags
from reanalogy.corpus.mining import MAX_SOURCE_BYTES
from reanalogy.corpus.misreadings import TABLE_HEADER, Sign, sign_in, signs_in
from reanalogy.corpus.records import json_records, toml_records, yaml_records
from reanalogy.corpus.tables import DELIMITER_OF_SUFFIX, table_records
from reanalogy.errors import UserError
from reanalogy.files import UNDECODED, read_user_text
from reanalogy.rules import Dialect, InvalidRule
from reanalogy.rules.errors import quoted
from reanalogy.rules.translation import (
    FOREIGN_DIALECTS,
    SourceDialect,
    how_to_choose,
    is_delimited,
    translate,
)
from reanalogy.seeds import stable_seed

READER_VERSION = 3  # raise it when a file's rules or messages change, so its corpus is rebuilt

_LONGEST_TRANSLATED = 1000  # a longer pattern is left for the filter to drop
_JSON = (".json", ".jsonl", ".ndjson")
_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts")
_OTHER_FORMATS = re.compile(r"\.(?:xml|xls[xm]?|ods|docx?|rtf|pdf|parquet|pkl|gz|zip)")
_SOURCE_OR_DOCUMENT = re.compile(
    r"\.(?:[jt]sx|pyw|ipynb|java|kt|scala|cs|go|rs|rb|php|p[lm]|c|h|cpp|swift|lua|r|sh|ps1|sql"
    r"|vue|html?|md|rst|ini|cfg|conf|properties|env|json[5c])"
)
_SAVE_AS = "Save the rules as UTF-8 text, CSV, JSON, JSON Lines, YAML or TOML."
_OUR_JSON_LINES = re.compile(r'\{"pattern": "(?:\\.|[^"\\])*+", "(?:split|file)": "')
_ENDS_LINE = re.compile(r"(?s)(?!\s*\(\?[a-z]*x).*\n")
_JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"\w+"\s*:\s*["\[\d]|\[\n|\[\s*"[^"\n]*",\s*")')


def read_text(path: Path) -> str:
    """The file's text, with every kind of line end as \\n, and UNDECODED for a legacy byte."""
    if path.is_dir() or path.suffix == ".py":
        raise UserError(
            f"{path} is not a file of rules. To take the regexes from source code, run "
            f"`reanalogy mine {path} -o rules.jsonl`."
        )
    if _OTHER_FORMATS.fullmatch(path.suffix.lower()):
        raise UserError(f"{path}: {path.suffix} files aren't supported. {_SAVE_AS}")
    return read_user_text(path, _SAVE_AS, strict=False)


def is_saved_corpus(text: str) -> bool:
    return bool(re.match(rf'\{{\s*"format": "{FORMAT}"', text))


def file_corpus(text: str, path: Path, dialect: SourceDialect | None, column: str | None) -> Corpus:
    """The corpus of a file's text. Its messages don't name the file, as the cache doesn't."""
    if path.suffix.lower() in _JAVASCRIPT:
        dialect = dialect or "javascript"
    records = read_records(text, path, dialect, column)
    is_export = _is_export(records)
    is_literal = [
        dialect == "python" or (dialect not in FOREIGN_DIALECTS and (is_export or _is_ours(record)))
        for record in records
    ]
    dialect = dialect or _declared_dialect(records, path)
    signs = _signs(records, is_literal, dialect)
    entries = []
    rewritten: dict[str, list[str]] = defaultdict(list)
    for record, literal, sign in zip(records, is_literal, signs, strict=True):
        entry, how = _entry(record, literal, sign, dialect)
        entries.append(entry)
        if how:
            rewritten[how].append(
                f"{record.where}: {quoted(record.pattern)} is read as {quoted(entry.pattern)}"
            )
    notices = [f"{places[0]}. Records {how}: {len(places):,}." for how, places in rewritten.items()]
    return build_corpus("file", entries, "brics" if dialect == "brics" else "python", notices)


def _is_ours(record: Record) -> bool:
    """Whether the record says that it is exact: it names its dialect, or `mine` found it."""
    fields = record.fields
    is_mined = fields.get("file", "").endswith(".py") and fields.get("line", "").isdigit()
    return is_mined or fields.get("dialect") in ("python", "brics")


def _is_export(records: list[Record]) -> bool:
    """Whether they are in the order of `corpus -o`, which earlier releases left unmarked."""
    if len(records) < 20 or any(record.fields.get("split") not in SPLITS for record in records):
        return False  # a few could be in that order by chance
    order = [(SPLITS.index(r.fields["split"]), stable_seed(r.pattern)) for r in records]
    return order == sorted(order)


def _declared_dialect(records: list[Record], path: Path) -> Dialect | None:
    are_brics = {record.fields.get("dialect") == "brics" for record in records if record.pattern}
    if len(are_brics) > 1:
        raise UserError(
            f"{path}: only some records have the dialect brics. Give it to all or none."
        )
    return "brics" if True in are_brics else None


def _signs(records: list[Record], is_literal: list[bool], dialect: str | None) -> list[Sign | None]:
    """The sign of a misreading in each record. Delimiters leave no doubt in their own dialect."""
    checked = {
        n: (record.pattern, record.is_line)
        for n, record in enumerate(records)
        if not (record.problem or is_literal[n])
        and not (dialect in FOREIGN_DIALECTS and is_delimited(record.pattern[:1000], dialect))
    }
    found = dict(zip(checked, signs_in(list(checked.values()), dialect), strict=True))
    return [found.get(n) for n in range(len(records))]


def _entry(
    record: Record, is_literal: bool, sign: Sign | None, dialect: str | None
) -> tuple[Entry, str]:
    """The rule that a record means, and how its text was changed, if it was."""

    def dropped(reason: str, why: str) -> tuple[Entry, str]:
        return Entry(record.pattern, record.where, dropped=(reason, why)), ""

    if record.problem:
        return dropped("unreadable", record.problem)
    if UNDECODED in record.pattern:
        return dropped("unreadable", f"a byte is not UTF-8, so the encoding is unknown. {_SAVE_AS}")
    try:
        split = given_split(record.fields)
    except UnclearField as error:
        return dropped("unreadable", str(error))
    if is_literal:
        return Entry(record.pattern, record.where, split), ""

    pattern, how = record.pattern, ""
    if sign and not dialect and (repaired := sign.repair(pattern)):
        pattern, how = repaired, sign.repaired_as
        sign = sign_in(pattern)
    try:
        check_is_regex(record.fields)
        if ambiguity := record.ambiguity or (sign and sign.message):
            raise UnclearField(ambiguity)
        if dialect in FOREIGN_DIALECTS and len(pattern) <= _LONGEST_TRANSLATED:
            pattern, loss = translate(pattern, dialect)
            how = "whose \\p{...} was narrowed to ASCII" if loss else ""
        flagged = with_flags(pattern, record.fields)
        if flagged != pattern and dialect == "brics":
            raise UnclearField("it has flags, and the brics dialect has none. Remove them")
    except UnclearField as error:
        return dropped(
            "ambiguous", f"{error}. If it is meant as it stands, {how_to_choose('python')}"
        )
    except InvalidRule as error:
        return dropped("invalid", str(error))
    return Entry(flagged, record.where, split), how


def read_records(
    text: str, path: Path, dialect: SourceDialect | None = None, column: str | None = None
) -> list[Record]:
    """The file's records. Its suffix names the format, since any line of text may be a regex."""
    suffix = path.suffix.lower()
    try:
        if not text.strip():
            records = []
        elif suffix in _JSON or _OUR_JSON_LINES.match(text):
            records = json_records(text, column, expect_lines=suffix != ".json")
        elif suffix in (".yaml", ".yml"):
            records = _check_line_ends(yaml_records(text, column))
        elif suffix == ".toml":
            records = _check_line_ends(toml_records(text, column))
        elif suffix in _JAVASCRIPT and dialect == "javascript":
            records = _javascript_records(text)
        elif suffix in DELIMITER_OF_SUFFIX or column or _starts_like_table(text):
            records = _check_line_ends(table_records(text, column))
        else:
            records = _text_records(text, suffix, is_literal=dialect == "python")
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    if not records:
        raise UserError(f"{path} holds no patterns.")
    if all(record.problem for record in records):
        raise UserError(f"{path} holds no patterns; {records[0].where}: {records[0].problem}.")
    return records


def _check_line_ends(records: list[Record]) -> list[Record]:
    """For a format in which a value's last line end is easily written by accident."""
    ambiguity = "it ends with a line end. Remove that (in YAML, with |-), or write \\n"
    return [
        record._replace(ambiguity=ambiguity) if _ENDS_LINE.fullmatch(record.pattern) else record
        for record in records
    ]


def _starts_like_table(text: str) -> bool:
    return bool(re.match(TABLE_HEADER, text.lstrip("\n")[:1000].partition("\n")[0]))


def _text_records(text: str, suffix: str, is_literal: bool) -> list[Record]:
    if _SOURCE_OR_DOCUMENT.fullmatch(suffix) and not is_literal:
        raise UserError(
            f"{suffix} files are source code or documents, which aren't read. If each line is one "
            f"pattern, rename it to end in .txt. If not: {_SAVE_AS}"
        )
    if _JSON_START.match(text) and not is_literal:
        raise UserError(
            "its name says one pattern a line, but it starts like JSON. Rename it to end in .json, "
            f"or if that really is a pattern, {how_to_choose('python')}."
        )
    # Not `splitlines`, which also breaks at form feeds and other characters a pattern may hold.
    lines = enumerate(text.split("\n"), start=1)
    return [Record(line, f"line {n}", is_line=True) for n, line in lines if line.strip()]


def _javascript_records(text: str) -> list[Record]:
    """The regex literals in source code, which is never run."""
    from pygments.lexers.javascript import JavascriptLexer
    from pygments.token import String

    if len(text) > MAX_SOURCE_BYTES:
        raise UserError(f"source code may be up to {MAX_SOURCE_BYTES // 10**6} MB. Split it.")
    records, line = [], 1
    for start, kind, token in JavascriptLexer().get_tokens_unprocessed(text + "\n"):
        if kind is String.Regex and text[start - 1 : start] != "<":  # JSX's </tag> is none
            records.append(Record(token, f"line {line}"))
        elif token == "RegExp" and text.startswith("RegExp(", start):
            records.append(Record("", f"line {line}", "RegExp(...) is not read; write it as /.../"))
        line += token.count("\n")
    return records
