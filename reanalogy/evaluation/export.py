"""`export=FILE`: the questions as JSON Lines, for a method that runs elsewhere."""

from collections.abc import Iterable
from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.evaluation.episodes import choose_episodes
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.result_files import Row, as_json_lines
from reanalogy.utils.files import write_bytes
from reanalogy.utils.outputs import new_file
from reanalogy.utils.terminal import notice

FORMAT_VERSION = 1  # of exported episodes


def export_episodes(settings: EvaluateSettings) -> None:
    """Those that an evaluation with the same settings is on."""
    export_path(settings)  # before the slow work
    candidates = []
    if settings.checkpoint:
        from reanalogy.evaluation.candidates import read_candidates  # torch is slow to import

        candidates = read_candidates(settings.checkpoint)
    episodes = choose_episodes(settings, candidates).episodes
    export((e.record() | {"format_version": FORMAT_VERSION} for e in episodes), settings)


def export(records: Iterable[Row], settings: EvaluateSettings) -> None:
    write_bytes(export_path(settings), as_json_lines(records := list(records)))
    notice(f"Lines written to {settings.export}: {len(records):,}")


def export_path(settings: EvaluateSettings) -> Path:
    """Where to write. A file that exists is refused, as is the suffix of another format."""
    path = Path(settings.export or "")
    if path.suffix.lower() not in ("", ".jsonl", ".ndjson"):
        raise UserError(f"export writes JSON Lines, not {path.suffix}. End its name in .jsonl.")
    return new_file(path, "Give export another name.")
