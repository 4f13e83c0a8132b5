"""The interface between scoring and a model."""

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
    """What the model wrote; None if it wasn't asked, wrote too much or wrote invalid text."""

    fact: str | None = None
    rule: str | None = None


class Learner(Protocol):
    """A model to score. Only `name` is required: the sweep runs the methods that the rest allows.

    It may also have `methods`, a sequence of `Method`s of its own.
    """

    name: str

    @property
    def dialect(self) -> Dialect | None:
        """The dialect of the rules it writes; None if it writes only facts."""

    def answer(self, prompts: Sequence[Prompt]) -> list[list[Reply]]:
        """Return a reply to each request of each prompt."""

    def induce(self, shown: Sequence[tuple[str, ...]], seeds: Sequence[int]) -> list[Reply]:
        """Return, for `iil_verified`, a rule that matches all the facts shown, and a new fact.

        If it also takes `counterexamples`, it is given those of each prompt.
        """

    def bits(self, shown: Sequence[Sequence[str]], facts: Sequence[str]) -> list[float]:
        """Return the loss in bits on each fact, its end included, after its `shown` facts."""
