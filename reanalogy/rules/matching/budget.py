"""Limits on work. They count steps and not seconds, so no outcome depends on the machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


class OutOfSteps(Exception):
    """A `Budget` was used up."""


@dataclass
class Budget:
    left: int

    def spend(self, steps: int) -> None:
        self.left -= steps
        if not spend_shared(steps) or self.left < 0:
            raise OutOfSteps


@dataclass
class SharedBudget:
    """Limits the total work of many matches and draws."""

    left: int
    automata: dict[Any, Any] = field(default_factory=dict)  # so that states are paid for once


shared: ContextVar[SharedBudget | None] = ContextVar("shared budget", default=None)


@contextmanager
def shared_budget(steps: int) -> Iterator[None]:
    """Limit the total work that this thread does in the block."""
    token = shared.set(SharedBudget(steps))
    try:
        yield
    finally:
        shared.reset(token)


def spend_shared(steps: int) -> bool:
    """Take steps from the shared budget, if there is one. Return False once it is used up."""
    if budget := shared.get():
        budget.left -= steps
    return not budget or budget.left >= 0
