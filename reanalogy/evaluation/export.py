"""`export=FILE`: the questions as JSON Lines or Parquet, for a method that runs elsewhere."""

import io
import json
from importlib.util import find_spec
from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.evaluation.episodes import choose_episodes
from reanalogy.evaluation.predictions import ItemAnswers, Predictions
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.evaluation.suites import load_suite, make_items
from reanalogy.reporting.result_files import Record, as_json_lines, with_all_columns
from reanalogy.utils.files import write_bytes
from reanalogy.utils.outputs import new_file
from reanalogy.utils.terminal import notice

FORMAT_VERSION = 1  # of exported episodes and items
_SUFFIXES = ("", ".jsonl", ".ndjson", ".parquet")


def export(settings: EvaluateSettings, predictions: list[Predictions]) -> None:
    """Write the questions that an evaluation with the same settings would ask."""
    path = Path(settings.export or "")
    is_parquet = path.suffix.lower() == ".parquet"
    if is_parquet and not find_spec("pyarrow"):
        raise UserError("Writing Parquet needs pyarrow. Run pip install pyarrow, or use .jsonl.")
    path = new_file(path, "Give export another name.", suffixes=_SUFFIXES)
    records = _items(settings, predictions) if settings.suite else _episodes(settings)
    records = [record | {"format_version": FORMAT_VERSION} for record in records]
    write_bytes(path, _as_parquet(records) if is_parquet else as_json_lines(records))
    notice(f"Rows written to {settings.export}: {len(records):,}")


def _as_parquet(records: list[Record]) -> bytes:
    """Return the file. `details` becomes a JSON column, since its keys differ between tasks."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = with_all_columns(records)
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    if "details" in columns:
        columns["details"] = pa.array(map(json.dumps, columns["details"]), pa.json_())
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content)
    return content.getvalue()


def _episodes(settings: EvaluateSettings) -> list[Record]:
    candidates = []
    if settings.checkpoint:
        from reanalogy.evaluation.candidates import find_candidates  # torch is slow to import

        candidates = find_candidates(settings.checkpoint)
    sets, _ = choose_episodes(settings, candidates)
    # Two corpora may share a rule, and a prediction answers it for both.
    records = {e.id: e.record() | each.labels for each in sets for e in each.episodes}
    return list(records.values())


def _items(settings: EvaluateSettings, predictions: list[Predictions]) -> list[Record]:
    """With predictions, add the items that follow from their replies."""
    if len(predictions) > 1:
        raise UserError("Follow-up items are exported for one file of predictions at a time.")
    items = make_items(*load_suite(settings), settings)
    items = ItemAnswers(predictions[0], items).items if predictions else items
    keys = ("task", "setting", "id", "prompt", "oracle", "cluster", "details")
    return [{**item.answer_key, **{key: getattr(item, key) for key in keys}} for item in items]
