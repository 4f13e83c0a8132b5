"""Find Python source in files, folders and git repositories, and the regexes in it."""

import gc
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reanalogy.corpus.syntax import find_regexes
from reanalogy.errors import UserError
from reanalogy.utils.terminal import notice, track

MAX_SOURCE_BYTES = 5_000_000  # a syntax tree takes about a hundred times its source's memory
_GIT_URL = re.compile(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


def mine(targets: Sequence[str]) -> tuple[list[dict[str, Any]], int, list[str]]:
    """Find every regex in these files, folders and git URLs. Their code is parsed, never run.

    Return the records, the number of files that were read, and a message for each other file.
    """
    for target in targets:
        if not _GIT_URL.match(target) and not Path(target).exists():
            raise UserError(f"{target} is not a file, a folder or a git URL.")
    records, files_read, unreadable = [], 0, []
    for target in dict.fromkeys(targets):
        with _checkout(target) as (root, origin):
            files = list(python_files(root)) if root.is_dir() else [root]
            for file in track(files, "Mining", "files"):
                name = (file.relative_to(root) if origin else file).as_posix()
                try:
                    for pattern, line in regexes_in(file):
                        records.append({"pattern": pattern, "file": name, "line": line, **origin})
                    files_read += 1
                except UserError as error:
                    unreadable.append(f"{name}: {error}")
    return records, files_read, unreadable


def python_files(root: Path) -> Iterator[Path]:
    """Yield the Python files under `root`, skipping hidden folders and virtual environments."""
    for folder, subfolders, names in os.walk(root, onerror=lambda e: notice(f"Skipped: {e}")):
        if "pyvenv.cfg" in names and Path(folder) != root:
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
        yield from (Path(folder, name) for name in sorted(names) if name.endswith((".py", ".pyw")))


def regexes_in(path: Path, signs: Sequence[re.Pattern[bytes]] = ()) -> list[tuple[str, int]]:
    """Return each regex in a file with its line. With `signs`, parse it only if it shows one."""
    collecting = gc.isenabled()
    gc.disable()  # a syntax tree has no cycles, and collecting adds 40% to the time
    try:
        if not path.is_file():  # opening a named pipe would wait for ever
            raise UserError("not a regular file")
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise UserError(f"it is over {MAX_SOURCE_BYTES // 10**6} MB")
        source = path.read_bytes()
        if signs and not any(sign.search(source) for sign in signs):
            return []
        with warnings.catch_warnings(action="ignore"):  # such as "\d" without an r
            return find_regexes(source)
    except OSError as error:
        raise UserError(error.strerror) from error
    except (SyntaxError, ValueError) as error:
        raise UserError(f"not Python that this version can parse: {error}") from error
    except (RecursionError, MemoryError) as error:
        raise UserError("nested too deeply") from error
    finally:
        if collecting:
            gc.enable()


@contextmanager
def _checkout(target: str) -> Iterator[tuple[Path, dict[str, str]]]:
    """Yield the path to mine, cloning a git URL first, and the fields that name its origin."""
    if not _GIT_URL.match(target):
        yield Path(target), {}
        return
    repository = _CREDENTIALS.sub("", target)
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
    if not shutil.which("git"):
        raise UserError("Mining a URL needs git. Install it, or mine a folder.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        git = subprocess.run([*command, "--", target, folder], env=environment, capture_output=True)
        if git.returncode:
            reason = _CREDENTIALS.sub("", git.stderr.decode(errors="replace").strip())
            raise UserError(f"Can't clone {repository}. git says: {reason}")
        yield Path(folder), {"repository": repository}
