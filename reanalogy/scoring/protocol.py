"""All that scoring knows about a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from reanalogy.rules import Dialect

Goal = Literal["fact", "rule", "rule_then_fact"]


@dataclass(frozen=True)
class Request:
    """One sampled continuation. The seed alone decides its random choices."""

    goal: Goal
    top_k: int
    seed: int
    temperature: float = 1.0  # 0 always takes the likeliest token


@dataclass(frozen=True)
class Prompt:
    """Facts to show, and every continuation wanted of them, so that they are read only once."""

    facts: tuple[str, ...]
    requests: tuple[Request, ...]
    counterexamples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    """What the model wrote; None where it wasn't asked, ran on too long or wrote no valid text."""

    fact: str | None = None
    rule: str | None = None


class Named(Protocol):
    @property
    def name(self) -> str: ...


class Learner(Named, Protocol):
    """All but the name may be left out: the sweep runs what a learner has the parts for.

    It may also have `methods`, a sequence of `Method`s of its own.
    """

    @property
    def dialect(self) -> Dialect | None:
        """The dialect of the rules it writes; None if it writes only facts."""

    def answer(self, prompts: Sequence[Prompt]) -> list[list[Reply]]:
        """A reply to each request of each prompt."""

    def induce(self, shown: Sequence[tuple[str, ...]], seeds: Sequence[int]) -> list[Reply]:
        """For `iil_verified`: a rule that matches all the facts shown, and a new fact.

        If it also takes `counterexamples`, it is given those of each prompt.
        """

    def bits(self, shown: Sequence[Sequence[str]], facts: Sequence[str]) -> list[float]:
        """The loss in bits on each fact, its end included, after the facts shown before it."""
