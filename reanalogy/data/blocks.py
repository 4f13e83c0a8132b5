"""Batching by length: rows are drawn for a block of steps at once, and sorted into shards.

A shard is a set of rows of nearly one length. A small step is one shard. A large step is several,
each from a block of its own, so it mixes lengths and its shards can be drawn in different places.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from reanalogy.utils.seeds import stable_seed

SHARD_TOKENS = 16384  # the least in each of several shards; a pass with fewer underuses a GPU
BLOCK_STEPS = 48  # with 24, a large step would have 9% padding and not 5%
LANES = 8  # steps take turns among this many series of blocks, which workers draw side by side

_SHARING_TOKENS = 8192  # from this size of step, each series of blocks has its own rules
_RULES_IN_A_SHARE = 256  # at least, so that all shares give rows of about one mean length
_WIDTHS_PER_OCTAVE = 16


class Row(NamedTuple):
    tokens: bytes
    rule: str


class Shard(NamedTuple):
    rows: list[Row]
    width: int


class BlockKey(NamedTuple):
    lane: int
    number: int  # within the lane
    shard: int  # which of its steps' shards the block holds


@dataclass(frozen=True)
class BlockPlan:
    """Which block holds each shard of each step, and how a block is drawn."""

    patterns: Sequence[str]
    batch_tokens: int
    seed: int

    @property
    def shards(self) -> int:
        """The number of shards in a step."""
        return max(self.batch_tokens // SHARD_TOKENS, 1)

    @property
    def shares(self) -> int:
        """The number of shares that the rules are split into. A block draws from one of them."""
        series = LANES * self.shards if self._is_large else 1
        most = max(len(self.patterns) // _RULES_IN_A_SHARE, 1)
        return max(n for n in range(1, min(series, most) + 1) if series % n == 0)

    def locate(self, step: int, shard: int) -> tuple[BlockKey, int]:
        """Return the block that holds a step's shard, and its negative index in that block."""
        turn, lane = divmod(step, LANES)
        number, position = divmod(turn + self._head_start(lane), BLOCK_STEPS)
        return BlockKey(lane, number, shard), position - BLOCK_STEPS

    def draw(self, key: BlockKey, draw_row: Callable[[Sequence[str], Random], Row]) -> list[Shard]:
        """Draw a shard for each step of a block. `draw_row` makes a row of one of the patterns."""
        rng = Random(stable_seed(self.seed, *(key if self._is_large else key[:2])))
        steps = BLOCK_STEPS
        if self._is_large and key.number == 0:  # drawing the skipped steps would delay the start
            steps -= self._head_start(key.lane)
        share = (key.lane * self.shards + key.shard) % self.shares
        patterns = self.patterns[share :: self.shares]
        shard_tokens = self.batch_tokens // self.shards
        rows, positions = [], 0
        while positions < steps * shard_tokens:
            rows.append(draw_row(patterns, rng))
            positions += _width(rows[-1]) - 1
        shards = _sorted_into_shards(rows, shard_tokens)
        if self._is_large and len(shards[-1].rows) == 1:  # torch would compile anew for one row
            shards.pop()
        return rng.sample(shards, steps)  # a few are to spare

    @property
    def _is_large(self) -> bool:
        return self.batch_tokens >= _SHARING_TOKENS

    def _head_start(self, lane: int) -> int:
        """Return how many steps a lane skips at first, so that lanes don't all run out at once."""
        place = LANES - 1 - lane if self._is_large else lane
        return place * BLOCK_STEPS // LANES


def _sorted_into_shards(rows: list[Row], shard_tokens: int) -> list[Shard]:
    rows = sorted(rows, key=lambda row: -len(row.tokens))
    shards, start = [], 0
    while start < len(rows):
        width = _width(rows[start])
        end = start + shard_tokens // (width - 1)
        shards.append(Shard(rows[start:end], width))
        start = end
    return shards


def _width(row: Row) -> int:
    """Return the row's length, rounded up so that the model sees few shapes."""
    inputs = len(row.tokens) - 1
    grain = 1 << max(inputs.bit_length() - _WIDTHS_PER_OCTAVE.bit_length(), 0)
    return math.ceil(inputs / grain) * grain + 1
