import math
from unittest.mock import patch

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from reanalogy.data.vocabulary import END, PAD, RULE, encode_prompt
from reanalogy.models.export import export
from reanalogy.models.forward import summed_loss
from reanalogy.models.generation.caches import padded
from reanalogy.models.generation.decoding import UNWRITABLE, TopKSampling, continue_prompts
from reanalogy.models.learner import ByteLearner
from reanalogy.scoring.protocol import Prompt, Reply, Request

FACTS = [("a1", "b22", "c333"), ("é",), ("a much longer fact", "and another one"), ("x", "y")]


@pytest.fixture
def talkative(backbone):
    """Writes only ASCII, and ends a slot now and then."""
    bias = torch.zeros(256)
    bias[0x80:] = -1e4
    bias[END] = 3.5
    backbone.lm_head.register_forward_hook(lambda module, inputs, logits: logits + bias)
    return backbone


def generated(backbone, prompt):
    """The plain reference: one prompt, greedy, through `transformers`."""
    tokens = backbone.generate(
        torch.tensor([list(prompt)]), do_sample=False, max_new_tokens=65, suppress_tokens=UNWRITABLE
    )[0, len(prompt) :].tolist()
    return bytes(tokens[:-1]).decode() if tokens[-1] == END else None


def test_batched_greedy_output_equals_generate(talkative):
    requests = (Request("fact", 1, 0), Request("rule_then_fact", 1, 0))
    answers = continue_prompts(talkative, [Prompt(facts, requests) for facts in FACTS])
    for facts, (direct, induced) in zip(FACTS, answers, strict=True):
        prompt = encode_prompt(facts)
        assert direct == Reply(fact=generated(talkative, prompt))
        rule = generated(talkative, prompt + bytes([RULE]))
        after_rule = prompt + bytes([RULE]) + (rule or "").encode() + bytes([END])
        assert induced == Reply(None if rule is None else generated(talkative, after_rule), rule)
    assert any(reply.fact or reply.rule for answer in answers for reply in answer)


def test_a_reply_depends_on_its_seed_and_not_on_its_batch(talkative):
    requests = [Request(goal, k, k) for goal in ("fact", "rule", "rule_then_fact") for k in (2, 18)]
    together = continue_prompts(talkative, [Prompt(facts, tuple(requests)) for facts in FACTS])
    for facts, answer in zip(FACTS, together, strict=True):
        assert answer == [
            continue_prompts(talkative, [Prompt(facts, (r,))])[0][0] for r in requests
        ]
        assert [reply.rule for reply in answer[2:4]] == [reply.rule for reply in answer[4:]]
    assert len({reply for answer in together for reply in answer}) > 8


def test_replies_are_the_same_when_ended_rows_are_dropped_late_as_on_a_gpu(talkative):
    requests = [Request(goal, 18, n) for goal in ("fact", "rule_then_fact") for n in range(8)]
    prompts = [Prompt(facts, tuple(requests)) for facts in FACTS]
    at_once, build = continue_prompts(talkative, prompts), TopKSampling.__init__

    def patient(self, *arguments):
        build(self, *arguments)
        self._wait_every = 8

    with patch.object(TopKSampling, "__init__", patient):
        assert continue_prompts(talkative, prompts) == at_once


def test_top_k_keeps_the_odds_among_the_best_and_never_writes_a_marker():
    logits = torch.zeros(4000, 256)
    logits[:, [RULE, 1, 2, 3]] = torch.tensor([50, 9 + math.log(3), 9, 8.9])
    sampling = TopKSampling([Request("fact", 2, seed) for seed in range(4000)], logits.device)
    tokens = sampling(logits)[0].tolist()
    assert set(tokens) == {1, 2}
    assert tokens.count(1) / 4000 == pytest.approx(0.75, abs=0.02)


def test_padding_changes_no_loss(backbone):
    rows = list(map(encode_prompt, FACTS))
    alone = sum(summed_loss(backbone, torch.tensor([list(row)])) for row in rows)
    together = summed_loss(backbone, padded(rows, backbone.device, left=False))
    assert together.item() == pytest.approx(alone.item(), rel=1e-5)


def test_bits_count_the_fact_and_its_end(backbone):
    backbone.lm_head.register_forward_hook(lambda module, inputs, logits: logits * 0)
    bits = ByteLearner("uniform", backbone, None).bits(FACTS[:2], ["abc", "é"])
    assert bits == pytest.approx([4 * math.log2(253), 3 * math.log2(253)])


def test_plain_transformers_loads_an_export(backbone, tmp_path):
    export(backbone, tmp_path)
    assert (tmp_path / "model.safetensors").exists()
    model, tokenizer = (
        kind.from_pretrained(tmp_path) for kind in (AutoModelForCausalLM, AutoTokenizer)
    )
    prompt = tokenizer("é 1\n<|end|>b<|end|><|rule|>", return_tensors="pt")
    assert bytes(prompt.input_ids[0].tolist()) == encode_prompt(["é 1\n", "b"]) + bytes([RULE])
    assert tokenizer.decode(prompt.input_ids[0], skip_special_tokens=True) == "é 1\nb"
    assert tokenizer.pad_token_id == PAD
    assert torch.equal(model.generate(**prompt), backbone.generate(**prompt))
