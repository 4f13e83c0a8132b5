"""A finished corpus and its file format.

Training runs resume from these files, so `Corpus.read` must go on reading every version that
`Corpus.save` has ever written.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from reanalogy.errors import UserError
from reanalogy.rules import Dialect
from reanalogy.utils.files import write_text

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")

FORMAT = "reanalogy-corpus"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Funnel:
    """What the filter was given, and what it turned away."""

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
        """Depends on the dialect, the patterns and their splits, and on nothing else."""
        content = json.dumps([self.dialect, self.train, self.val, self.test])
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    def split(self, name: Split) -> tuple[str, ...]:
        """The patterns of one split. In a very small corpus there may be none."""
        if name not in SPLITS:
            raise UserError(f"There is no split {name!r}. Choose from {', '.join(SPLITS)}.")
        return getattr(self, name)

    def save(self, path: str | Path) -> None:
        document = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "name": self.name,
            "dialect": self.dialect,
            "fingerprint": self.fingerprint,
            "funnel": asdict(self.funnel),
            "train": self.train,
            "val": self.val,
            "test": self.test,
        }
        write_text(Path(path), json.dumps(document, indent=1) + "\n")

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """The corpus that `save` wrote, checked against its fingerprint."""
        try:
            document = json.loads(Path(path).read_bytes())
            if document["format"] == FORMAT and document["version"] > FORMAT_VERSION:
                raise UserError(
                    f"{path} has corpus format {document['version']}, and this ReAnalogy reads "
                    f"up to {FORMAT_VERSION}. Upgrade ReAnalogy."
                )
            return cls._from_document(document)
        except OSError as error:
            raise UserError(f"Can't read the corpus {path}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise UserError(
                f"{path} is damaged, or is not a saved corpus. Restore it from a copy."
            ) from error

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> Self:
        funnel = document["funnel"]
        messages = tuple(funnel["skipped"]), tuple(funnel.get("notices", ()))
        corpus = cls(
            document["name"],
            document["dialect"],
            tuple(document["train"]),
            tuple(document["val"]),
            tuple(document["test"]),
            Funnel(int(funnel["read"]), dict(funnel["dropped"]), *messages),
        )
        if corpus.fingerprint != document["fingerprint"]:
            raise ValueError("the patterns don't match their fingerprint")
        return corpus
