"""Batching by length: a block of steps is drawn at once, so that each step's rows are alike.

A large step is made of shards. The first is sorted freely, which fixes each step's shape. Any
other is drawn to fit those shapes, so a process needs the first shard and its own, and no more.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from reanalogy.seeds import stable_seed

_SURPLUS = 1.1  # rows drawn for each one needed; with fewer, short rows stand in for long ones


class Row(NamedTuple):
    tokens: bytes
    rule: str


class Block:
    """`steps` batches in each shard, of at most `shard_tokens` positions. `key` seeds them."""

    def __init__(
        self,
        draw: Callable[[Random], Row],
        key: tuple[int, ...],
        steps: int,
        shard_tokens: int,
        widths_per_octave: int,
    ) -> None:
        self.key = key
        self._draw = draw
        self._widths_per_octave = widths_per_octave
        self._shards = {0: self._sorted(Random(stable_seed(*key)), steps, shard_tokens)}
        self.widths = [self._width(rows[0]) for rows in self._shards[0]]

    def rows(self, step: int, shard: int) -> list[Row]:
        """Within a step, all shards have as many."""
        if shard not in self._shards:
            self._shards[shard] = self._fitted(Random(stable_seed(*self.key, shard)))
        return self._shards[shard][step]

    def _sorted(self, rng: Random, steps: int, shard_tokens: int) -> list[list[Row]]:
        rows, positions = [], 0
        while positions < steps * shard_tokens:
            rows.append(self._draw(rng))
            positions += self._width(rows[-1]) - 1
        rows.sort(key=lambda row: -len(row.tokens))
        batches, start = [], 0
        while start < len(rows):
            end = start + shard_tokens // (self._width(rows[start]) - 1)
            batches.append(rows[start:end])
            start = end
        return rng.sample(batches, steps)  # there are a few to spare

    def _fitted(self, rng: Random) -> list[list[Row]]:
        """Batches in the first shard's shapes. The widest choose first, from the longest rows."""
        widths = sorted(set(self.widths))
        buckets: list[list[Row]] = [[] for _ in range(len(widths) + 1)]  # the last is too wide

        def draw(count: float) -> None:
            for _ in range(math.ceil(count)):
                row = self._draw(rng)
                buckets[bisect_left(widths, len(row.tokens))].append(row)

        sizes = list(map(len, self._shards[0]))
        draw(_SURPLUS * sum(sizes))
        batches: list[list[Row]] = [[] for _ in sizes]
        for step in sorted(range(len(sizes)), key=lambda step: -self.widths[step]):
            fitting = buckets[widths.index(self.widths[step]) :: -1]
            for _ in range(sizes[step]):
                while not any(fitting):
                    draw(1)
                batches[step].append(next(filter(None, fitting)).pop())
        return batches

    def _width(self, row: Row) -> int:
        """Its length, rounded up so that the model sees few shapes."""
        inputs = len(row.tokens) - 1
        grain = 1 << max(inputs.bit_length() - self._widths_per_octave.bit_length(), 0)
        return math.ceil(inputs / grain) * grain + 1
