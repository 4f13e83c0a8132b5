"""Pinned files: from REANALOGY_DATA, the cache or the network, and never used unverified."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from reanalogy.corpus.cache import cache_folder
from reanalogy.errors import UserError
from reanalogy.utils.files import replacing
from reanalogy.utils.terminal import notice

_TIMEOUT = 20  # seconds of silence from the server


@dataclass(frozen=True)
class Download:
    """One file at one commit."""

    name: str
    url: str
    checksum: str
    algorithm: Literal["SHA-256", "git blob SHA-1"] = "SHA-256"

    def fetch(self) -> bytes:
        """The file's verified content."""
        if chosen := os.environ.get("REANALOGY_DATA"):
            copy = Path(chosen).expanduser() / self.name
            if copy.is_file():
                return self._verified(copy, str(copy), f"Replace it with {self.url}")
            notice(f"REANALOGY_DATA is set, but there is no {copy}.")
        path = cache_folder() / "downloads" / self.name
        if path.is_file() and self._digest(content := path.read_bytes()) == self.checksum:
            return content
        with replacing(path) as scratch:
            self._download(scratch)
            return self._verified(scratch, f"The download of {self.url}", self._by_hand)

    @property
    def _by_hand(self) -> str:
        return f"Try again, or save it as {self.name} in a folder and set REANALOGY_DATA to that."

    def _download(self, path: Path) -> None:
        import pooch  # slow to import

        notice(f"Downloading {self.url}")
        try:
            # The downloader alone, because `pooch.retrieve` can't check a git blob hash.
            pooch.HTTPDownloader(timeout=_TIMEOUT)(self.url, str(path), None)
        except OSError as error:  # the base of every error in `requests`
            response = getattr(error, "response", None)
            if response is not None:
                cause = f"the server answered {response.status_code}"
            else:
                cause = error.strerror or f"the connection failed ({type(error).__name__})"
            raise UserError(f"Can't download {self.url}: {cause}. {self._by_hand}") from error

    def _verified(self, path: Path, subject: str, fix: str) -> bytes:
        content = path.read_bytes()
        if (found := self._digest(content)) != self.checksum:
            raise UserError(
                f"{subject} has the wrong checksum: its {self.algorithm} is {found}, "
                f"not {self.checksum}. {fix}"
            )
        return content

    def _digest(self, content: bytes) -> str:
        if self.algorithm == "SHA-256":
            return hashlib.sha256(content).hexdigest()
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
