"""The decoding loop, top-k sampling of facts and rules, and the scoring of given continuations.

Each continuation has its own random numbers, so it comes out the same in any batch.
"""

from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor, nn

from reanalogy.data.vocabulary import BEGIN, END, PAD, RULE, SIZE, encode_prompt
from reanalogy.models.devices import inference
from reanalogy.models.forward import device_of
from reanalogy.models.generation.caches import padded, prefill
from reanalogy.models.generation.cores import ThreadBudget
from reanalogy.rules import MAX_LENGTH
from reanalogy.scoring.protocol import Prompt, Reply, Request

UNWRITABLE = [PAD, BEGIN, RULE]  # we place the rule marker; the model never chooses it

_SLOTS = {"fact": ["fact"], "rule": ["rule"], "rule_then_fact": ["rule", "fact"]}
_MIN_TEMPERATURE = 1e-6  # stands in for a temperature of 0
_MOST_STEPS = 2 * (MAX_LENGTH + 1)
_STEPS_BETWEEN_WAITS = 8  # asking a GPU which rows have ended makes the host wait for it

_threads = ThreadBudget()

# From logits (rows, vocabulary) to the next token of each row that continues, and the row that each
# continues from: indices on the CPU, or None if the rows stay as they are.
Strategy = Callable[[Tensor], tuple[Tensor, Tensor | None]]


def decode(backbone: nn.Module, prompts: Sequence[bytes], strategy: Strategy) -> None:
    """Continue each prompt, a token at a time, until `strategy` leaves no rows."""
    with inference(device_of(backbone)), _threads.applied() as adjust_threads:
        cache = prefill(backbone, [prompt[:-1] for prompt in prompts])
        tokens = torch.tensor([prompt[-1] for prompt in prompts], device=device_of(backbone))
        sources = None
        while len(tokens):
            adjust_threads()
            if sources is not None:
                cache.select(sources)
            tokens, sources = strategy(cache.extend(tokens[:, None])[:, 0].float())


def continue_prompts(backbone: nn.Module, prompts: Sequence[Prompt]) -> list[list[Reply]]:
    """Return a sampled reply to each request of each prompt."""
    requests = [request for prompt in prompts for request in prompt.requests]
    starts = []
    for prompt in prompts:
        facts = encode_prompt(prompt.facts, prompt.counterexamples)
        starts += [facts if r.goal == "fact" else facts + bytes([RULE]) for r in prompt.requests]
    replies = map(_reply, requests, sample_slots(backbone, starts, requests))
    return [[next(replies) for _ in prompt.requests] for prompt in prompts]


def sample_slots(
    backbone: nn.Module, starts: Sequence[bytes], requests: Sequence[Request]
) -> list[list[bytes]]:
    """Return the facts and rules sampled for each request. Each ends in END, unless too long."""
    if not requests:
        return []
    sampling = TopKSampling(requests, device_of(backbone))
    decode(backbone, starts, sampling)
    return list(map(_slots, requests, sampling.written.cpu().numpy()))


def slot_text(slot: bytes) -> str | None:
    """Return a sampled fact or rule as text, or None if it was too long or isn't UTF-8."""
    try:
        return slot[:-1].decode() if slot[-1] == END else None
    except UnicodeDecodeError:
        return None


def log_likelihoods(
    backbone: nn.Module,
    prompts: Sequence[bytes],
    continuations: Sequence[bytes],
    *,
    banned: Sequence[int] = (),
) -> list[float]:
    """Return each continuation's log-probability after its prompt, with `banned` tokens masked."""
    rows = [prompt[-1:] + rest for prompt, rest in zip(prompts, continuations, strict=True)]
    tokens = padded(rows, device_of(backbone), left=False)
    with inference(device_of(backbone)):
        logits = prefill(backbone, [prompt[:-1] for prompt in prompts]).extend(tokens[:, :-1])
    logits = logits.float() + _ban(banned, device_of(backbone))
    each = logits.log_softmax(2).gather(2, tokens[:, 1:, None])[..., 0]
    return each.masked_fill(tokens[:, 1:] == PAD, 0).sum(1).tolist()


