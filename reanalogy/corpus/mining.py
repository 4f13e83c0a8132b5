"""Finding Python source in files, folders and git repositories, and the regexes in it."""

import gc
import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reanalogy.corpus.syntax import Found, find_regexes
from reanalogy.errors import UserError
from reanalogy.utils.files import read_bounded
from reanalogy.utils.terminal import notice, progress

MAX_SOURCE_BYTES = 5_000_000  # a syntax tree takes about a hundred times its source's memory
_GIT_URL = re.compile(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


class Unreadable(Exception):
    """A source file that can't be opened or parsed; the message says why."""


@dataclass
class Haul:
    """What `mine` found. A record has a pattern, a file, a line and, if cloned, a repository."""

    records: list[dict[str, str | int]] = field(default_factory=list)
    files_read: int = 0
    unreadable: list[str] = field(default_factory=list)


def mine(targets: Sequence[str]) -> Haul:
    """Every regex in these files, folders and git URLs. Their code is parsed, never run."""
    for target in targets:
        if not _GIT_URL.match(target) and not Path(target).exists():
            raise UserError(f"{target} is not a file, a folder or a git URL.")
    haul = Haul()
    for target in dict.fromkeys(targets):
        if _GIT_URL.match(target):
            repository = _CREDENTIALS.sub("", target)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as clone:
                _clone(target, repository, clone)
                _mine_path(Path(clone), haul, repository)
        else:
            _mine_path(Path(target), haul)
    return haul


def python_files(root: Path) -> Iterator[Path]:
    """The Python files under `root`, in order, less hidden folders and virtual environments."""
    for folder, subfolders, names in os.walk(root, onerror=lambda e: notice(f"Skipped: {e}")):
        if "pyvenv.cfg" in names and Path(folder) != root:
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
        yield from (Path(folder, name) for name in sorted(names) if name.endswith((".py", ".pyw")))


def read_source(path: Path) -> bytes:
    try:
        if not path.is_file():  # opening a named pipe would wait for ever
            raise Unreadable("not a regular file")
        with path.open("rb") as file:
            return read_bounded(file, MAX_SOURCE_BYTES)
    except OSError as error:
        raise Unreadable(error.strerror) from error


def regexes_in(source: bytes) -> list[Found]:
    """The regexes in one module, or Unreadable."""
    collecting = gc.isenabled()
    gc.disable()  # a tree is many objects and no cycles: collecting would double the time
    try:
        with warnings.catch_warnings(action="ignore"):  # such as "\d" without an r
            return find_regexes(source)
    except (SyntaxError, ValueError) as error:
        raise Unreadable(f"not Python that this version can parse: {error}") from error
    except (RecursionError, MemoryError) as error:
        raise Unreadable("nested too deeply") from error
    finally:
        if collecting:
            gc.enable()


def _mine_path(root: Path, haul: Haul, repository: str | None = None) -> None:
    files = list(python_files(root)) if root.is_dir() else [root]
    origin = {"repository": repository} if repository else {}
    with progress("Mining", len(files), "files") as bar:
        for file in files:
            bar.update()
            name = (file.relative_to(root) if repository else file).as_posix()
            try:
                regexes = regexes_in(read_source(file))
            except Unreadable as error:
                haul.unreadable.append(f"{name}: {error}")
                continue
            haul.files_read += 1
            for pattern, line in regexes:
                haul.records.append({"pattern": pattern, "file": name, "line": line, **origin})


def _clone(url: str, repository: str, folder: str) -> None:
    notice(f"Cloning {repository}")
    environment = {
        "GIT_TERMINAL_PROMPT": "0",  # a mistyped URL would otherwise ask for a password
        "GIT_LFS_SKIP_SMUDGE": "1",
        "GIT_HTTP_LOW_SPEED_LIMIT": "1",  # give up on a server that stays silent for a minute
        "GIT_HTTP_LOW_SPEED_TIME": "60",
        **os.environ,
    }
    # With links checked out as plain files, a repository can't point at files outside itself.
    command = ["git", "clone", "--quiet", "--depth=1", "--config=core.symlinks=false"]
    try:
        subprocess.run(
            [*command, "--", url, folder], env=environment, capture_output=True, check=True
        )
    except FileNotFoundError as error:
        raise UserError("Mining a URL needs git. Install it, or mine a folder.") from error
    except subprocess.CalledProcessError as error:
        reason = _CREDENTIALS.sub("", error.stderr.decode(errors="replace").strip())
        raise UserError(f"Can't clone {repository}. git says: {reason}") from None
