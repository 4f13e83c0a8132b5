"""Sweep the Fact Score of checkpoints over methods, top-k and fact counts, or run an LLM suite."""

from functools import partial

from reanalogy.cli.jobs import Job, run_jobs
from reanalogy.evaluation.settings import EvaluateSettings


def main(overrides: list[str]) -> None:
    run_jobs("evaluate", overrides, _run)


def _run(job: Job) -> None:
    """torch is slow to import, so what can be checked without it comes first."""
    settings = EvaluateSettings.parse(job.config)
    folder = job.folder if job.number is None else job.folder / str(job.number)
    if settings.suite:
        from reanalogy.evaluation.suites import run_suite

        return run_suite(settings, folder)
    if settings.export:
        from reanalogy.evaluation.export import export_episodes

        return export_episodes(settings)
    from reanalogy.evaluation.predictions import Predictions

    predictions = [Predictions.read(path, for_suite=False) for path in settings.predictions or ()]
    from reanalogy.evaluation.evaluate import evaluate
    from reanalogy.runs.launch import launch

    return launch(settings.trainer, partial(evaluate, settings, predictions, folder))
