"""What every evaluation leaves behind: its record, its result files, and its run in W&B."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.result_files import MODELS, SAMPLES
from reanalogy.reporting.results import Results
from reanalogy.reporting.samples import is_baseline
from reanalogy.reporting.stored import read_evaluation
from reanalogy.runs.folder import RunDir, new_run_id
from reanalogy.runs.tracking import Tracker, tracked
from reanalogy.settings import flattened
from reanalogy.utils.outputs import LEDGER
from reanalogy.utils.terminal import notice

# These change how an evaluation is run, and not what it finds. `suite.max_tokens` is only the
# default of `llm.max_tokens`.
_PACE = re.compile(
    r"run_dir|batch_size|trainer\.|logger\.|suite\.max_tokens"
    r"|llm\.(api_key_env|concurrency|retries|timeout|batch_size|token_budget)"
)


def run_id_for(folder: Path, settings: EvaluateSettings) -> str:
    """A folder takes the same evaluation again, or one that supersedes it. Others are refused."""
    if earlier := RunDir(folder).read_record():
        before, now = _defining(earlier["config"]), _defining(settings.model_dump(mode="json"))
        if before == now:
            return earlier["id"]
        if _supersedes(now, before, folder):
            return new_run_id()
    RunDir(folder).refuse_to_overwrite()
    return new_run_id()


def _defining(config: dict[str, Any]) -> dict[str, Any]:
    fields = EvaluateSettings.model_fields
    defaults = {name: field.default for name, field in fields.items() if not field.is_required()}
    pairs = flattened(defaults | config)
    return {key: value for key, value in pairs if value is not None and not _PACE.match(key)}


def _supersedes(now: dict[str, Any], before: dict[str, Any], folder: Path) -> bool:
    """Whether the new settings would keep every finished reply of the suite in this folder."""
    changed = {key for key in now | before if now.get(key) != before.get(key)}
    if "llm.model" not in before or "suite.name" in changed:
        return False
    verdicts = {
        (sample.model, sample.verdict)
        for _, samples in (read_evaluation(folder) if (folder / SAMPLES).exists() else ())
        for sample in samples
        if not is_baseline(sample)
    }
    if all(verdict == "failed" for _, verdict in verdicts):
        return True
    finished = {model for model, verdict in verdicts if verdict not in ("failed", "truncated")}
    if not (kept := finished & _llm_names(before)):
        return all(key.startswith("llm.") for key in changed)
    return (
        changed <= {"llm.model", "llm.max_tokens"}
        and kept <= _llm_names(now)
        and now["llm.max_tokens"] >= before["llm.max_tokens"]
    )


def _llm_names(config: dict[str, Any]) -> set[str]:
    names = config["llm.model"]
    return {names} if isinstance(names, str) else set(names)


@contextmanager
def published(
    results: Results,
    about: Mapping[str, str],
    settings: EvaluateSettings,
    folder: Path,
    run_id: str,
    training: Mapping[str, Any],
) -> Iterator[Tracker]:
    """Writes, prints and logs the results. `training` links the W&B run to the models' own."""
    # Results that were written before there was a ledger are ours, as `run_id_for` has checked.
    has_results = any((folder / name).exists() for name in (MODELS, SAMPLES))
    results.write(folder, about, force=has_results and not (folder / LEDGER).exists())
    print(results.table(), flush=True)
    # Where a training run's config has the same key, it has the same type, so W&B can filter both.
    config = {**about, **settings.model_dump(mode="json"), **training}
    config |= {"corpus_fingerprint": about["fingerprint"]} if "fingerprint" in about else {}
    group = config.pop("group", run_id)
    with tracked(
        settings.logger, folder, job_type="evaluate", run_id=run_id, group=group, config=config
    ) as tracker:
        tracker.log_summary(results.scalars())
        tracker.log_table("results", results.rows)
        tracker.log_table("summary", results.summary)
        tracker.log_table("differences", results.differences)
        tracker.log_figures(results.figures)
        yield tracker
    notice(f"Wrote report.html, with its samples, scores and tables, in {folder}")
