"""Finding the checkpoint that a user means, and the folder that it belongs to."""

from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.models import shipped
from reanalogy.models.checkpoint import EXPORT_METADATA, Checkpoint
from reanalogy.runs.folder import BEST, LAST


def find_checkpoint(given: str | Path) -> Path:
    """Return the checkpoint for a .ckpt file, an export, a run folder or "shipped".

    A run folder means its latest checkpoint, or after a plateau or an early stop, its best.
    """
    path = Path(given).expanduser()
    if given == "shipped" and not path.exists():
        return shipped.FOLDER
    for last in (path / LAST, path / LAST.name):
        if last.is_file():
            best = last.with_name(BEST.name)
            return best if best.is_file() and _may_be_overfitted(Checkpoint.read(last)) else last
    if path.is_file() or (path / EXPORT_METADATA).is_file():
        return path
    problem = f"{path} holds no {LAST}" if path.exists() else f"{path} doesn't exist"
    raise UserError(f"{problem}. Give a training run's folder, or a .ckpt file.")


def model_folder(checkpoint: Path) -> Path:
    """Return an export itself, a checkpoint's run folder, or the folder that a copy lies in."""
    if checkpoint.is_dir():
        return checkpoint
    folder = checkpoint.absolute().parent
    return folder.parent if folder.name == LAST.parent.name else folder


def _may_be_overfitted(last: Checkpoint) -> bool:
    """Reward training raises the validation loss on purpose, so its best is no better."""
    was_monitored = last.stopped_early or last.config.get("trainer", {}).get("patience")
    return bool(was_monitored and last.is_last and not last.config["model"].get("reward"))
