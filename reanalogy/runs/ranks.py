"""A process's place in a job, and how it talks to the others. A lone one needs no torch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from reanalogy.errors import RankFailure, UserError, explained

T = TypeVar("T")


@dataclass(frozen=True)
class Ranks:
    """All ranks must call each method together."""

    rank: int = 0
    size: int = 1
    device: Any = None  # a `torch.device`
    devices: int = 1  # on each node

    @classmethod
    def of(cls, trainer: Any) -> Self:
        device = trainer.strategy.root_device
        return cls(trainer.global_rank, trainer.world_size, device, trainer.num_devices)

    @property
    def is_rank_zero(self) -> bool:
        return self.rank == 0

    def on_rank_zero(self, work: Callable[[], T]) -> T:
        """Do the work on rank 0 alone. All ranks get its result, or its `UserError`."""
        results = self.on_all_ranks(lambda: [work()] if self.is_rank_zero else [])
        return self.all_gather(results)[0]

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
        from torch import distributed

        shares: list[Any] = [None] * self.size
        distributed.all_gather_object(shares, items)
        return [item for share in shares for item in share]


@contextmanager
def explaining_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        signs = ("out of memory", "can't allocate memory", "ALLOC_FAILED")
        if any(sign in str(error) for sign in signs):
            raise RankFailure(f"Out of memory. {advice}") from error
        raise
