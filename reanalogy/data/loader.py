"""Worker processes for the stream. They divide its blocks, so any number of them is useful."""

import multiprocessing
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from multiprocessing.util import Finalize

from torch.utils.data import DataLoader, IterableDataset

from reanalogy.data.blocks import LANES, BlockKey, Shard
from reanalogy.data.stream import Batch, FactStream
from reanalogy.errors import RankFailure, UserError
from reanalogy.utils.workers import ignore_signals


class StreamLoader:
    """The batches of `stream`, drawn by `workers` processes. With none, they are drawn in this one.

    Blocks that share rules go to the same worker, so no other has to compile those rules.
    """

    def __init__(self, stream: FactStream, workers: int, *, pin_memory: bool = False) -> None:
        self.stream = stream
        self.workers = workers
        self._pin_memory = pin_memory
        self._queues: list[Iterator[list[Shard] | UserError]] = []
        self._processes: set[BaseProcess] = set()
        # Without this, Python would wait for ever at exit for workers that ignore its signal.
        Finalize(self, _end_workers, (self._queues, self._processes), exitpriority=20)

    def __iter__(self) -> Iterator[Batch]:
        self.close()
        others = set(multiprocessing.active_children())
        self._queues += [self._start_worker(worker) for worker in range(self.workers)]
        self._processes |= set(multiprocessing.active_children()) - others
        batches = self.stream.batches(self._receive if self.workers else self.stream.draw)
        if self._pin_memory:
            return (batch._replace(tokens=batch.tokens.pin_memory()) for batch in batches)
        return batches

    def close(self) -> None:
        """Kill the workers, even a busy one."""
        _end_workers(self._queues, self._processes)

    def _start_worker(self, worker: int) -> Iterator[list[Shard] | UserError]:
        """Start a worker in its own `DataLoader`. In a shared one, workers must take turns."""
        loader = DataLoader(
            _Blocks(self.stream, worker, self.workers),
            batch_size=None,
            collate_fn=copy,  # the default would walk every row, looking for arrays
            num_workers=1,
            # A step may need a new block for each of its shards at once.
            prefetch_factor=max(2 * len(self.stream.own_shards) // self.workers, 1),
            worker_init_fn=ignore_signals,
        )
        return iter(loader)

    def _receive(self, key: BlockKey) -> list[Shard]:
        block = next(self._queues[_owner(self.stream, key, self.workers)])
        if isinstance(block, UserError):
            raise RankFailure(str(block))
        return block


@dataclass
class _Blocks(IterableDataset[list[Shard] | UserError]):
    """One worker's blocks, in the order in which they are needed."""

    stream: FactStream
    worker: int
    workers: int

    def __iter__(self) -> Iterator[list[Shard] | UserError]:
        try:
            for key in self.stream.block_keys():
                if _owner(self.stream, key, self.workers) == self.worker:
                    yield self.stream.draw(key)
        except UserError as error:
            yield error  # if it were raised, torch would put a traceback in its message


def _end_workers(queues: list[Iterator], processes: set[BaseProcess]) -> None:
    queues.clear()
    while processes:  # they ignore the SIGTERM with which torch ends them
        worker = processes.pop()
        worker.kill()
        worker.join()


def _owner(stream: FactStream, key: BlockKey, workers: int) -> int:
    """Return a block's worker. Each share of the rules has one, unless there are too few shares."""
    shards = stream.own_shards
    series, n_series = key.lane * len(shards) + shards.index(key.shard), LANES * len(shards)
    if workers <= (shares := min(stream.plan.shares, n_series)):
        return series % shares % workers
    return (key.number * n_series + series) % workers
