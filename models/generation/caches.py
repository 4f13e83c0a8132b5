"""Key-value caches: a batch of prefixes that a backbone has read, each ready to be continued."""

import inspect
from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from reanalogy.data.vocabulary import PAD
from reanalogy.models.forward import device_of
from reanalogy.models.layers import active_history, reads_history


class Cache(Protocol):
    def extend(self, tokens: Tensor) -> Tensor:
        """Append `tokens` (rows, count), and return the logits after each."""

    def select(self, rows: Tensor) -> None:
        """Keep these rows, which may repeat. The indices are on the CPU."""


def prefill(backbone: nn.Module, prefixes: Sequence[bytes]) -> Cache:
    """Read the prefixes, and return the fastest cache that suits the backbone, a row for each."""
    if reads_history(backbone):
        return SharedPrefixCache(backbone, prefixes)
    if isinstance(backbone, PreTrainedModel):
        return StockCache(backbone, prefixes)
    return NoCache(backbone, prefixes)


def padded(sequences: Sequence[bytes], device: torch.device, *, left: bool) -> Tensor:
    """Return the sequences as tokens (rows, width)."""
    width, pad = max(1, *map(len, sequences)), bytes.rjust if left else bytes.ljust
    rows = bytearray().join(pad(sequence, width, bytes([PAD])) for sequence in sequences)
    return torch.frombuffer(rows, dtype=torch.uint8).view(-1, width).to(device, torch.long)


