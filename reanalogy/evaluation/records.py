"""An evaluation's folder, which takes only the same evaluation again."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from reanalogy.errors import RankFailure
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.stored import LLM_INCIDENTAL, llm_names, read_rows
from reanalogy.runs.folder import RunDir, new_run_id
from reanalogy.runs.ranks import Ranks
from reanalogy.settings import flattened
from reanalogy.utils.terminal import override

# These change how an evaluation is run, and not what it finds. `suite.max_tokens` is only the
# default of `llm.max_tokens`.
_INCIDENTAL = rf"run_dir|batch_size|trainer\.|logger\.|model\.|suite\.max_tokens|{LLM_INCIDENTAL}"


@contextmanager
def opened(run_dir: RunDir, settings: EvaluateSettings, ranks: Ranks) -> Iterator[str]:
    """Lock the folder, and yield the run's id. A full disk gets advice on how to resume."""
    with ExitStack() as stack:
        ranks.on_rank_zero(lambda: stack.enter_context(run_dir.lock()))
        try:
            yield ranks.on_rank_zero(lambda: _run_id(run_dir, settings))
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            raise RankFailure(
                f"{error.strerror or error}{where}. The outputs so far are saved: fix that, and "
                f"launch again with {override('run_dir', run_dir)}."
            ) from error


def _run_id(run_dir: RunDir, settings: EvaluateSettings) -> str:
    """Accept the same evaluation again, or one that supersedes it, and refuse any other."""
    if earlier := run_dir.read_record():
        before, now = _defining(earlier["config"]), _defining(settings.model_dump(mode="json"))
        if before == now:
            return earlier["id"]
        if _supersedes(now, before, run_dir):
            return new_run_id()
    run_dir.refuse_to_overwrite()
    return new_run_id()


def _defining(config: dict[str, Any]) -> dict[str, Any]:
    fields = EvaluateSettings.model_fields
    defaults = {name: field.default for name, field in fields.items() if not field.is_required()}
    pairs = flattened(defaults | config)
    return {k: v for k, v in pairs if v is not None and not re.match(_INCIDENTAL, k)}


def _supersedes(now: dict[str, Any], before: dict[str, Any], run_dir: RunDir) -> bool:
    """Return whether the new settings would keep every finished reply in the folder."""
    changed = {key for key in now | before if now.get(key) != before.get(key)}
    if "llm.model" not in before or "suite.name" in changed:
        return False
    rows = [row for row in read_rows(run_dir.path) if not row.is_baseline]
    if all(row.verdict == "failed" for row in rows):
        return True
    finished = {row.model for row in rows if row.verdict not in ("failed", "truncated")}
    if not (kept := finished & llm_names(before)):
        return all(key.startswith("llm.") for key in changed)
    return (
        changed <= {"llm.model", "llm.max_tokens"}
        and kept <= llm_names(now)
        and now["llm.max_tokens"] >= before["llm.max_tokens"]
    )
