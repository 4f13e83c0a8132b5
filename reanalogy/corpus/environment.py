"""The `local` corpus's source: the standard library, and the packages that ReAnalogy depends on.

Other installed packages may be private, and a corpus's rules reach W&B, exports and LLM servers.
"""

import re
import sys
import sysconfig
from contextlib import suppress
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from reanalogy.corpus.mining import python_files, regexes_in
from reanalogy.errors import UserError
from reanalogy.rules import Dialect
from reanalogy.utils.terminal import track

# Parsing is nearly all of the cost, and nine files in ten can't hold a regex. Each check starts
# with a literal, which `re` finds many times faster than it tries an alternation.
_SIGNS_OF_A_REGEX = (
    re.compile(rb"import (?:[\w., ]*, *)?re(?:gex)?\b"),
    re.compile(rb"from re(?:gex)? import"),
    re.compile(rb"RegexLexer"),
)


class Environment:
    """The installed source code, with the interface of a published `Source`."""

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
                patterns += (pattern for pattern, _ in regexes_in(file, _SIGNS_OF_A_REGEX))
        return patterns


def _standard_library() -> list[Path]:
    """Return the standard library's files, without any other modules in its folder."""
    modules = {*sys.stdlib_module_names, "test"}
    paths = (path for path in Path(sysconfig.get_path("stdlib")).iterdir() if path.stem in modules)
    return [file for path in paths for file in (python_files(path) if path.is_dir() else [path])]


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
