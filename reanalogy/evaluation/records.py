"""What every evaluation leaves behind: its record, its result files, and its run in W&B."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.results import Results
from reanalogy.runs.folder import new_run_id, read_record, refuse_to_overwrite
from reanalogy.runs.tracking import Tracker, tracked
from reanalogy.settings import flattened
from reanalogy.terminal import notice

# These change how an evaluation is run, and not what it finds.
_PACE = re.compile(
    r"run_dir|batch_size|trainer\.|logger\.|llm\.(concurrency|retries|timeout|batch_size)"
)


def run_id_for(folder: Path, settings: EvaluateSettings) -> str:
    """The very same evaluation may be launched again in its folder. Any other is refused."""

    def defining(config: dict[str, Any]) -> dict[str, Any]:
        fields = EvaluateSettings.model_fields
        defaults = {
            name: field.default for name, field in fields.items() if not field.is_required()
        }
        pairs = flattened(defaults | config)
        return {key: value for key, value in pairs if value is not None and not _PACE.match(key)}

    earlier = read_record(folder)
    if earlier and defining(earlier["config"]) == defining(settings.model_dump(mode="json")):
        return earlier["id"]
    refuse_to_overwrite(folder)
    return new_run_id()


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
    results.write(folder, about)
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
