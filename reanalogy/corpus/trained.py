"""Telling which rules a model has trained on, so that none is ever scored as unseen."""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reanalogy.corpus.building import split_of
from reanalogy.corpus.cache import cache_folder
from reanalogy.corpus.corpus import Corpus
from reanalogy.errors import UserError
from reanalogy.rules import Dialect, InvalidRule, Rule
from reanalogy.utils.files import write_bytes
from reanalogy.utils.terminal import progress

Hashes = frozenset[bytes]

_HASH_BYTES = 8


@dataclass(frozen=True)
class TrainedRules:
    """The rules of one stage of training.

    A rule is among them if it has the normal form of one, in its own dialect or in theirs. If the
    model saw `plain` spellings, so is a rule that has the plain spelling of one.
    """

    dialect: Dialect
    plain: bool
    split_by_form: bool  # then `split_of` clears most rules, with no need for the hashes
    load_hashes: Callable[[], Hashes | None]  # None takes whatever `split_of` doesn't clear

    def unseen(self, patterns: Iterable[str], dialect: Dialect) -> list[str]:
        """The patterns that aren't among them, in order."""
        dialects = {dialect, self.dialect}
        return [p for p in patterns if not any(self._holds(p, each) for each in dialects)]

    @cached_property
    def _hashes(self) -> Hashes | None:
        return self.load_hashes()

    def _holds(self, pattern: str, dialect: Dialect) -> bool:
        try:
            rule = Rule(pattern, dialect)
        except InvalidRule:
            return False
        suspects = [_plain_hash(rule)] if self.plain else []
        if not self.split_by_form or split_of(rule) == "train":
            suspects.append(_form_hash(rule))
        return any(self._hashes is None or suspect in self._hashes for suspect in suspects)


def training_hashes(corpus: Corpus) -> Hashes:
    """A hash of each training rule's normal form, and one of its plain spelling. It is cached."""
    if hashes := read_hashes(cache_folder() / "corpora", corpus.fingerprint):
        return hashes
    found = set()
    with progress("Indexing the training rules (once)", len(corpus.train), "rules") as bar:
        for pattern in corpus.train:
            bar.update()
            with suppress(InvalidRule):
                rule = Rule(pattern, corpus.dialect)
                found |= {_form_hash(rule), _plain_hash(rule)}
    with suppress(OSError):  # the cache may be read-only
        write_hashes(cache_folder() / "corpora", corpus.fingerprint, frozenset(found))
    return frozenset(found)


def write_hashes(folder: Path, fingerprint: str, hashes: Hashes) -> None:
    content = gzip.compress(b"".join(sorted(hashes)), mtime=0)  # for the sake of its checksum
    write_bytes(_hash_file(folder, fingerprint), content)


def read_hashes(folder: Path, fingerprint: str) -> Hashes | None:
    """Those of the corpus with this fingerprint, if `folder` has them."""
    if not (path := _hash_file(folder, fingerprint)).is_file():
        return None
    try:
        content = gzip.decompress(path.read_bytes())
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path} is damaged. Restore it from a copy, or delete it.") from None
    starts = range(0, len(content), _HASH_BYTES)
    return frozenset(content[at : at + _HASH_BYTES] for at in starts) or None


def _hash_file(folder: Path, fingerprint: str) -> Path:
    return folder / f"trained_rules_{Path(fingerprint).name}.v1.gz"


def _form_hash(rule: Rule) -> bytes:
    return _hash(f"form {rule.normal_form}")


def _plain_hash(rule: Rule) -> bytes:
    return _hash(f"plain {rule.plain_spelling or rule.pattern}")


def _hash(text: str) -> bytes:
    return hashlib.blake2b(ascii(text).encode(), digest_size=_HASH_BYTES).digest()
