"""The published corpora: where each file is pinned, and how to get its patterns out."""

import io
import json
import pickle
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from reanalogy.corpus.downloads import Download
from reanalogy.errors import UserError
from reanalogy.rules import Dialect


@dataclass(frozen=True)
class Source:
    dialect: Dialect
    files: dict[Download, Callable[[bytes], list[str]]]  # each with its reader

    @property
    def checksums(self) -> str:
        return " ".join(file.checksum for file in self.files)

    def patterns(self) -> list[str]:
        return [pattern for file, read in self.files.items() for pattern in read(file.fetch())]


def _lines(content: bytes) -> list[str]:
    return [line.decode() for line in content.splitlines() if line]


def _json_lines(content: bytes) -> list[str]:
    return [json.loads(line)["pattern"] for line in content.splitlines() if line]


def _ase_archive(content: bytes) -> list[str]:
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        member = archive.extractfile("data/varyingExtractionMethods-regexes.json")
        assert member is not None  # the checksum vouches for it
        return [json.loads(line)["pattern"] for line in member if line.strip()]


class _PlainUnpickler(pickle.Unpickler):
    """A pickle can run code only through a class or function that it names, so allow none."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and no classes are admitted")


def pickled_list(content: bytes) -> list[str]:
    try:
        patterns = _PlainUnpickler(io.BytesIO(content)).load()
    except (pickle.UnpicklingError, EOFError, ValueError) as error:
        raise UserError(f"Can't read the authors' list: {error}.") from error
    if not isinstance(patterns, list) or not all(isinstance(item, str) for item in patterns):
        raise UserError("Can't read the authors' list: it is not a list of strings.")
    return patterns


_GITHUB = "https://raw.githubusercontent.com"
_DEEP_REGEX = f"{_GITHUB}/nicholaslocascio/deep-regex/096490db7f4b0394fbb46b914cb35a0aa1cba29c"
_PYPI = Download(
    "pypi-uniquePatterns.json",
    f"{_GITHUB}/epfl-systemf/RegElk/6ffe94d8a20ac5ed43f394f2f01d0619fba6c357"
    "/corpus/pypi-uniquePatterns.json",
    "8be8f414313a270d1444f563e47055aa7dcda57d3c9f15ff6fcb0087f503bd4a",
)
_ASE = Download(
    "ase19-multimethod.tgz",
    f"{_GITHUB}/SBULeeLab/RegexGeneralizability-ASE19/18526e6caa44895504b93830dbd11c7ad21b7e76"
    "/corpus/Davis2019-RegexGeneralizability-MultiMethodCorpus/data.tgz",
    "ecb0b0437e9da653843875ea23a7e8f21a3e202b429ce4f82a15c9140fdc60a5",
)
_KB13 = Download(
    "kb13.txt",
    f"{_DEEP_REGEX}/datasets/KB13/targ.txt",
    "872c59f00366e9a03060bf378d520ae418e4b12b537f4d4294e5903765209e88",
)
_NL_RX_TURK = Download(
    "nl-rx-turk.txt",
    f"{_DEEP_REGEX}/datasets/NL-RX-Turk/targ.txt",
    "cf7c6126d2e1cbd4fbc171421dad1e7f2860f93f9153ea0eb24555d6ed5e8b67",
)
_AUTHORS = Download(
    "reanalogy.pkl",
    f"{_GITHUB}/fostiropoulos/ReAnalogy/fb2a53fb12b4abe4cff02bd26e5e96a2738f38e6"
    "/data/reanalogy.pkl",
    "576e4b1e49b8f519bf52d0a2fbf5349747938e88",
    "git blob SHA-1",
)

PUBLISHED = {
    "pypi": Source("python", {_PYPI: _json_lines}),
    "wild": Source("python", {_PYPI: _json_lines, _ASE: _ase_archive}),
    "reanalogy": Source("python", {_AUTHORS: pickled_list}),
    "kb13": Source("brics", {_KB13: _lines}),
    "nl_rx_turk": Source("brics", {_NL_RX_TURK: _lines}),
}
CORPUS_NAMES = ("local", *PUBLISHED, "file")
