"""`export=FILE`: the questions as JSON Lines, for a method that runs elsewhere."""

from collections.abc import Iterable
from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.evaluation.episodes import choose_episodes
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.files import write_bytes
from reanalogy.reporting.result_files import Row, as_json_lines
from reanalogy.terminal import notice

FORMAT_VERSION = 1  # of exported episodes


def export_episodes(settings: EvaluateSettings) -> None:
    """Those that an evaluation with the same settings is on."""
    candidates = []
    if settings.checkpoint:
        from reanalogy.evaluation.candidates import read_candidates  # torch is slow to import

        candidates = read_candidates(settings.checkpoint)
    episodes = choose_episodes(settings, candidates).episodes
    export((e.record() | {"format_version": FORMAT_VERSION} for e in episodes), settings)


def export(records: Iterable[Row], settings: EvaluateSettings) -> None:
    path = Path(settings.export or "").expanduser()
    if path.exists():
        raise UserError(f"{path} exists. Give export another name.")
    write_bytes(path, as_json_lines(records := list(records)))
    notice(f"Lines written to {path}: {len(records):,}")
