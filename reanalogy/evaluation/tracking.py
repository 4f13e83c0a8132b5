"""An evaluation in W&B: a run for each checkpoint and corpus, and one that compares the models."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.groups import TRAINING_COLUMNS, ModelInfo
from reanalogy.runs.tracking import Tracker, tracked
from reanalogy.scoring.methods import BASELINE_MODEL
from reanalogy.scoring.metrics import HEADLINE_METRICS

if TYPE_CHECKING:
    from reanalogy.reporting.results import Results

Config = dict[str, Any]


@contextmanager
def logged(
    results: "Results",
    settings: EvaluateSettings,
    metadata: Mapping[str, str],
    training_configs: Mapping[str, Config],
    folder: Path,
    run_id: str,
) -> Iterator[Tracker]:
    """Log the results. The run that has all of them stays open for the block.

    `training_configs` holds those of the checkpoints, by name. A lone checkpoint gets only one run.
    """
    evaluation = settings.model_dump(mode="json") | dict(metadata)
    models = [m for m in results.models if m.name != BASELINE_MODEL and m.status != "kept"]
    checkpoints = [model for model in models if model.name in training_configs]
    runs = [
        (model, corpus, _details(model, training_configs[model.name], evaluation, corpus))
        for model, corpus in product(checkpoints, metadata.get("corpus", "").split(","))
    ]
    if len(models) == len(runs) == 1:
        details = runs[0][2]
    else:
        for number, (model, corpus, own) in enumerate(runs):
            with tracked(settings.logger, folder, id=f"{run_id}-{number}", **own) as tracker:
                if tracker.run:  # splitting the results up takes a while
                    _log_scores(tracker, results.of_model(model.name, corpus))
        config = evaluation | {"training_runs": [model.run_id for model in checkpoints]}
        name = f"evaluation of {metadata.get('suite') or metadata['checkpoints'] or folder.name}"
        group = runs[0][2]["group"] if runs else run_id
        details = {"name": name, "job_type": "evaluate", "group": group, "config": config}
    with tracked(settings.logger, folder, id=run_id, **details) as tracker:
        _log_scores(tracker, results)
        tracker.log_table("results", results.rows)
        tracker.log_table("summary", results.summary)
        tracker.log_table("differences", results.differences)
        tracker.log_figures(results.figures)
        yield tracker


def _details(model: ModelInfo, training: Config, evaluation: Config, corpus: str) -> Config:
    """Describe a checkpoint's run. Its config is that of the training run, plus `evaluation`."""
    config = training | {key: getattr(model, key) for key in TRAINING_COLUMNS}
    config["corpus_fingerprint"] = model.settings.get("data.fingerprint")
    config |= {"training_runs": [model.run_id], "evaluation": evaluation | {"corpus": corpus}}
    group = training.get("logger", {}).get("group") or model.run_id
    name = f"{model.name} on {corpus}"
    return {"name": name, "job_type": "evaluate", "group": group, "config": config}


def _log_scores(tracker: Tracker, results: "Results") -> None:
    """Log each score as a number, and a sweep's headline scores as charts."""
    tracker.log_summary(results.scalars())
    rows = [row for row in results.summary if row.get("top_k") and row["status"] != "kept"]
    for x, other in (("top_k", "n_facts"), ("n_facts", "top_k")):
        for metric in HEADLINE_METRICS:
            points = [(_line(r, other), r[x], r[metric]) for r in rows if r[metric] is not None]
            if len({point[1] for point in points}) > 1:
                tracker.log_lines(f"{metric}_by_{x}", x, metric, points)


def _line(row: Mapping[str, Any], fixed: str) -> str:
    words = [row["model"], row["method"], row.get("corpus"), row.get("split")]
    return " ".join([*filter(None, words), f"{fixed}={row[fixed]}"])
