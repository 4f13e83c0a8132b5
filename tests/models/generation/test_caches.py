import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.models.lfm2 import modeling_lfm2

from reanalogy.data.vocabulary import BEGIN
from reanalogy.models.backbones import backbone_from, build_backbone, plain_config
from reanalogy.models.forward import summed_loss
from reanalogy.models.generation.caches import SharedPrefixCache, StockCache, prefill
from reanalogy.models.learner import ByteLearner
from reanalogy.scoring import Grid, make_episodes, sweep

START = bytes([BEGIN])
PREFIXES = [START + b"abcdefgh", START + b"ab", START + b"xy", b"", START + b"ab", START + b"abcde"]


def stock(backbone):
    """The same weights in layers that are all `transformers`' own."""
    config = type(backbone.config).from_dict(backbone.config.to_dict())
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    model.load_state_dict(backbone.state_dict())
    return model.eval()


@torch.no_grad()
def assert_agrees(cache, reference):
    """Through appends of one token and of several, and rows dropped, repeated and reordered."""
    texts = list(PREFIXES)
    for count, rows in [(1, [5, 0, 0, 2, 3, 1]), (3, [4, 1, 0]), (1, [2, 2]), (6, [0])]:
        tokens = torch.randint(128, (len(texts), count))
        texts = [text + bytes(new) for text, new in zip(texts, tokens.tolist(), strict=True)]
        alone = [reference(torch.tensor([list(text)])).logits[0, -count:] for text in texts]
        torch.testing.assert_close(cache.extend(tokens), torch.stack(alone), atol=1e-3, rtol=1e-3)
        cache.select(torch.tensor(rows))
        texts = [texts[row] for row in rows]


@pytest.mark.parametrize("kind", [SharedPrefixCache, StockCache])
def test_a_cache_gives_the_logits_of_each_text_alone(backbone, kind):
    assert_agrees(kind(backbone, PREFIXES), stock(backbone))


def test_a_backbone_from_elsewhere_gets_the_stock_cache(backbone):
    assert isinstance(prefill(backbone, PREFIXES), SharedPrefixCache)
    assert isinstance(prefill(stock(backbone), PREFIXES), StockCache)
    # Its config names our attention, but any convolutions in it are the stock ones.
    sibling = AutoModelForCausalLM.from_config(backbone.config).eval()
    assert_agrees(prefill(sibling, PREFIXES), sibling)


@pytest.mark.parametrize("architecture", ["llama", "mamba"])
def test_other_architectures(architecture):
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "vocab_size": 256}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = AutoConfig.for_model(architecture, **sizes, **heads, initializer_range=0.3)
    model = AutoModelForCausalLM.from_config(config).eval()
    with torch.no_grad():
        assert_agrees(prefill(model, PREFIXES), model)


def test_an_episode_is_read_once_for_its_samples_and_once_for_its_bits(backbone, patterns):
    episodes, shapes = make_episodes(patterns, "python", n_rules=5, seed=0), []

    def note(module, arguments, options):
        if options.get("position_ids") is None:
            shapes.append(options["input_ids"].shape)

    backbone.base_model.register_forward_pre_hook(note, with_kwargs=True)
    grid = Grid(("direct", "iil"), (2, 6), (2, 5, 12))
    sweep(ByteLearner("model", backbone, "python"), episodes, grid, batch_size=7)
    assert [rows for rows, _ in shapes] == [2, 2, 2, 2, 1, 1]


def test_training_matches_the_stock_layers(backbone):
    tokens, models = torch.randint(128, (3, 20)), [backbone.train(), stock(backbone).train()]
    for model in models:
        summed_loss(model, tokens).backward()
    ours, theirs = ([weight.grad for weight in model.parameters()] for model in models)
    torch.testing.assert_close(ours, theirs, atol=1e-2, rtol=1e-3)


@pytest.mark.parametrize("backbone", ["lfm2"], indirect=True)
def test_causal_conv1d_is_never_asked_for_a_kernel_that_it_refuses(backbone, monkeypatch):
    def refuse(*arguments, **options):
        raise RuntimeError("causal_conv1d only supports width between 2 and 4")

    for name in ("causal_conv1d_fn", "causal_conv1d_update"):
        monkeypatch.setattr(modeling_lfm2, name, refuse)
    tokens = torch.randint(128, (2, 9))
    with pytest.raises(RuntimeError, match="width"):
        summed_loss(stock(backbone), tokens)
    assert prefill(backbone, PREFIXES).extend(torch.ones(6, 1, dtype=int)).isfinite().all()
    assert summed_loss(backbone.train(), tokens) > 0


def test_a_config_with_an_infinity_survives_being_stored():
    further = {"num_heads": 4, "n_groups": 1, "state_size": 4, "chunk_size": 4}
    model = build_backbone("mamba2", 1, 8, 2, 16, 0, further)
    assert backbone_from(plain_config(model)).config.time_step_limit[1] == float("inf")
