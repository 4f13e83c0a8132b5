"""A finished corpus and its file format.

Training runs resume from these files, so `Corpus.read` must read every version ever saved.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from reanalogy.errors import UserError
from reanalogy.rules import Dialect
from reanalogy.utils.files import write_text

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")

FORMAT = "reanalogy-corpus"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Funnel:
    """How many patterns the filter read, and why it dropped some."""

    read: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # by reason
    skipped: tuple[str, ...] = ()  # for a user's file: where each dropped pattern was, and why
    notices: tuple[str, ...] = ()  # for a user's file: which records were rewritten, and how


@dataclass(frozen=True)
class Corpus:
    """Filtered patterns in three splits, each in a fixed order that is as good as random."""

    name: str
    dialect: Dialect
    train: tuple[str, ...] = field(repr=False)
    val: tuple[str, ...] = field(repr=False)
    test: tuple[str, ...] = field(repr=False)
    funnel: Funnel = field(default_factory=Funnel, repr=False, hash=False)

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.train + self.val + self.test

    @property
    def kept(self) -> int:
        return len(self.patterns)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the dialect, the patterns and their splits."""
        content = json.dumps([self.dialect, self.train, self.val, self.test])
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    def split(self, name: Split | Literal["all"]) -> tuple[str, ...]:
        """Return the patterns of one split. In a very small corpus there may be none."""
        if name == "all":
            return self.patterns
        if name not in SPLITS:
            raise UserError(f"There is no split {name!r}. Choose from {', '.join(SPLITS)}.")
        return getattr(self, name)

    def save(self, path: str | Path) -> None:
        header = {"format": FORMAT, "version": FORMAT_VERSION, "fingerprint": self.fingerprint}
        write_text(Path(path), json.dumps(header | asdict(self), indent=1) + "\n")

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Return the corpus that `save` wrote, after checking its fingerprint."""
        damaged = f"{path} is damaged, or is not a saved corpus. Restore it from a copy."
        try:
            saved = json.loads(Path(path).read_bytes())
            if saved["format"] == FORMAT and saved["version"] > FORMAT_VERSION:
                raise UserError(f"{path} has a newer corpus format. Upgrade ReAnalogy.")
            train, val, test = (tuple(saved[split]) for split in SPLITS)
            counts = saved["funnel"]
            messages = tuple(counts["skipped"]), tuple(counts.get("notices", ()))
            funnel = Funnel(int(counts["read"]), dict(counts["dropped"]), *messages)
            corpus = cls(saved["name"], saved["dialect"], train, val, test, funnel)
        except OSError as error:
            raise UserError(f"Can't read the corpus {path}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise UserError(damaged) from error
        if corpus.fingerprint != saved.get("fingerprint"):
            raise UserError(damaged)
        return corpus
