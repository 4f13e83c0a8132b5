"""Filling in report.html: a page that needs no network and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from itertools import groupby

import jinja2
from markupsafe import Markup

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
from reanalogy.reporting.samples import TOKENS
from reanalogy.reporting.tables import Table
from reanalogy.utils.terminal import visible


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
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reanalogy.reporting", ""),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(with_interval=with_interval, stretches=_stretches)
    return environment.get_template("report.html").render(
        scores=[table for table in tables if not table.is_difference],
        differences=[table for table in tables if table.is_difference],
        breakdowns=breakdowns,
        has_sweep=any(not cell.suite for cell in cells),
        images=[(name, base64.b64encode(svg).decode()) for name, svg in images.items()],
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


def _as_text(value: object) -> object:
    """Escaping stops markup; this stops control characters, such as those that reverse text."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _stretches(text: str) -> list[tuple[bool, str]]:
    """Printable and unprintable stretches, so that a newline looks unlike a backslash and an n."""
    return [(printable, "".join(chars)) for printable, chars in groupby(text, str.isprintable)]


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
        samples = (sample for cell in same if cell.suite for sample in cell.samples)
        if calls := {sample.prompt: sample.tokens for sample in samples if sample.tokens}:
            totals = {key: f"{sum(each[key] for each in calls.values()):,}" for key in TOKENS}
            rows.append({"model": same[0].group.label, "prompts": f"{len(calls):,}"})
            rows[-1] |= {f"{key} tokens": total for key, total in totals.items()}
    return rows