class TopKSampling:
    """A `Strategy` that keeps all its state on the device, and collects tokens in `written`."""

    def __init__(self, requests: Sequence[Request], device: torch.device) -> None:
        self.written = torch.zeros(len(requests), _MOST_STEPS, dtype=torch.uint8, device=device)
        top_k = torch.tensor([min(request.top_k, SIZE) for request in requests])
        self._beyond_top_k = (torch.arange(int(top_k.max())) >= top_k[:, None]).to(device)
        temperature = [max(request.temperature, _MIN_TEMPERATURE) for request in requests]
        self._temperature = torch.tensor(temperature, device=device)[:, None]
        self._uniforms = torch.tensor(list(map(_uniforms, requests)), device=device)
        self._ban = _ban(UNWRITABLE, device)
        self._step = 0
        self._wait_every = 1 if device.type == "cpu" else _STEPS_BETWEEN_WAITS
        # These three have an entry for each row that is still in the batch.
        self._requests = torch.arange(len(requests), device=device)
        self._slots_left = torch.tensor([len(_SLOTS[r.goal]) for r in requests], device=device)
        self._slot_length = torch.zeros_like(self._slots_left)

    def __call__(self, logits: Tensor) -> tuple[Tensor, Tensor | None]:
        tokens = self._sample(logits)
        self.written[self._requests, self._step] = tokens.byte()
        self._step += 1
        ended = tokens == END
        self._slot_length = (self._slot_length + 1).masked_fill(ended, 0)
        self._slots_left = (self._slots_left - ended.long()) * (self._slot_length <= MAX_LENGTH)
        if self._step == _MOST_STEPS:
            return tokens[:0], None
        if self._step % self._wait_every == 0:
            unfinished = (self._slots_left > 0).cpu().nonzero()[:, 0]
            # Dropping rows copies the cache, so wait until a few have ended.
            if len(unfinished) <= 0.9 * len(tokens):
                rows = unfinished.to(tokens.device)
                self._requests, self._slots_left = self._requests[rows], self._slots_left[rows]
                self._slot_length = self._slot_length[rows]
                return tokens[rows], unfinished
        return tokens, None

    def _sample(self, logits: Tensor) -> Tensor:
        best, tokens = (logits + self._ban).topk(self._beyond_top_k.shape[1])
        best = best / self._temperature[self._requests]
        odds = best.masked_fill(self._beyond_top_k[self._requests], -torch.inf).softmax(1)
        cumulative, uniforms = odds.cumsum(1), self._uniforms[self._requests, self._step, None]
        chosen = (cumulative < uniforms * cumulative[:, -1:]).sum(1, keepdim=True)
        return tokens.gather(1, chosen)[:, 0]


def _uniforms(request: Request) -> list[float]:
    """Return a uniform number for each step. Before a rule, the first is the marker's."""
    random = Random(request.seed).random
    if request.goal != "fact":
        random()
    return [random() for _ in range(_MOST_STEPS)]


def _ban(tokens: Sequence[int], device: torch.device) -> Tensor:
    bias = torch.zeros(SIZE)
    bias[list(tokens)] = -torch.inf
    return bias.to(device)


def _slots(request: Request, written: Sequence[int]) -> list[bytes]:
    slots = []
    for text in bytes(written).split(bytes([END]))[: len(_SLOTS[request.goal])]:
        slots.append((text + bytes([END]))[: MAX_LENGTH + 1])
        if len(text) > MAX_LENGTH:
            break
    return slots


def _reply(request: Request, slots: list[bytes]) -> Reply:
    return Reply(**dict(zip(_SLOTS[request.goal], map(slot_text, slots), strict=False)))
