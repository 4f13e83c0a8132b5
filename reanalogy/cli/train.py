"""Train GPT or ReGPT."""

from reanalogy.cli.jobs import Job, run_jobs
from reanalogy.training.settings import TrainSettings


def main(overrides: list[str]) -> None:
    run_jobs("train", overrides, _run)


def _run(job: Job) -> None:
    settings = TrainSettings.parse(job.config)
    with job.launched(settings.trainer) as (folder, ranks):
        from reanalogy.training.train import train  # torch is slow to import, so check first

        train(settings, folder, ranks)
