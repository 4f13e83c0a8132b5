"""A process's place in a job, and the ways in which it talks to the others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import torch
from lightning.pytorch import Trainer
from torch import distributed

from reanalogy.errors import RankFailure, UserError, explained

T = TypeVar("T")


@dataclass(frozen=True)
class Ranks:
    """All ranks must call each method together."""

    rank: int
    size: int
    device: torch.device
    devices: int  # on each node

    @classmethod
    def of(cls, trainer: Trainer) -> Self:
        device = trainer.strategy.root_device
        return cls(trainer.global_rank, trainer.world_size, device, trainer.num_devices)

    @property
    def is_rank_zero(self) -> bool:
        return self.rank == 0

    def on_rank_zero(self, work: Callable[[], T]) -> T:
        """Do the work on rank 0 alone. All ranks get its result, or its `UserError`."""
        result: list[Any] = [self.on_all_ranks(work if self.is_rank_zero else lambda: None)]
        if self.size > 1:
            distributed.broadcast_object_list(result)
        return result[0]

    def on_all_ranks(self, work: Callable[[], T]) -> T:
        """Do the work on every rank. A `UserError` on any is raised on all."""
        problems = []
        try:
            result = work()
        except (UserError, OSError) as error:
            problems.append(explained(error) if isinstance(error, OSError) else error)
        for problem in self.all_gather(problems):
            raise problem
        return result

    def all_gather(self, items: list[T]) -> list[T]:
        """Return every rank's items, on every rank. The lists may differ in length."""
        if self.size == 1:
            return items
        shares: list[Any] = [None] * self.size
        distributed.all_gather_object(shares, items)
        return [item for share in shares for item in share]


@contextmanager
def explaining_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        signs = ("out of memory", "can't allocate memory", "ALLOC_FAILED")
        if isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs):
            raise RankFailure(f"Out of memory. {advice}") from error
        raise
