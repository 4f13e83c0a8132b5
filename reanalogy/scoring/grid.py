"""The settings that a sweep covers, checked before any work starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reanalogy.errors import UserError
from reanalogy.scoring.episodes import MAX_FACTS

METHODS = ("direct", "iil", "iil_model", "iil_verified")
BASELINES = ("copy", "mutate", "template")


@dataclass(frozen=True)
class Grid:
    """Every method at every top-k and fact count. The baselines run whether named or not."""

    methods: tuple[str, ...]
    top_k: tuple[int, ...]
    n_facts: tuple[int, ...]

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
