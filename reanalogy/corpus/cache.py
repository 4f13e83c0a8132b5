"""Cache built corpora on disk, safely across crashes and concurrent ranks."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from reanalogy.corpus.corpus import FORMAT_VERSION, Corpus
from reanalogy.errors import UserError
from reanalogy.rules import SAMPLER_VERSION
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import notice

# Raise this when a change to mining, reading, the filter or the split can change a corpus.
BUILD_VERSION = 1


def cache_folder() -> Path:
    if chosen := os.environ.get("REANALOGY_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reanalogy"


def cached(name: str, key: str, build: Callable[[], Corpus]) -> Corpus:
    """Return the corpus cached under `key`, which must change with the input of `build`."""
    # Python's version counts too, since `re` decides what a pattern means.
    versions = (BUILD_VERSION, FORMAT_VERSION, SAMPLER_VERSION, *sys.version_info[:2])
    path = cache_folder() / "corpora" / f"{name}-{stable_seed(key, *versions):016x}.json"
    with suppress(UserError):  # writes are atomic, so reading takes no lock
        return Corpus.read(path)
    with _acquire_lock(path.with_suffix(".lock"), name):
        with suppress(UserError):  # another process may have built it meanwhile
            return Corpus.read(path)
        corpus = build()
        corpus.save(path)
        return corpus


def _acquire_lock(path: Path, name: str) -> AbstractContextManager[object]:
    """Wait for a lock that the system releases if this process dies."""
    from filelock import FileLock, Timeout  # slow to import, and most loads never get here

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(Timeout):
            return FileLock(path).acquire(timeout=0)
        notice(f"Waiting for another process to build the {name} corpus.")
        return FileLock(path).acquire()
    except OSError as error:
        raise UserError(
            f"Can't write to the cache {path.parent}: {error.strerror}. "
            "Set REANALOGY_CACHE to a folder that you can write to."
        ) from error
