"""What report.html shows."""

import base64
from collections.abc import Mapping, Sequence

from reanalogy.reporting.cells import Cell
from reanalogy.reporting.failures import FAILURES_SHOWN, failures
from reanalogy.reporting.formats import with_interval
from reanalogy.reporting.groups import (
    TRAINING_COLUMNS,
    ModelInfo,
    as_override,
    differing_settings,
    partition,
)
from reanalogy.reporting.pages import render_page
from reanalogy.reporting.samples import TOKENS, SuiteSample
from reanalogy.reporting.tables import Table


def render_report(
    cells: Sequence[Cell],
    tables: Sequence[Table],
    breakdowns: Sequence[Table],
    images: Mapping[str, bytes],
    models: Sequence[ModelInfo],
) -> str:
    """`images` are SVG, with a sweep's main curve first."""
    about: dict[str, dict[str, None]] = {}
    for model in models:
        for key, value in model.about.items():
            about.setdefault(key, {})[value] = None
    failing = [cell for cell in cells if not (cell.suite and cell.is_baseline)]
    return render_page(
        "report.html",
        filters={"with_interval": with_interval, "base64": lambda b: base64.b64encode(b).decode()},
        scores=[table for table in tables if not table.is_difference],
        differences=[table for table in tables if table.is_difference],
        breakdowns=breakdowns,
        has_sweep=any(not cell.suite for cell in cells),
        images=list(images.items()),
        pooled=any(len(cell.runs) > 1 for cell in cells),
        about={key: ", ".join(values) for key, values in about.items()},
        models=_model_rows(models),
        tokens=_token_rows(cells),
        failures={
            f"{same[0].group.label} {same[0].place.task}": list(map(failures, same))
            for same in partition(failing, lambda cell: (cell.group, cell.place[:2]))
        },
        failures_shown=FAILURES_SHOWN,
    )


def _model_rows(models: Sequence[ModelInfo]) -> list[dict[str, str]]:
    settings = differing_settings(models)
    return [
        {"model": model.name, "run": model.run_id}
        | {
            key: f"{n:,}" if (n := getattr(model, key)) is not None else ""
            for key in TRAINING_COLUMNS
        }
        | {key: as_override(model.settings.get(key, "")) for key in settings}
        for model in models
        if model.run_id and model.status != "kept"
    ]


def _token_rows(cells: Sequence[Cell]) -> list[dict[str, str]]:
    """Each model's totals. A prompt that several items share was asked once, and counts once."""
    rows = []
    for same in partition(cells, lambda cell: cell.group):
        samples = (s for c in same for r in c.runs for s in r.samples if isinstance(s, SuiteSample))
        if calls := {sample.prompt: sample.tokens for sample in samples if sample.tokens}:
            totals = {key: f"{sum(each[key] for each in calls.values()):,}" for key in TOKENS}
            rows.append({"model": same[0].group.label, "prompts": f"{len(calls):,}"})
            rows[-1] |= {f"{key} tokens": total for key, total in totals.items()}
    return rows
