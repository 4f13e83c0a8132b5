"""The published corpora: how to fetch, verify and parse the files that sources.toml pins."""

import hashlib
import io
import json
import os
import pickle
import re
import tarfile
import tomllib
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from reanalogy.corpus.cache import cache_folder
from reanalogy.errors import UserError
from reanalogy.rules import Dialect
from reanalogy.utils.files import write_bytes
from reanalogy.utils.terminal import notice


class Download(NamedTuple):
    """One file of patterns at one commit."""

    name: str  # its suffix names the format
    url: str
    checksum: str  # a SHA-256, or the 40 digits of a git blob hash

    def fetch(self) -> bytes:
        """Return the verified content, from REANALOGY_DATA, the cache or the network."""
        if folder := os.environ.get("REANALOGY_DATA"):
            copy = Path(folder).expanduser() / self.name
            if copy.is_file():
                return self._verify(copy.read_bytes(), str(copy), f"Replace it with {self.url}")
            notice(f"REANALOGY_DATA is set, but there is no {copy}.")
        path = cache_folder() / "downloads" / self.name
        if not path.is_file() or self._digest(path.read_bytes()) != self.checksum:
            write_bytes(path, self._download())
        return path.read_bytes()

    def _download(self) -> bytes:
        import pooch  # slow to import

        notice(f"Downloading {self.url}")
        fix = f"Try again, or save it as {self.name} in a folder and set REANALOGY_DATA to that."
        try:
            content = io.BytesIO()  # `pooch.retrieve` can't check a git blob hash
            pooch.HTTPDownloader(timeout=20)(self.url, content, None)
        except OSError as error:  # the base of every error in `requests`
            cause = f"the connection failed ({type(error).__name__})"
            if (response := getattr(error, "response", None)) is not None:
                cause = f"the server answered {response.status_code}"
            raise UserError(f"Can't download {self.url}: {cause}. {fix}") from error
        return self._verify(content.getvalue(), f"The download of {self.url}", fix)

    def _verify(self, content: bytes, origin: str, fix: str) -> bytes:
        if (found := self._digest(content)) != self.checksum:
            raise UserError(f"{origin} has the wrong checksum: {found}, not {self.checksum}. {fix}")
        return content

    def _digest(self, content: bytes) -> str:
        if len(self.checksum) == 40:
            return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
        return hashlib.sha256(content).hexdigest()


class Source(NamedTuple):
    dialect: Dialect
    files: list[Download]
    subtracted: tuple[Download, ...] = ()  # lists of patterns to leave out

    @property
    def cache_key(self) -> str:
        return " ".join(file.checksum for file in [*self.files, *self.subtracted])

    def patterns(self) -> list[str]:
        unwanted = {pattern for file in self.subtracted for pattern in _parse(file)}
        return [p for file in self.files for p in _parse(file) if p not in unwanted]


def _parse(file: Download) -> list[str]:
    """Return the patterns in a pickle, in lines of text, or in JSON Lines, archived or not."""
    content = file.fetch()
    if file.name.endswith(".pkl"):
        return pickled_list(content)
    if file.name.endswith(".txt"):
        return [line.decode() for line in content.splitlines() if line]
    if file.name.endswith(".tgz"):
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            member = archive.extractfile("data/varyingExtractionMethods-regexes.json")
            assert member is not None  # the checksum vouches for it
            content = member.read()
    return [json.loads(line)["pattern"] for line in content.splitlines() if line.strip()]


class _PlainUnpickler(pickle.Unpickler):
    """A pickle can run only what it names, so it may name only what builds a set or an array."""

    _ALLOWED = re.compile(
        r"(builtins|__builtin__)\.(frozen)?set|_codecs\.encode|numpy\.(dtype|ndarray)"
        r"|numpy\._?core\.(multiarray\.(scalar|_reconstruct)|numeric\._frombuffer)"
    )

    def find_class(self, module: str, name: str) -> Any:
        if not self._ALLOWED.fullmatch(f"{module}.{name}"):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which could run code")
        with warnings.catch_warnings(action="ignore"):  # NumPy has renamed numpy.core
            return super().find_class(module, name)


def pickled_list(content: bytes) -> list[str]:
    """Return the strings in a pickled list, set or NumPy array."""
    try:
        patterns = _PlainUnpickler(io.BytesIO(content)).load()
        if isinstance(patterns, str | dict) or not all(isinstance(p, str) for p in patterns):
            raise ValueError("it is not a list of strings")
    except Exception as error:  # a pickle has many ways to fail
        raise UserError(
            f"Can't read the authors' list of rules, or of those that they subtract: {error}. "
            "Use data=wild, which stands in for their corpus."
        ) from error
    return list(map(str, patterns))


_PINS = tomllib.loads(Path(__file__).with_name("sources.toml").read_text("utf-8"))
_FILES = {name: Download(name, **pin) for name, pin in _PINS.items()}

PUBLISHED = {
    "pypi": Source("python", [_FILES["pypi-uniquePatterns.json"]]),
    "wild": Source("python", [_FILES["pypi-uniquePatterns.json"], _FILES["ase19-multimethod.tgz"]]),
    "reanalogy": Source("python", [_FILES["reanalogy.pkl"]], subtracted=(_FILES["bad_regex.pkl"],)),
    "kb13": Source("brics", [_FILES["kb13.txt"]]),
    "nl_rx_turk": Source("brics", [_FILES["nl-rx-turk.txt"]]),
}
CORPUS_NAMES = ("local", *PUBLISHED, "file")
