"""`export=FILE`: the questions as JSON Lines, for a method that runs elsewhere."""

from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.evaluation.episodes import choose_episodes
from reanalogy.evaluation.predictions import ItemAnswers, Predictions
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.evaluation.suites import load_suite, make_items
from reanalogy.reporting.result_files import Record, as_json_lines
from reanalogy.utils.files import write_bytes
from reanalogy.utils.outputs import new_file
from reanalogy.utils.terminal import notice

FORMAT_VERSION = 1  # of exported episodes and items


def export(settings: EvaluateSettings, predictions: list[Predictions]) -> None:
    """Write the questions that an evaluation with the same settings would ask."""
    path = Path(settings.export or "")
    if path.suffix.lower() not in ("", ".jsonl", ".ndjson"):
        raise UserError(f"export writes JSON Lines, not {path.suffix}. End its name in .jsonl.")
    path = new_file(path, "Give export another name.")
    records = _items(settings, predictions) if settings.suite else _episodes(settings)
    write_bytes(path, as_json_lines(each | {"format_version": FORMAT_VERSION} for each in records))
    notice(f"Lines written to {settings.export}: {len(records):,}")


def _episodes(settings: EvaluateSettings) -> list[Record]:
    candidates = []
    if settings.checkpoint:
        from reanalogy.evaluation.candidates import find_candidates  # torch is slow to import

        candidates = find_candidates(settings.checkpoint)
    return [episode.record() for episode in choose_episodes(settings, candidates)[0]]


def _items(settings: EvaluateSettings, predictions: list[Predictions]) -> list[Record]:
    """With predictions, add the items that follow from their replies."""
    if len(predictions) > 1:
        raise UserError("Follow-up items are exported for one file of predictions at a time.")
    items = make_items(*load_suite(settings), settings)
    items = ItemAnswers(predictions[0], items).items if predictions else items
    keys = ("task", "setting", "id", "prompt", "oracle", "cluster", "details")
    return [{key: getattr(item, key) for key in keys} for item in items]
