"""Build a corpus from a user's own rules file."""

import re
from pathlib import Path

from reanalogy.corpus.building import Dropped, Entry, build_corpus
from reanalogy.corpus.corpus import FORMAT, Corpus
from reanalogy.corpus.documents import json_lines_records, json_records, toml_records, yaml_records
from reanalogy.corpus.fields import Record, given_split, pattern_fields, with_flags
from reanalogy.corpus.mining import MAX_SOURCE_BYTES
from reanalogy.corpus.misreadings import POSIX_CLASS, misreadings, rewrite_as_python
from reanalogy.corpus.tables import table_records
from reanalogy.errors import UserError
from reanalogy.migrations import is_old_export
from reanalogy.rules import MAX_LENGTH, InvalidRule
from reanalogy.rules.dialects.translation import (
    FOREIGN_DIALECTS,
    SourceDialect,
    how_to_choose,
    is_delimited,
    translate,
)
from reanalogy.rules.errors import quoted
from reanalogy.utils.files import UNDECODED, read_user_text

READER_VERSION = 6  # raise it when a file's rules or messages change, so its corpus is rebuilt
SAVED_CORPUS = re.compile(rf'\{{\s*"format": "{FORMAT}"')

_LONGEST_TRANSLATED = 1000  # a longer pattern is left for the filter to drop
_READERS = {
    **dict.fromkeys([".jsonl", ".ndjson"], json_lines_records),
    **dict.fromkeys([".yaml", ".yml"], yaml_records),
    **dict.fromkeys([".csv", ".tsv"], table_records),
    ".json": json_records,
    ".toml": toml_records,
}
_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts")
_OTHER_FORMATS = re.compile(r"\.(?:xml|xls[xm]?|ods|docx?|rtf|pdf|parquet|pkl|gz|zip)")
_SOURCE_OR_DOCUMENT = re.compile(
    r"\.(?:[cm]?[jt]sx?|pyw|ipynb|java|kt|scala|cs|go|rs|rb|php|p[lm]|c|h|cpp|swift|lua|r|sh|ps1"
    r"|sql|vue|html?|md|rst|ini|cfg|conf|properties|env|json[5c])"
)
_SAVE_AS = "Save the rules as UTF-8 text, CSV, JSON, JSON Lines, YAML or TOML"
_READ_LITERALLY = f"To read it literally, {how_to_choose('python')}"
_OUR_JSON_LINES = re.compile(r'\{"pattern": "(?:\\.|[^"\\])*+", "(?:split|file)": "')
_ENDS_LINE = re.compile(r"(?s)(?!\s*\(\?[a-z]*x).*\n")
_JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"\w+"\s*:\s*["\[\d]|\[\n|\[\s*"[^"\n]*",\s*")')


def read_text(path: Path) -> str:
    """Return the text of a rules file, with UNDECODED for each byte that is not UTF-8."""
    if path.is_dir() or path.suffix == ".py":
        raise UserError(
            f"{path} is not a file of rules. To take the regexes from source code, run "
            f"`reanalogy mine {path} -o rules.jsonl`."
        )
    if _OTHER_FORMATS.fullmatch(path.suffix.lower()):
        raise UserError(f"{path}: {path.suffix} files aren't supported. {_SAVE_AS}.")
    return read_user_text(path, f"{_SAVE_AS}.", strict=False)


def file_corpus(text: str, path: Path, dialect: SourceDialect | None, column: str | None) -> Corpus:
    """Build the corpus of a file's text. Its notices omit the path, as a copy shares its cache."""
    if path.suffix.lower() in _JAVASCRIPT:
        dialect = dialect or "javascript"
    records = read_records(text, path, dialect, column)
    if not dialect and any(record.fields.get("dialect") == "brics" for record in records):
        if any(record.pattern and record.fields.get("dialect") != "brics" for record in records):
            raise UserError(f"{path}: only some records have the dialect brics. Give it to all.")
        dialect = "brics"
    if not dialect and is_old_export([(r.fields.get("split"), r.pattern) for r in records]):
        dialect = "python"

    notices = []
    for n, record in enumerate(records):
        may_rewrite = not dialect and not _is_literal(record, dialect)
        if may_rewrite and (rewrite := rewrite_as_python(record.pattern)):
            python, syntax = rewrite
            notices.append(f"{record.where}: {quoted(python)}, as it had {syntax}")
            records[n] = record._replace(pattern=python)
    may_be_code = records[0].is_line and bool(_SOURCE_OR_DOCUMENT.fullmatch(path.suffix.lower()))
    causes = misreadings([_to_check(record, dialect) for record in records], strict=may_be_code)
    if may_be_code and any(causes):
        raise UserError(
            f"{path} seems to be source code or a document. If it holds one pattern a line, rename "
            f"it to end in .txt. If not: {_SAVE_AS}."
        )
    entries = []
    for record, cause in zip(records, causes, strict=True):
        try:
            pattern = _pattern(record, cause, dialect)
            entries.append(Entry(pattern, record.where, given_split(record.fields)))
        except Dropped as dropped:
            entries.append(Entry(record.pattern, record.where, dropped=dropped))
    return build_corpus("file", entries, "brics" if dialect == "brics" else "python", notices)


def _is_literal(record: Record, dialect: SourceDialect | None) -> bool:
    """Return whether to read a record literally: on request, or if it has a dialect or is mined."""
    fields = record.fields
    is_mined = fields.get("file", "").endswith(".py") and fields.get("line", "").isdigit()
    is_exact = is_mined or fields.get("dialect") in ("python", "brics")
    return dialect == "python" or (is_exact and dialect not in FOREIGN_DIALECTS)


def _to_check(record: Record, dialect: SourceDialect | None) -> Record:
    """Return the record without the syntax that its dialect explains, for `misreadings`."""
    is_native = dialect in FOREIGN_DIALECTS and is_delimited(record.pattern[:1000], dialect)
    if is_native or _is_literal(record, dialect):
        return record._replace(pattern="")
    if dialect == "pcre":
        return record._replace(pattern=POSIX_CLASS.sub("[a]", record.pattern))
    return record


def _pattern(record: Record, misreading: str, dialect: SourceDialect | None) -> str:
    """Return the pattern that a record means, in Python's syntax or brics, or raise Dropped."""
    pattern = record.pattern
    if record.problem:
        raise Dropped("unreadable", record.problem)
    if UNDECODED in pattern:
        raise Dropped("unreadable", f"a byte is not UTF-8, so the encoding is unknown. {_SAVE_AS}")
    if _is_literal(record, dialect):
        return pattern
    if ambiguity := record.ambiguity or misreading:
        raise Dropped("ambiguous", f"{ambiguity}. {_READ_LITERALLY}")
    if dialect in FOREIGN_DIALECTS and len(pattern) <= _LONGEST_TRANSLATED:
        try:
            pattern = translate(pattern, dialect)
        except InvalidRule as error:
            raise Dropped("invalid", str(error)) from error
        if len(pattern) > MAX_LENGTH and re.search(r"\\[pPhH]", record.pattern):
            fix = "For a Unicode property such as \\p{Lu}, name the characters, as in [A-Z]"
            raise Dropped("too_long", f"its exact translation is too long. {fix}")
    flagged = with_flags(pattern, record.fields)
    if flagged != pattern and dialect == "brics":
        raise Dropped("ambiguous", "it has flags, and the brics dialect has none. Remove them")
    return flagged


def read_records(
    text: str, path: Path, dialect: SourceDialect | None = None, column: str | None = None
) -> list[Record]:
    """Return the file's records. Its suffix names the format, since any text may be a regex."""
    suffix = path.suffix.lower()
    if suffix != ".json" and _OUR_JSON_LINES.match(text):
        suffix = ".jsonl"
    try:
        records = _parse(text, suffix, dialect, column) if text.strip() else []
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except RecursionError as error:
        raise UserError(f"{path} is too deeply nested. Save the rules as a list.") from error
    if not records:
        raise UserError(f"{path} holds no patterns.")
    if all(record.problem for record in records):
        raise UserError(f"{path} holds no patterns; {records[0].where}: {records[0].problem}.")
    if suffix in (".json", ".jsonl", ".ndjson"):  # where no line end is written by accident
        return records
    fix = "it ends with a line end. Remove that (in YAML, with |-), or write \\n"
    return [r._replace(ambiguity=fix) if _ENDS_LINE.fullmatch(r.pattern) else r for r in records]


def _parse(text: str, suffix: str, dialect: str | None, column: str | None) -> list[Record]:
    if suffix in _READERS:
        return _READERS[suffix](text, column)
    if suffix in _JAVASCRIPT and dialect == "javascript":
        return _javascript_records(text)
    headings = re.split("[,;\t]", text.lstrip()[:1000].partition("\n")[0].replace('"', ""))
    if column or (len(headings) > 1 and pattern_fields(headings, None)):
        return table_records(text, column)
    if _JSON_START.match(text) and dialect != "python":
        raise UserError(f"it starts like JSON. Rename it to end in .json. {_READ_LITERALLY}.")
    if re.search(r"(?m)^\(\?x\)$", text) and dialect != "python":
        raise UserError("a verbose pattern, after (?x), spans lines. Put it on one line.")
    lines = enumerate(text.split("\n"), start=1)  # `splitlines` also breaks at form feeds
    return [Record(line, f"line {n}", is_line=True) for n, line in lines if line.strip()]


def _javascript_records(text: str) -> list[Record]:
    """Return the regex literals in source code, which is never run."""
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
