"""Train GPT or ReGPT."""

from collections.abc import Callable
from functools import partial

from reanalogy.cli.jobs import run_jobs
from reanalogy.runs.jobs import Job
from reanalogy.training.settings import TrainSettings
from reanalogy.training.train import train


def main(overrides: list[str], train: Callable[..., None] = train) -> None:
    """Compose the config with Hydra, start the ranks, and call `train` on each."""
    run_jobs("train", overrides, partial(_launch, train))


def _launch(train: Callable[..., None], job: Job) -> float:
    settings = TrainSettings.parse(job.config).inheriting(job.chosen)
    # torch is slow to import, so the settings are checked first.
    from reanalogy.runs.launch import launch
    from reanalogy.training.lifecycle import run_job
    from reanalogy.training.trainer import check_arguments

    check_arguments(settings.trainer)
    return launch(settings.trainer, partial(run_job, train, job, settings))
