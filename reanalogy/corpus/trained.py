"""Record which rules a model has trained on, so that none is scored as unseen."""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from reanalogy.corpus.building import split_of
from reanalogy.corpus.cache import cache_folder
from reanalogy.corpus.corpus import Corpus
from reanalogy.errors import UserError
from reanalogy.rules import Dialect, InvalidRule, Rule
from reanalogy.utils.files import write_bytes
from reanalogy.utils.terminal import track

Hashes = frozenset[bytes]

_HASH_BYTES = 8


@dataclass(frozen=True)
class TrainedRules:
    """The rules of one stage of training.

    A rule counts as seen if it has the normal form of a training rule, in either's dialect. If the
    model trained on `plain` spellings, sharing a plain spelling counts too.
    """

    dialect: Dialect
    plain: bool
    split_by_form: bool  # if so, a rule that `split_of` holds out is unseen, without the hashes
    load_hashes: Callable[[], Hashes | None]  # with None, every other rule counts as seen

    def unseen(self, patterns: Iterable[str], dialect: Dialect) -> list[str]:
        """Return the patterns that the model didn't train on, in order."""
        dialects = {dialect, self.dialect}
        return [p for p in patterns if not any(self._is_seen(p, each) for each in dialects)]

    def seen(self, patterns: Iterable[str], dialect: Dialect) -> list[str]:
        """Return the patterns that it certainly trained on. A doubtful one is in neither list."""
        hashes = self._hashes or frozenset()
        return [p for p in patterns if _hash(Rule(p, dialect), "form") in hashes]

    @cached_property
    def _hashes(self) -> Hashes | None:
        return self.load_hashes()

    def _is_seen(self, pattern: str, dialect: Dialect) -> bool:
        try:
            rule = Rule(pattern, dialect)
        except InvalidRule:
            return False
        hashes = [_hash(rule, "plain")] if self.plain else []
        if not self.split_by_form or split_of(rule) == "train":
            hashes.append(_hash(rule, "form"))
        return any(self._hashes is None or each in self._hashes for each in hashes)


def hashes_key(fingerprint: str, n_rules: int | None) -> str:
    """Return the name under which the hashes of a corpus's first `n_rules` are stored."""
    return f"{fingerprint}_{n_rules}" if n_rules else fingerprint


def training_hashes(corpus: Corpus, n_rules: int | None = None) -> Hashes:
    """Return the hashes of each training rule's normal form and plain spelling, with caching."""
    key = hashes_key(corpus.fingerprint, n_rules)
    if hashes := read_hashes(cache_folder() / "corpora", key):
        return hashes
    found = set()
    for pattern in track(corpus.train[:n_rules], "Indexing the training rules (once)", "rules"):
        with suppress(InvalidRule):
            rule = Rule(pattern, corpus.dialect)
            found |= {_hash(rule, "form"), _hash(rule, "plain")}
    with suppress(OSError):  # the cache may be read-only
        write_hashes(cache_folder() / "corpora", key, frozenset(found))
    return frozenset(found)


def write_hashes(folder: Path, key: str, hashes: Hashes) -> None:
    content = gzip.compress(b"".join(sorted(hashes)), mtime=0)  # gzip adds a checksum
    write_bytes(_hash_file(folder, key), content)


def read_hashes(folder: Path, key: str) -> Hashes | None:
    """Return the hashes with this key, if `folder` has them."""
    if not (path := _hash_file(folder, key)).is_file():
        return None
    try:
        content = gzip.decompress(path.read_bytes())
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path} is damaged. Restore it from a copy, or delete it.") from None
    starts = range(0, len(content), _HASH_BYTES)
    return frozenset(content[at : at + _HASH_BYTES] for at in starts) or None


def _hash_file(folder: Path, key: str) -> Path:
    return folder / f"trained_rules_{Path(key).name}.v1.gz"


def _hash(rule: Rule, kind: Literal["form", "plain"]) -> bytes:
    text = rule.normal_form if kind == "form" else rule.plain_spelling or rule.pattern
    return hashlib.blake2b(ascii(f"{kind} {text}").encode(), digest_size=_HASH_BYTES).digest()
