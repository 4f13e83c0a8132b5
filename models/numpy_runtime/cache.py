"""The key-value cache of the NumPy runtime, in which a prompt's beams share its keys and values."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]


class NumpyCache:
    """Rows that each continue a prefix. A prefix's rows are adjacent, and attend to one copy of it.

    Each of `prefixes` is a one-row cache with no prefix of its own, and is never changed.
    """

    def __init__(self, prefixes: Sequence["NumpyCache"] = ()) -> None:
        self._prefixes = prefixes
        self._prefix_of_row = np.arange(len(prefixes) or 1)
        self._prefix_lengths = np.array([prefix._appended for prefix in prefixes] or [0])
        self._appended: int = 0
        # By layer. Keys and values are (heads, rows, tokens, size), for the appended tokens only.
        self._keys: dict[int, Floats] = {}
        self._values: dict[int, Floats] = {}
        self._conv_inputs: dict[int, Floats] = {
            layer: np.concatenate([prefix._conv_inputs[layer] for prefix in prefixes])
            for layer in (prefixes[0]._conv_inputs if prefixes else ())
        }

    def select(self, rows: Sequence[int]) -> None:
        """Keep these rows, which may repeat. They must stay in the order of their prefixes."""
        kept = np.array(rows)
        self._prefix_of_row = self._prefix_of_row[kept]
        for states, axis in ((self._keys, 1), (self._values, 1), (self._conv_inputs, 0)):
            states.update({layer: state.take(kept, axis) for layer, state in states.items()})

    def advance(self, count: int) -> Indices:
        """Start `count` more tokens in each row, and return their positions (rows, count)."""
        steps = np.arange(self._appended, self._appended + count)
        self._appended += count
        return self._prefix_lengths[self._prefix_of_row, None] + steps

    def with_history(self, layer: int, inputs: Floats, count: int) -> Floats:
        """Return `inputs` (rows, tokens, width) with the `count` earlier positions in front."""
        if layer not in self._conv_inputs:
            self._conv_inputs[layer] = np.zeros((len(inputs), count, inputs.shape[2]), np.float32)
        joined = np.concatenate([self._conv_inputs[layer], inputs], axis=1)
        self._conv_inputs[layer] = joined[:, inputs.shape[1] :]
        return joined

    def attend(self, layer: int, query: Floats, key: Floats, value: Floats) -> Floats:
        """Apply causal attention to (heads, rows, tokens, size). The query is already scaled."""
        if layer in self._keys:
            key = np.concatenate([self._keys[layer], key], axis=2)
            value = np.concatenate([self._values[layer], value], axis=2)
        self._keys[layer], self._values[layer] = key, value
        own, count = self._appended, query.shape[2]
        longest = own + self._prefix_lengths[self._prefix_of_row].max()
        scores = np.full((*query.shape[:3], longest), -np.inf, np.float32)
        scores[..., :own] = query @ key.swapaxes(2, 3)
        if count > 1:
            np.copyto(scores[..., :own], -np.inf, where=~np.tri(count, own, own - count, bool))
        edges = np.searchsorted(self._prefix_of_row, range(len(self._prefixes) + 1))
        runs = [  # each prefix that still has rows, with its rows and columns in the scores
            (prefix, slice(start, stop), slice(own, own + prefix._appended))
            for prefix, (start, stop) in zip(self._prefixes, pairwise(edges), strict=True)
            if start < stop
        ]
        for prefix, rows, columns in runs:
            keys = prefix._keys[layer].swapaxes(2, 3)
            scores[:, rows, :, columns] = _matmul_shared(query[:, rows], keys)
        scores -= scores.max(3, keepdims=True)
        weights = np.exp(scores, out=scores)
        mixed = weights[..., :own] @ value
        for prefix, rows, columns in runs:
            mixed[:, rows] += _matmul_shared(weights[:, rows, :, columns], prefix._values[layer])
        return mixed / weights.sum(3, keepdims=True)


def _matmul_shared(rows: Floats, matrix: Floats) -> Floats:
    """Compute (heads, rows, tokens, m) @ (heads, 1, m, n) with one product for each head."""
    product = rows.reshape(len(rows), 1, -1, rows.shape[3]) @ matrix
    return product.reshape(*rows.shape[:3], -1)
