"""The release's weights give the same facts and rules for the same episodes."""

import subprocess
from pathlib import Path

import pytest

from reanalogy.models.backbones import read_backbone
from reanalogy.models.learner import ByteLearner
from reanalogy.scoring import Grid, make_episodes, sweep

METHODS = ("direct", "iil", "iil_model", "iil_verified")
PATTERNS = [r"[A-Z]{2}-\d+", r"#[0-9a-f]{6}", r"\d{1,3}(px|em|%)", r"(?!0)\d{1,3}\.[a-z]+"]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """From git, since the package has newer weights."""
    folder = tmp_path_factory.mktemp("weights")
    for name in ("config.json", "model.safetensors"):
        command = ["git", "show", f"5b12bf2:models/weights/{name}"]
        shown = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True)
        if shown.returncode:
            pytest.skip("needs the project's git history")
        (folder / name).write_bytes(shown.stdout)
    return read_backbone(folder).eval()


@pytest.fixture(scope="module")
def samples(released):
    """By rule, fact count and top-k, whatever order the sweep works in."""
    learner = ByteLearner("shipped", released, "python")
    episodes = make_episodes(PATTERNS, "python", n_rules=None, seed=0)
    samples = sweep(learner, episodes, Grid(METHODS, (1, 6), (2, 5, 12)), batch_size=5)
    return sorted(samples, key=lambda sample: (sample.rule, sample.n_facts, sample.top_k))


@pytest.mark.parametrize("method", METHODS)
def test_outputs(samples, method, golden):
    found = [[s.fact, s.inferred_rule, s.verdict] for s in samples if s.method == method]
    assert found == golden[f"shipped: {method}"]


@pytest.mark.parametrize("method", METHODS)
def test_bits_per_byte(samples, method, golden):
    found = [s.scores["bits_per_byte"] for s in samples if (s.method, s.top_k) == (method, 1)]
    assert found == pytest.approx(golden["shipped: bits_per_byte"], abs=1e-3)
