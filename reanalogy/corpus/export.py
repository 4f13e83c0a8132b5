"""Writing rules out as JSON Lines or a table."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from reanalogy.corpus.tables import DELIMITER_OF_SUFFIX, table_text
from reanalogy.files import write_text


def json_lines(records: Iterable[Mapping[str, object]]) -> str:
    """ASCII only, so that any pattern is safe in a file of any encoding and in a terminal."""
    return "".join(json.dumps(record) + "\n" for record in records)


def write_records(path: Path, records: Sequence[Mapping[str, object]]) -> None:
    """As a table if the suffix names one, and otherwise as JSON Lines."""
    delimiter = DELIMITER_OF_SUFFIX.get(path.suffix.lower())
    write_text(path, table_text(records, delimiter) if delimiter else json_lines(records))
