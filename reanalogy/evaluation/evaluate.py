"""How models are evaluated. `evaluate.py` and `reanalogy evaluate` call this on every rank."""

from typing import Any

from reanalogy.evaluation import records
from reanalogy.evaluation.predictions import Predictions
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.evaluation.suites import SuiteTest
from reanalogy.evaluation.tracking import logged
from reanalogy.evaluation.user_metrics import import_metrics, with_metrics
from reanalogy.migrations import predates_ledger
from reanalogy.runs.folder import RunDir
from reanalogy.runs.ranks import Ranks
from reanalogy.utils.terminal import notice


def evaluate(
    settings: EvaluateSettings, predictions: list[Predictions], run_dir: RunDir, ranks: Ranks
) -> None:
    """Score checkpoints, predictions or LLMs, and write the results. A launch can be resumed.

    The built-in metrics are in reanalogy/scoring/metrics.py.
    """
    # pandas is slow to import, and a mistake in the settings shouldn't wait for it.
    from reanalogy.reporting.results import Results

    metrics = ranks.on_all_ranks(lambda: import_metrics(settings.metrics or {}))
    run_dir = ranks.on_rank_zero(lambda: run_dir)  # each rank may have named its own

    # The questions, and the models that will answer them.
    if settings.suite:
        test: Any = SuiteTest(settings, predictions, run_dir)
    else:
        from reanalogy.evaluation import sweeps  # it imports torch, which a suite may not need

        test = sweeps.SweepTest(settings, predictions, run_dir, ranks)

    with records.opened(run_dir, settings, ranks) as run_id:
        if ranks.on_rank_zero(test.is_finished):
            if ranks.is_rank_zero:
                print(Results.load(run_dir.path).table(), flush=True)
                notice(f"{run_dir} has these results already.")
            return

        # A scored row for each output, whichever kind of model wrote it.
        rows = ranks.all_gather([with_metrics(row, metrics) for row in test.answer(run_id)])
        if not ranks.is_rank_zero:
            return

        # The table of samples, its means and intervals, and the files.
        results = Results(rows, test.models, test.suites)
        results.write(run_dir.path, test.metadata, force=predates_ledger(run_dir.path))
        print(results.table(), flush=True)
        notice(f"Wrote report.html, with its samples, scores and tables, in {run_dir}")
        details = test.metadata, test.training_configs, run_dir.path, run_id
        with logged(results, settings, *details) as tracker:
            test.finish(rows, tracker)
