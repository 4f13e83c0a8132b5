"""The NumPy runtime against the model in transformers."""

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits
from transformers import Lfm2Config, Lfm2ForCausalLM

from reanalogy.induction.prefixes import PrefixMatcher
from reanalogy.models.backbones import read_backbone
from reanalogy.models.generation.beam_search import BeamSearch
from reanalogy.models.generation.beams import BeamLimits
from reanalogy.models.numpy_runtime.cache import NumpyCache
from reanalogy.models.numpy_runtime.lfm2 import NumpyLfm2
from reanalogy.models.shipped import FOLDER, NumpyBeamSearch, shipped_proposer

PROMPTS = [["7", "301"], ["id=a8Z", "id=__q", "id=0"], ["Zoë", "José"], ["7", "301"]]


@pytest.fixture(params=["shipped", "other sizes"])
def folder(request, tmp_path):
    if request.param == "shipped":
        return FOLDER
    torch.manual_seed(0)
    config = Lfm2Config(
        vocab_size=256,
        hidden_size=48,
        intermediate_size=40,
        num_hidden_layers=3,
        layer_types=["full_attention", "conv", "full_attention"],
        num_attention_heads=6,
        num_key_value_heads=6,
        conv_L_cache=3,
        rope_parameters={"rope_theta": 100.0, "rope_type": "default"},
        tie_word_embeddings=False,
    )
    model = Lfm2ForCausalLM(config)
    for weight in model.parameters():  # the norms too, which start at one
        torch.nn.init.normal_(weight, std=0.3)
    model.save_pretrained(tmp_path)
    return tmp_path


def test_logits_are_those_of_a_plain_forward_pass(folder):
    model, reference = NumpyLfm2(folder), Lfm2ForCausalLM.from_pretrained(folder)

    def extend(cache, texts, added):
        logits = model.extend(cache, np.array([list(more) for more in added]))
        for text, more, found in zip(texts, added, logits, strict=True):
            expected = reference(torch.tensor([list(text + more)])).logits[0, len(text) :]
            np.testing.assert_allclose(found, expected.detach().numpy(), atol=1e-3)
        return [text + more for text, more in zip(texts, added, strict=True)]

    texts = [b"\xfd", b"\xfdx\xfe", b"\xfd2024-01-05\xfe1999-12-31\xfe"]
    prefixes = [NumpyCache() for _ in texts]
    for prefix, text in zip(prefixes, texts, strict=True):
        extend(prefix, [b""], [text])
    cache = NumpyCache(prefixes)
    for rows, added in [
        ([0, 0, 1, 2, 2], [b"a", b"b", b"c", b"1", b"2"]),
        ([1, 0, 4, 3, 4], [b"uvw", b"xyz", b"987", b"654", b"321"]),
        ([4, 3], [b"-", b"."]),
    ]:
        cache.select(rows)
        texts = extend(cache, [texts[row] for row in rows], added)


@pytest.mark.parametrize("prune", [True, False])
def test_proposals_are_those_of_torch(prune):
    partials = [PrefixMatcher(tuple(facts)).empty_rule() if prune else None for facts in PROMPTS]
    expected = BeamSearch(read_backbone(FOLDER).eval()).propose(PROMPTS, partials)
    assert any(expected)
    found = NumpyBeamSearch(NumpyLfm2(FOLDER), BeamLimits()).propose(PROMPTS, partials)
    assert found == [pytest.approx(rules, abs=1e-3) for rules in expected]


def test_a_floor_drops_just_the_rules_below_it():
    def proposed(limits):
        return NumpyBeamSearch(NumpyLfm2(FOLDER), limits).propose(PROMPTS[:1], [None])[0]

    every = proposed(BeamLimits())
    best, second = sorted(every, key=every.get, reverse=True)[:2]
    assert list(proposed(BeamLimits(floor=(every[best] + every[second]) / 2))) == [best]


def test_an_empty_batch():
    assert shipped_proposer().propose([], []) == []


@pytest.mark.skipif(
    not any("numpy" in pool["filepath"] for pool in threadpool_info()),
    reason="needs a NumPy that brings its own BLAS",
)
def test_it_runs_on_one_thread_and_gives_the_others_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    class Watched(NumpyCache):
        def advance(self, count):
            self.threads = threads()
            return super().advance(count)

    with threadpool_limits(2, "blas"):
        NumpyLfm2(FOLDER).extend(cache := Watched(), np.array([[1]]))
        assert (cache.threads, threads()) == ({1}, {2})
