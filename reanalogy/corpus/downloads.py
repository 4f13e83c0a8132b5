"""Fetch pinned files from REANALOGY_DATA, the cache or the network, and verify them."""

import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from reanalogy.corpus.cache import cache_folder
from reanalogy.errors import UserError
from reanalogy.utils.files import write_bytes
from reanalogy.utils.terminal import notice


class Download(NamedTuple):
    """One file of patterns at one commit."""

    name: str
    parse: Callable[[bytes], list[str]]
    url: str
    checksum: str  # a SHA-256, or the 40 digits of a git blob hash

    def fetch(self) -> bytes:
        """Return the file's verified content."""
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
