"""Sweep the Fact Score of checkpoints over methods, top-k and fact counts, or run an LLM suite."""

from reanalogy.cli.jobs import Job, run_jobs
from reanalogy.errors import UserError
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.scoring import Grid


def main(overrides: list[str]) -> None:
    run_jobs("evaluate", overrides, _run)


def _run(job: Job) -> None:
    settings = EvaluateSettings.parse(job.config)
    if settings.logger.model_extra:
        raise UserError("Lightning's loggers are for training. Choose logger=wandb or logger=none.")
    if settings.suite:
        from reanalogy.evaluation.suites import run_suite

        return run_suite(settings, job.folder)
    for key in ("llm", "limit", "dry_run", "export"):
        if getattr(settings, key):
            raise UserError(f"{key} is for the LLM suites. Choose one, as in suite=reanalogy.")
    grid = Grid(settings.methods, settings.top_k, settings.n_facts)
    # torch is slow to import, so the settings are checked first.
    from reanalogy.evaluation.evaluate import evaluate, read_candidates

    candidates = read_candidates(settings)
    with job.launched(settings.trainer) as ranks:
        folder = ranks.on_leader(job.folder)
        return evaluate(settings, grid, candidates, folder, ranks)
