"""The settings that a sweep covers, checked before any work starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reanalogy.errors import UserError
from reanalogy.scoring.episodes import MAX_FACTS, Episode
from reanalogy.scoring.methods import BASELINES, METHODS
from reanalogy.scoring.trial import Trial

MAX_SAMPLES = 1000


@dataclass(frozen=True)
class Grid:
    """Every method at every top-k and fact count, with `n_samples` outputs for each prompt.

    The baselines and a learner's own methods always run, so `methods` needn't name them.
    """

    methods: tuple[str, ...]
    top_k: tuple[int, ...]
    n_facts: tuple[int, ...]
    temperature: float = 1.0
    n_samples: int = 1

    def __post_init__(self) -> None:
        known = METHODS + BASELINES
        _check("methods", self.methods, f"any of {', '.join(known)}", known.__contains__)
        _check("top_k", self.top_k, "whole numbers from 1 up", lambda k: type(k) is int and k >= 1)
        _check(
            "n_facts",
            self.n_facts,
            f"whole numbers from 1 to {MAX_FACTS}",
            lambda n: type(n) is int and 1 <= n <= MAX_FACTS,
        )
        if not self.temperature >= 0:
            raise UserError(f"temperature is 0 or more, not {self.temperature}.")
        if self.n_samples not in range(1, MAX_SAMPLES + 1):
            raise UserError(f"n_samples is from 1 to {MAX_SAMPLES:,}, not {self.n_samples}.")

    @property
    def n_prompts(self) -> int:
        """The number of prompts for each episode."""
        return len(self.n_facts) * self.n_samples

    def trials(self, episode: Episode) -> list[Trial]:
        return [Trial(episode, n, at) for n in self.n_facts for at in range(self.n_samples)]


def _check(
    name: str, values: Sequence[object], allowed: str, is_allowed: Callable[[object], bool]
) -> None:
    if not values:
        raise UserError(f"{name} is empty; it takes {allowed}.")
    for value in values:
        if not is_allowed(value):
            raise UserError(f"{name} takes {allowed}, not {value!r}.")
        if values.count(value) > 1:
            raise UserError(f"{name} lists {value!r} more than once.")
