"""Built corpora on disk, safe against crashes and against many ranks starting at once."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    """The corpus stored under `key`, which must change whenever the input of `build` does."""
    # Python's version counts too, since `re` decides what a pattern means.
    versions = (BUILD_VERSION, FORMAT_VERSION, SAMPLER_VERSION, *sys.version_info[:2])
    path = cache_folder() / "corpora" / f"{name}-{stable_seed(key, *versions):016x}.json"
    if corpus := _intact(path):  # files appear whole, so reading takes no lock
        return corpus
    with _locked(path.with_suffix(".lock"), name):
        if corpus := _intact(path):  # another process built it while this one waited
            return corpus
        if path.exists():
            notice(f"The cached corpus {path} is damaged; building it again.")
        corpus = build()
        corpus.save(path)
        return corpus


def _intact(path: Path) -> Corpus | None:
    try:
        return Corpus.read(path)
    except UserError:
        return None


@contextmanager
def _locked(path: Path, name: str) -> Iterator[None]:
    """Hold a lock that the system lets go of if this process dies."""
    from filelock import FileLock, Timeout  # slow to import, and most loads never get here

    lock = FileLock(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            notice(f"Waiting for another process to build the {name} corpus.")
            lock.acquire()
    except OSError as error:
        raise UserError(
            f"Can't write to the cache {path.parent}: {error.strerror}. "
            "Set REANALOGY_CACHE to a folder that you can write to."
        ) from error
    try:
        yield
    finally:
        lock.release()
