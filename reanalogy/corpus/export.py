"""Writing rules out in the format that a file's suffix names, so that they read back the same."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from reanalogy.corpus.building import split_of
from reanalogy.corpus.misreadings import could_be_misread, signs_in
from reanalogy.corpus.tables import DELIMITER_OF_SUFFIX, table_text
from reanalogy.errors import UserError
from reanalogy.files import write_text
from reanalogy.rules import Dialect, Rule

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".yaml", ".yml", ".txt")

Row = Mapping[str, Any]


def json_lines(records: Iterable[Mapping[str, object]]) -> str:
    """ASCII only, so that any pattern is safe in a file of any encoding and in a terminal."""
    return "".join(json.dumps(record) + "\n" for record in records)


def check_suffix(path: Path) -> None:
    """Call it before the work, to fail early. A name with no suffix gets JSON Lines."""
    if path.suffix.lower() not in ("", *SUFFIXES):
        raise UserError(f"Can't write {path.suffix} files. Use one of {', '.join(SUFFIXES)}.")


def marked(records: Iterable[Row], dialect: Dialect) -> list[Row]:
    """Gives a `dialect` to each record that could be misread, so that it is read literally."""
    return [
        {**record, "dialect": dialect}
        if dialect != "python" or could_be_misread(record["pattern"])
        else record
        for record in records
    ]


def write_records(path: Path, rows: Sequence[Row]) -> None:
    suffix = path.suffix.lower()
    if suffix in DELIMITER_OF_SUFFIX:
        text = table_text(rows, DELIMITER_OF_SUFFIX[suffix])
    elif suffix == ".json":
        text = json.dumps(rows, indent=1) + "\n"
    elif suffix in (".yaml", ".yml"):
        text = _yaml_text(rows)
    elif suffix == ".txt":
        text = _plain_lines(rows)
    else:
        text = json_lines(rows)
    write_text(path, text)


def _yaml_text(rows: Sequence[Row]) -> str:
    import yaml

    # YAML has no lone surrogates, so one is written as the regex escape for it.
    escaped = (row["pattern"].encode(errors="backslashreplace").decode() for row in rows)
    rows = [{**row, "pattern": pattern} for row, pattern in zip(rows, escaped, strict=True)]
    return yaml.safe_dump(rows, sort_keys=False, width=1_000_000)


def _plain_lines(rows: Sequence[Row]) -> str:
    """One pattern a line, if no more than that is needed to read them back."""
    signs = signs_in([(row["pattern"], True) for row in rows], None)
    for row, sign in zip(rows, signs, strict=True):
        pattern = row["pattern"]
        is_plain = pattern.isprintable() and not sign and row.get("dialect") != "brics"
        if not is_plain or ("split" in row and row["split"] != split_of(Rule(pattern))):
            raise UserError(
                f"From a .txt file, {pattern!r} would not read back as the same rule in the same "
                "split, so nothing was written. Use .jsonl or .csv."
            )
    return "".join(row["pattern"] + "\n" for row in rows)
