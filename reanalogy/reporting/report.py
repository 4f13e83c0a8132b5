"""What report.html shows."""

import base64
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reanalogy.reporting.cells import Cell
from reanalogy.reporting.formats import with_interval
from reanalogy.reporting.groups import (
    TRAINING_COLUMNS,
    ModelInfo,
    as_override,
    differing_settings,
    partition,
)
from reanalogy.reporting.pages import render_page
from reanalogy.reporting.samples import AnySample, question_of
from reanalogy.reporting.tables import Table, facts
from reanalogy.scoring import Sample
from reanalogy.seeds import stable_seed

FAILURES_SHOWN = 5  # for each cell; samples.jsonl has them all


class Failures(NamedTuple):
    title: str
    shown: list[dict[str, Sequence[str]]]  # each sample's lines of text, by column


def render_report(
    cells: Sequence[Cell],
    tables: Sequence[Table],
    images: Mapping[str, bytes],
    models: Sequence[ModelInfo],
) -> str:
    """`images` are SVG, with the main curve first."""
    about: dict[str, dict[str, None]] = {}
    for model in models:
        for key, value in model.about.items():
            about.setdefault(key, {})[value] = None
    of_suites = [cell for cell in cells if cell.suite]
    failing = [cell for cell in cells if not (cell.suite and cell.is_baseline)]
    return render_page(
        "report.html",
        filters={"with_interval": with_interval, "base64": lambda b: base64.b64encode(b).decode()},
        scores=[table for table in tables if not table.is_difference],
        differences=[table for table in tables if table.is_difference],
        images=list(images.items()),
        pooled=any(len(cell.runs) > 1 for cell in cells),
        meanings={m: cell.meanings[m] for cell in of_suites for m in cell.scores},
        about={key: ", ".join(values) for key, values in about.items()},
        models=_model_rows(models),
        failures={
            f"{same[0].group.label} {same[0].place.task}": list(map(_failures, same))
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


def _failures(cell: Cell) -> Failures:
    """In an order that favours no kind of question, and is the same in every cell."""
    samples = [sample for run in cell.runs for sample in run.samples]
    failed = [sample for sample in samples if _falls_short(sample, cell)]
    failed.sort(key=lambda sample: stable_seed(question_of(sample).id))
    _, _, setting, top_k = cell.place
    where = setting if cell.suite else f"top-k {top_k}, " * bool(top_k) + facts(setting)
    title = f"{where}: {len(failed):,} of {len(samples):,}"
    return Failures(title, list(map(_texts, failed[:FAILURES_SHOWN])))


def _falls_short(sample: AnySample, cell: Cell) -> bool:
    """Of a novel true fact, or in a suite, of full marks in the first metric."""
    if isinstance(sample, Sample):
        return sample.verdict != "novel"
    return next((sample.scores[m] for m in cell.meanings if m in sample.scores), 0) < 1


def _texts(sample: AnySample) -> dict[str, Sequence[str]]:
    if not isinstance(sample, Sample):
        texts = {"prompt": sample.prompt, "reply": sample.reply, "oracle's reply": sample.oracle}
        verdict = "wrong" if sample.verdict == "parsed" else sample.verdict
        return {name: (text or "").split("\n") for name, text in texts.items()} | {"": [verdict]}
    written = {"inferred rule": sample.inferred_rule} if "rule_score" in sample.scores else {}
    written["new fact"] = sample.fact
    lines = {name: [] if text is None else [text] for name, text in written.items()}
    shown = {"facts": sample.facts}
    shown |= {"counterexamples": sample.counterexamples} if sample.counterexamples else {}
    return {"true rule": [sample.rule], **shown, **lines, "": [sample.verdict]}
