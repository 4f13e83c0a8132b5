import pytest
import torch

from reanalogy.data.vocabulary import encode_prompt, encode_rule
from reanalogy.models import continuations
from reanalogy.models.continuations import Continuation, weighted_losses

PROMPTS = [encode_prompt(facts) + b"\xff" for facts in (["ab", "cd"], ["ab"], ["12-345", "6"])]
ROWS = [prompt[:-1] + encode_rule(r"\w+") for prompt in PROMPTS]
WRITTEN = [
    Continuation(PROMPTS[0], b"a\xfe", 0.5),
    Continuation(PROMPTS[0], b"x" * 65, -0.2),
    Continuation(PROMPTS[2], b"[0-9]+(-[0-9]+)?\xfe", -0.3),
]


def loss_alone(backbone, prompt, rest):
    tokens = torch.tensor(list(prompt + rest))
    logits = backbone(tokens[None, :-1], use_cache=False).logits[0, len(prompt) - 1 :]
    return torch.nn.functional.cross_entropy(logits, tokens[len(prompt) :], reduction="sum")


@pytest.mark.parametrize("shared", [True, False])
def test_losses_and_gradients_are_those_of_each_sequence_alone(backbone, shared, monkeypatch):
    monkeypatch.setattr(continuations, "reads_history", lambda backbone: shared)
    expected = (
        sum(weight * loss_alone(backbone, prompt, rest) for prompt, rest, weight in WRITTEN),
        sum(loss_alone(backbone, row[:1], row[1:]) for row in ROWS),
    )
    weights = list(backbone.parameters())
    for ours, theirs in zip(weighted_losses(backbone, ROWS, WRITTEN), expected, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-3)
        gradients = (torch.autograd.grad(x, weights, retain_graph=True) for x in (ours, theirs))
        torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-2)
