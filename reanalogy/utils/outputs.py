"""Checks that stop a command from replacing or deleting a user's file."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.utils.files import write_bytes

# Lists the files that we wrote in a folder, as `sha256sum` would. An edited file is the user's.
LEDGER = ".reanalogy.v1.sha256"
USE_FORCE = "Name another file, or add --force to replace it."


def new_file(
    path: Path,
    fix: str,
    force: bool = False,
    inputs: Iterable[str] = (),
    suffixes: Sequence[str] = (),
) -> Path:
    """Return where to write `path`, with links followed. Call it before the work, to fail early.

    `force` allows an existing file, but never source code or one of the command's `inputs`.
    """
    target = path.expanduser().resolve()
    if target.exists() and not target.is_file():
        raise UserError(f"{path} is not a regular file. Name a file to write to.")
    if target.suffix == ".py" or any(Path(name).resolve() == target for name in inputs):
        raise UserError(f"Writing to {path} could overwrite an input. Name another file.")
    if suffixes and target.suffix.lower() not in suffixes:
        raise UserError(f"Can't write {path}. End its name in {', '.join(filter(None, suffixes))}.")
    if target.exists() and not force:
        raise UserError(f"{path} exists. {fix}")
    return target


def refuse_existing(folder: Path, patterns: Iterable[str | Path], advice: str) -> None:
    """Refuse a folder that holds anything that one of the glob `patterns` matches."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. {advice}")
    for pattern in patterns:
        if found := min(folder.glob(str(pattern)), default=None):
            raise UserError(f"{folder} already holds {found.relative_to(folder)}. {advice}")


def write_files(folder: Path, files: Mapping[str, bytes], force: bool = False) -> None:
    """Write `files` in order, in place of those that an earlier call wrote in `folder`.

    Without `force`, nothing is written if one would replace any other file. A call that was
    killed can be made again.
    """
    ours = _our_files(folder)
    for name in () if force else files:
        if name not in ours and os.path.lexists(folder / name):
            raise UserError(
                f"{folder / name} was edited or isn't ReAnalogy's, so nothing was replaced. "
                "Move it away, and run the same command again."
            )
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LEDGER).open("a", encoding="utf-8") as ledger:
        ledger.writelines(f"\n{_ledger_line(name, content)}" for name, content in files.items())
    for name in ours - files.keys():
        (folder / name).unlink()
    for name, content in files.items():
        write_bytes(folder / name, content)


def _our_files(folder: Path) -> set[str]:
    if not (folder / LEDGER).exists():
        return set()
    lines = set((folder / LEDGER).read_text("utf-8", "replace").splitlines())
    names = {line.partition("  ")[2] for line in lines}
    # The ledger may have come with someone else's folder, so it is trusted only inside that.
    inside = (name for name in names if not Path(name).is_absolute() and ".." not in name)
    present = (name for name in inside if (folder / name).is_file())
    return {name for name in present if _ledger_line(name, (folder / name).read_bytes()) in lines}


def _ledger_line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"