class SharedPrefixCache:
    """Reads and stores only the trunks: those prefixes that don't begin a longer one.

    A row attends to the start of its trunk, and to the tokens appended to it since. So all of an
    episode's fact counts, top-k values and beams share one copy of its keys and values.
    """

    def __init__(self, backbone: Any, prefixes: Sequence[bytes]) -> None:
        trunks: list[bytes] = []
        trunk_of = {}
        for prefix in sorted(set(prefixes), reverse=True):  # each follows those that it begins
            if not (trunks and trunks[-1].startswith(prefix)):
                trunks.append(prefix)
            trunk_of[prefix] = len(trunks) - 1
        self._backbone = backbone
        self._shared: dict[nn.Module, list[Tensor]] = {}  # by layer: keys and values, per trunk
        self._own: dict[nn.Module, list[Tensor]] = {}  # those, or convolution inputs, per row
        self._appended = 0
        self._place_rows(torch.tensor([(trunk_of[prefix], len(prefix)) for prefix in prefixes]))
        tokens = padded(trunks, backbone.device, left=False)
        self._trunk_states = self._run(backbone.base_model, input_ids=tokens)

    def prefix_logits(self, first_row: int) -> Tensor:
        """Return the logits along the trunks of `first_row` and later. Call it before `select`."""
        return self._backbone.get_output_embeddings()(self._trunk_states[self._trunk[first_row:]])

    def extend(self, tokens: Tensor) -> Tensor:
        start, self._appended = self._appended, self._appended + tokens.shape[1]
        steps = torch.arange(self._appended, device=tokens.device)
        self._own_mask = torch.where(steps > steps[start:, None], -torch.inf, 0.0)
        return self._run(
            self._backbone,
            input_ids=tokens,
            position_ids=self._length[:, None] + steps[start:],
            attention_mask=self._shared_mask,  # given one in 4D, transformers builds none
        )

    def select(self, rows: Tensor) -> None:
        device = self._backbone.device
        places = self._places[rows]
        trunks, places[:, 0] = places[:, 0].unique(return_inverse=True)
        if len(trunks) <= self._places[:, 0].max():
            self._shared = _selected(self._shared, trunks.to(device))
        self._own = _selected(self._own, rows.to(device))
        self._place_rows(places)

    def attend(self, layer: nn.Module, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if not self._appended:
            self._shared[layer] = [key.contiguous(), value.contiguous()]
            return functional.scaled_dot_product_attention(
                query, key, value, is_causal=True, scale=1.0
            )
        if layer in self._own:
            pairs = zip(self._own[layer], (key, value), strict=True)
            key, value = (torch.cat(pair, dim=2) for pair in pairs)
        self._own[layer] = [key, value]
        length = self._shared_mask.shape[3]
        shared_key, shared_value = (part[:, :, :length] for part in self._shared[layer])
        scores = [
            self._times_trunk(query, shared_key.mT) + self._shared_mask,
            query @ key.mT + self._own_mask,
        ]
        weights = torch.cat(scores, dim=3).softmax(3).to(value.dtype)
        from_trunk = self._times_trunk(weights[..., :length], shared_value)
        return from_trunk + weights[..., length:] @ value

    def preceded(self, layer: nn.Module, inputs: Tensor, count: int) -> Tensor:
        if self._appended:
            inputs = torch.cat([*self._own[layer], inputs], dim=1)
            self._own[layer] = [inputs[:, inputs.shape[1] - count :]]
        else:
            inputs = functional.pad(inputs, (0, 0, count, 0))
            last = self._length[:, None] + torch.arange(count, device=inputs.device)
            self._own[layer] = [inputs[self._trunk[:, None], last]]
        return inputs

    def _place_rows(self, places: Tensor) -> None:
        """Set each row's trunk and length. `places` is on the CPU, so nothing waits for a GPU."""
        self._places = places
        trunk, length = places.T
        ordered, order = trunk.sort(stable=True)
        first = torch.searchsorted(ordered, trunk.contiguous())
        slot = order.argsort() - first  # among the rows of its trunk
        self._slots = int(slot.max()) + 1
        device = self._backbone.device
        self._trunk, self._slot, self._length = torch.stack([trunk, slot, length]).to(device)
        hidden = torch.arange(int(length.max()), device=device) >= self._length[:, None, None, None]
        self._shared_mask = torch.where(hidden, -torch.inf, 0.0)

    def _times_trunk(self, rows: Tensor, matrices: Tensor) -> Tensor:
        """Return `rows @ matrices[trunk]`, all (batch, heads, m, n), with no copy per row."""
        grid = rows.new_zeros(*matrices.shape[:2], self._slots, *rows.shape[2:])
        grid[self._trunk, :, self._slot] = rows
        products = grid.flatten(2, 3) @ matrices
        return products.unflatten(2, grid.shape[2:4])[self._trunk, :, self._slot]

    def _run(self, model: nn.Module, **inputs: Tensor) -> Tensor:
        token = active_history.set(self)
        try:
            return model(**inputs, use_cache=False)[0]
        finally:
            active_history.reset(token)


def _selected(states: dict[nn.Module, list[Tensor]], rows: Tensor) -> dict[nn.Module, list[Tensor]]:
    """Return these rows, emptying `states` so that there are never two full copies."""
    return {
        layer: [part.index_select(0, rows) for part in states.pop(layer)] for layer in list(states)
    }


class StockCache:
    """The cache of `transformers`, for a backbone built elsewhere. Each row has its own copy."""

    def __init__(self, backbone: PreTrainedModel, prefixes: Sequence[bytes]) -> None:
        self._backbone = backbone
        # Its name depends on the version of transformers, and on the architecture.
        arguments = inspect.signature(backbone.forward).parameters
        self._name = next(n for n in ("cache", "past_key_values", "cache_params") if n in arguments)
        self._cache = None
        self._attends = any("Attention" in type(part).__name__ for part in backbone.modules())
        row_of = {prefix: row for row, prefix in enumerate(dict.fromkeys(prefixes))}
        tokens = padded(list(row_of), backbone.device, left=True)
        self._mask = tokens != PAD
        self._run(tokens)
        self.select(torch.tensor([row_of[prefix] for prefix in prefixes]))

    def extend(self, tokens: Tensor) -> Tensor:
        logits = []
        for column in tokens.split(1, dim=1):  # a recurrent cache takes one token at a time
            self._mask = functional.pad(self._mask, (0, 1), value=True)
            logits.append(self._run(column))
        return torch.cat(logits, dim=1)

    def select(self, rows: Tensor) -> None:
        assert self._cache is not None
        rows = rows.to(self._backbone.device)
        self._cache.reorder_cache(rows)
        self._mask = self._mask[rows]

    def _run(self, tokens: Tensor) -> Tensor:
        new = slice(-tokens.shape[1], None)
        output = self._backbone(
            input_ids=tokens,
            # A purely recurrent model multiplies its input by the mask.
            attention_mask=self._mask if self._attends else self._mask[:, new],
            position_ids=(self._mask.cumsum(1) - 1).clamp(min=0)[:, new],
            use_cache=True,
            logits_to_keep=1,
            **{self._name: self._cache},
        )
        self._cache = output[self._name]
        return output.logits


class NoCache:
    """Runs a custom backbone on each row's full text at every step, which is plain and slow."""

    def __init__(self, backbone: nn.Module, prefixes: Sequence[bytes]) -> None:
        self._backbone = backbone
        self._texts = list(prefixes)

    def extend(self, tokens: Tensor) -> Tensor:
        device = device_of(self._backbone)
        starts = torch.tensor(list(map(len, self._texts)), device=device)
        pairs = zip(self._texts, tokens.tolist(), strict=True)
        self._texts = [text + bytes(new) for text, new in pairs]
        logits = self._backbone(padded(self._texts, device, left=False))
        positions = starts[:, None] + torch.arange(tokens.shape[1], device=device)
        return logits.take_along_dim(positions[..., None], dim=1)

    def select(self, rows: Tensor) -> None:
        self._texts = [self._texts[row] for row in rows.tolist()]
