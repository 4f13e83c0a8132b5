"""The `local` corpus's source: the running Python's standard library and installed packages."""

import re
import sys
import sysconfig
from pathlib import Path

from reanalogy.corpus.mining import Unreadable, python_files, read_source, regexes_in
from reanalogy.terminal import progress

_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
# Parsing is nearly all of the cost, and nine files in ten can't hold a regex. Each check starts
# with a literal, which `re` finds many times faster than it tries an alternation.
_SIGNS_OF_A_REGEX = (
    re.compile(rb"import (?:[\w., ]*, *)?re(?:gex)?\b"),
    re.compile(rb"from re(?:gex)? import"),
    re.compile(rb"RegexLexer"),
)


def describe_environment() -> str:
    """A text that changes when Python does, or a package is added, removed or upgraded."""
    # Versions show in the names of the .dist-info folders.
    names = {entry.name for folder in _package_folders() for entry in folder.iterdir()}
    return " ".join([sys.version, *sorted(names - {"__pycache__"})])


def mine_environment() -> list[str]:
    """Every pattern in the environment's source code. Nothing is imported."""
    folders = [Path(sysconfig.get_path("stdlib")), *_package_folders()]
    files = [file for folder in folders for file in python_files(folder, skip=_PACKAGE_FOLDERS)]
    patterns: list[str] = []
    with progress("Mining installed packages (once)", len(files), "files") as bar:
        for file in files:
            bar.update()
            try:
                source = read_source(file)
                if any(sign.search(source) for sign in _SIGNS_OF_A_REGEX):
                    patterns += (found.pattern for found in regexes_in(source))
            except Unreadable:
                continue  # test suites ship broken files on purpose
    return patterns


def _package_folders() -> list[Path]:
    folders = {Path(entry).resolve() for entry in sys.path if Path(entry).name in _PACKAGE_FOLDERS}
    return sorted(folder for folder in folders if folder.is_dir())
