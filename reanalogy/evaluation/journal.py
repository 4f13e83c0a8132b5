"""The samples of an evaluation so far, so that a kill or a full disk costs only one batch.

Each rank adds a line to its file for each batch. The files are deleted once results are written.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from reanalogy.reporting.result_files import FORMAT_VERSION
from reanalogy.reporting.samples import Row, row_from_record
from reanalogy.scoring import Episode

FOLDER = "partial"


class Journal:
    """`source` names whatever wrote the samples, so that a changed checkpoint is scored again."""

    def __init__(self, folder: Path, rank: int) -> None:
        self.folder = folder / FOLDER
        self._path = self.folder / f"rank_{rank}.v{FORMAT_VERSION}.jsonl"

    def files(self) -> list[Path]:
        """Return the files of every rank."""
        return sorted(self.folder.glob(f"rank_[0-9]*.v{FORMAT_VERSION}.jsonl"))

    def read(self, episodes: Collection[Episode]) -> dict[str, dict[str, list[Row]]]:
        """Return the rows by source and episode id, whichever rank wrote them."""
        wanted = {episode.id for episode in episodes}
        found: dict[str, dict[str, list[Row]]] = defaultdict(dict)
        for path in self.files():
            with path.open("rb") as lines:
                for line in lines:
                    with suppress(ValueError, KeyError, TypeError):  # a kill may have cut it short
                        entry = json.loads(line)
                        for id in wanted & entry["samples"].keys():
                            rows = list(map(row_from_record, entry["samples"][id]))
                            found[entry["source"]][id] = rows
        return found

    def add(self, source: str, episodes: Sequence[Episode], rows: Sequence[Row]) -> None:
        records = {e.id: [row.record() for row in rows if row.id == e.pattern] for e in episodes}
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:  # the break comes first, to end a line that was cut
            file.write("\n" + json.dumps({"source": source, "samples": records}))

    def remove(self) -> None:
        for path in self.files():
            path.unlink()
        with suppress(OSError):  # it may hold the user's files too
            self.folder.rmdir()
