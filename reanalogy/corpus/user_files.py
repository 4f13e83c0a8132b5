"""A user's own rules, as people really save them: find the encoding, then the format."""

import re
from pathlib import Path

from reanalogy.corpus.building import Entry
from reanalogy.corpus.corpus import FORMAT
from reanalogy.corpus.records import csv_entries, json_entries
from reanalogy.errors import UserError
from reanalogy.files import read_user_text

_OTHER_FORMATS = (".yaml", ".yml", ".toml", ".xml", ".xls", ".xlsx", ".rtf", ".pkl", ".gz", ".zip")
_SAVE_AS = "Save the rules as UTF-8 text, JSON, JSON Lines or CSV."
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


def parse_entries(text: str, path: Path) -> list[Entry]:
    """The file's records. Its suffix names the format, since any line of text may be a regex."""
    suffix = path.suffix.lower()
    try:
        if not text.strip():
            entries = []
        elif suffix in (".json", ".jsonl", ".ndjson"):
            entries = json_entries(text, expect_lines=suffix != ".json")
        elif suffix in (".csv", ".tsv"):
            entries = csv_entries(text)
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
