"""Find Python source in folders, git repositories and installed packages, and its regexes."""

import gc
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from reanalogy.corpus.syntax import find_regexes
from reanalogy.errors import UserError
from reanalogy.rules import Dialect
from reanalogy.utils.terminal import notice, track

MAX_SOURCE_BYTES = 5_000_000  # a syntax tree takes about a hundred times its source's memory
_GIT_URL = re.compile(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
# Nine files in ten have none of these. `re` finds each far faster than it would their alternation.
_REGEX_HINTS = (rb"import (?:[\w., ]*, *)?re(?:gex)?\b", rb"from re(?:gex)? import", rb"RegexLexer")


def mine(targets: Sequence[str]) -> tuple[list[dict[str, Any]], int, list[str]]:
    """Find every regex in these files, folders and git URLs. Their code is parsed, never run.

    Return the records, the number of files that were read, and a message for each other file.
    """
    for target in targets:
        if not _GIT_URL.match(target) and not Path(target).exists():
            raise UserError(f"{target} is not a file, a folder or a git URL.")
    records, files_read, unreadable = [], 0, []
    for target in dict.fromkeys(targets):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as clone:
            origin = {"repository": _clone(target, clone)} if _GIT_URL.match(target) else {}
            root = Path(clone if origin else target)
            for file in track(list(python_files(root)), "Mining", "files"):
                name = (file.relative_to(root) if origin else file).as_posix()
                try:
                    for pattern, line in regexes_in(file):
                        records.append({"pattern": pattern, "file": name, "line": line, **origin})
                    files_read += 1
                except UserError as error:
                    unreadable.append(f"{name}: {error}")
    return records, files_read, unreadable


def python_files(root: Path) -> Iterator[Path]:
    """Yield a file, or a folder's Python files outside hidden folders and virtual environments."""
    if not root.is_dir():
        yield root
        return
    for folder, subfolders, names in os.walk(root, onerror=lambda e: notice(f"Skipped: {e}")):
        if "pyvenv.cfg" in names and Path(folder) != root:
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
        yield from (Path(folder, name) for name in sorted(names) if name.endswith((".py", ".pyw")))


def regexes_in(path: Path, prefilter: bool = False) -> list[tuple[str, int]]:
    """Return each regex in a file with its line. `prefilter` skips a file that can't have any."""
    collecting = gc.isenabled()
    gc.disable()  # a syntax tree has no cycles, and collecting adds 40% to the time
    try:
        if not path.is_file():  # opening a named pipe would wait for ever
            raise UserError("not a regular file")
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise UserError(f"it is over {MAX_SOURCE_BYTES // 10**6} MB")
        source = path.read_bytes()
        if prefilter and not any(re.search(hint, source) for hint in _REGEX_HINTS):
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


def _clone(url: str, folder: str) -> str:
    """Clone a git repository into `folder`, and return its URL without any credentials."""
    repository = _CREDENTIALS.sub("", url)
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
    git = subprocess.run([*command, "--", url, folder], env=environment, capture_output=True)
    if git.returncode:
        reason = _CREDENTIALS.sub("", git.stderr.decode(errors="replace").strip())
        raise UserError(f"Can't clone {repository}. git says: {reason}")
    return repository


class Environment:
    """The `local` corpus's source: the standard library, and the packages that we depend on.

    Other packages may be private, and a corpus's rules reach W&B, exports and LLM servers.
    """

    dialect: Dialect = "python"

    def __init__(self) -> None:
        self._packages = _dependencies()
        versions = (f"{name}=={package.version}" for name, package in self._packages.items())
        self.cache_key = " ".join([sys.version, *sorted(versions)])

    def patterns(self) -> list[str]:
        files = _standard_library()
        for package in self._packages.values():
            files += (Path(file.locate()) for file in package.files or () if file.suffix == ".py")
        patterns: list[str] = []
        for file in track(files, "Mining Python and our dependencies (once)", "files"):
            with suppress(UserError):  # test suites ship broken files on purpose
                patterns += (pattern for pattern, _ in regexes_in(file, prefilter=True))
        return patterns


def _standard_library() -> list[Path]:
    """Return the standard library's files, without any other modules in its folder."""
    modules = {*sys.stdlib_module_names, "test"}
    paths = (path for path in Path(sysconfig.get_path("stdlib")).iterdir() if path.stem in modules)
    return [file for path in paths for file in python_files(path)]


def _dependencies() -> dict[str, Distribution]:
    """Return the installed packages that ReAnalogy requires, directly or not, by name."""
    found: dict[str, Distribution] = {}
    waiting = [distribution("reanalogy")]
    while waiting:
        for requirement in map(Requirement, waiting.pop().requires or ()):
            name, marker = canonicalize_name(requirement.name), requirement.marker
            if name not in found and (not marker or marker.evaluate({"extra": ""})):
                with suppress(PackageNotFoundError):
                    found[name] = distribution(name)
                    waiting.append(found[name])
    return found
