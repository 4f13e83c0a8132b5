"""A user's own rules, as people really save them: from a file to its corpus."""

import re
from pathlib import Path

from reanalogy.corpus.building import Entry, build_corpus
from reanalogy.corpus.corpus import FORMAT, Corpus
from reanalogy.corpus.doubts import notices
from reanalogy.corpus.mining import MAX_SOURCE_BYTES
from reanalogy.corpus.records import json_entries, toml_entries, yaml_entries
from reanalogy.corpus.tables import DELIMITER_OF_SUFFIX, table_entries
from reanalogy.errors import UserError
from reanalogy.files import read_user_text
from reanalogy.rules import InvalidRule
from reanalogy.rules.translation import FOREIGN_DIALECTS, SourceDialect, how_to_choose, translate

READER_VERSION = 2  # raise it when a file's rules or notices change, so that its corpus is rebuilt

_LONGEST_TRANSLATED = 1000  # a longer pattern is left for the filter to drop
_OTHER_FORMATS = (".xml", ".xls", ".xlsx", ".rtf", ".pkl", ".gz", ".zip")
_JSON = (".json", ".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")
_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts")
_NOT_LISTS = re.compile(
    r"\.(?:[jt]sx|pyw?|ipynb|java|kt|scala|cs|go|rs|rb|php|p[lm]|c|h|cpp|swift|lua|r|sh|ps1|sql"
    r"|vue|html?|md|rst|ini|cfg|conf|properties|env|json[5c])"
)
_SAVE_AS = "Save the rules as UTF-8 text, CSV, JSON, JSON Lines, YAML or TOML."
_OUR_JSON_LINES = re.compile(r'\{"pattern": "(?:\\.|[^"\\])*+", "(?:split|file)": "')
_JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"\w+"\s*:\s*["\[\d]|\[\n|\[\s*"[^"\n]*",\s*")')
_CSV_HEADER = re.compile(r'(?i)\s*(?:\w+[,;\t])*"?(?:pattern|regex)"?(?:[,;\t]\w+)*\n')


def read_text(path: Path) -> str:
    """The file's text, with every kind of line end as \\n."""
    if path.is_dir() or path.suffix == ".py":
        raise UserError(
            f"{path} is not a file of rules. To take the regexes from source code, run "
            f"`reanalogy mine {path} -o rules.jsonl`."
        )
    if path.suffix.lower() in _OTHER_FORMATS:
        raise UserError(f"{path}: {path.suffix} files aren't supported. {_SAVE_AS}")
    return read_user_text(path, _SAVE_AS)


def is_saved_corpus(text: str) -> bool:
    return bool(re.match(rf'\{{\s*"format": "{FORMAT}"', text))


def file_corpus(text: str, path: Path, dialect: SourceDialect) -> Corpus:
    """The corpus of a file's text. Its notices don't name the file, as the cache doesn't."""
    entries, said = parse_entries(text, path, dialect), []
    if dialect in FOREIGN_DIALECTS:
        entries = [_translated(entry, dialect) for entry in entries]
        said = [
            f"translated from {dialect}: classes such as \\d and . keep Python's meaning for "
            "characters that a rule never draws. `reanalogy corpus -o` shows the rules."
        ]
    suffix = path.suffix.lower()
    if suffix in _JAVASCRIPT and dialect != "javascript":
        said.append(
            "which seems to be JavaScript source: each line is read as a pattern. To take its "
            f"/.../ literals, {how_to_choose('javascript')}."
        )
    elif _NOT_LISTS.fullmatch(suffix):
        said.append(
            f"which seems to be source code or a document: in {suffix} files, each line is read "
            f"as a pattern. If that is right, rename it to end in .txt. If not: {_SAVE_AS}"
        )
    said += notices(entries, in_lines=suffix not in (*_JSON, *_YAML, ".toml"))
    return build_corpus("file", entries, "brics" if dialect == "brics" else "python", said)


def _translated(entry: Entry, dialect: str) -> Entry:
    if entry.problem or len(entry.pattern) > _LONGEST_TRANSLATED:
        return entry
    try:
        pattern, loss = translate(entry.pattern, dialect)
    except InvalidRule as error:
        return entry._replace(problem=str(error))
    return entry._replace(pattern=pattern, doubt=entry.doubt or loss)


def parse_entries(text: str, path: Path, dialect: SourceDialect = "python") -> list[Entry]:
    """The file's records. Its suffix names the format, since any line of text may be a regex."""
    suffix = path.suffix.lower()
    try:
        if not text.strip():
            entries = []
        elif suffix in _JSON or _OUR_JSON_LINES.match(text):
            entries = json_entries(text, expect_lines=suffix != ".json")
        elif suffix in DELIMITER_OF_SUFFIX:
            entries = table_entries(text)
        elif suffix in _YAML:
            entries = yaml_entries(text)
        elif suffix == ".toml":
            entries = toml_entries(text)
        elif suffix in _JAVASCRIPT and dialect == "javascript":
            entries = _javascript_entries(text)
        else:
            entries = _text_entries(text)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    if not entries:
        raise UserError(f"{path} holds no patterns.")
    if all(entry.problem for entry in entries):
        raise UserError(f"{path} holds no patterns; {entries[0].where}: {entries[0].problem}.")
    return entries


def _text_entries(text: str) -> list[Entry]:
    header = _CSV_HEADER.match(text)
    if _JSON_START.match(text) or (header and re.search("[,;\t]", header[0])):
        name, suffix = ("CSV", ".csv") if header else ("JSON", ".json")
        raise UserError(
            f"its name says one pattern a line, but it starts like {name}. Rename it to end in "
            f"{suffix}, or if that really is a pattern, move it further down."
        )
    # Not `splitlines`, which also breaks at form feeds and other characters a pattern may hold.
    lines = enumerate(text.split("\n"), start=1)
    return [Entry(line, f"line {number}") for number, line in lines if line.strip()]


def _javascript_entries(text: str) -> list[Entry]:
    """The regex literals in source code, which is never run."""
    from pygments.lexers.javascript import JavascriptLexer
    from pygments.token import String

    if len(text) > MAX_SOURCE_BYTES:
        raise UserError(f"source code may be up to {MAX_SOURCE_BYTES // 10**6} MB. Split it.")
    entries, line = [], 1
    for start, kind, token in JavascriptLexer().get_tokens_unprocessed(text + "\n"):
        if kind is String.Regex and text[start - 1 : start] != "<":  # JSX's </tag> is none
            entries.append(Entry(token, f"line {line}"))
        elif token == "RegExp" and text.startswith("RegExp(", start):
            entries.append(Entry("", f"line {line}", "RegExp(...) is not read; write it as /.../"))
        line += token.count("\n")
    return entries
