"""Sweep the Fact Score of checkpoints over methods, top-k and fact counts, or run an LLM suite."""

from collections.abc import Callable
from functools import partial

from reanalogy.cli.jobs import run_jobs
from reanalogy.evaluation.evaluate import evaluate
from reanalogy.evaluation.export import export
from reanalogy.evaluation.llms import askers_for
from reanalogy.evaluation.predictions import Predictions
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.evaluation.suites import load_suite, make_items
from reanalogy.runs.folder import RunDir
from reanalogy.runs.jobs import Job
from reanalogy.runs.ranks import Ranks
from reanalogy.suites.preview import dry_run


def main(overrides: list[str], evaluate: Callable[..., None] = evaluate) -> None:
    """Compose the config with Hydra, start the ranks, and call `evaluate` on each."""
    run_jobs("evaluate", overrides, partial(_launch, evaluate))


def _launch(evaluate: Callable[..., None], job: Job) -> None:
    settings = EvaluateSettings.parse(job.config | {"chosen": job.chosen})
    run_dir = RunDir(job.folder if job.number is None else job.folder / str(job.number))
    files = [Predictions.read(path, bool(settings.suite)) for path in settings.predictions or ()]
    if settings.export:
        export(settings, files)
    elif settings.dry_run:
        askers = askers_for(settings)
        print(dry_run(make_items(*load_suite(settings), settings), askers))
    elif settings.suite:
        evaluate(settings, files, run_dir, Ranks())  # in this process, with no torch
    else:
        from reanalogy.runs.launch import launch  # torch is slow to import, so it comes last

        launch(settings.trainer, partial(evaluate, settings, files, run_dir))
