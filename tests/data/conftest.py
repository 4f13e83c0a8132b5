import pytest

from reanalogy.data import blocks


@pytest.fixture
def small_blocks(monkeypatch):
    """Large steps in miniature: shards of 1,024 tokens, blocks of 8 steps, shares of 4 rules."""
    for name, value in {"SHARD_TOKENS": 1024, "BLOCK_STEPS": 8, "_SHARING_TOKENS": 2048}.items():
        monkeypatch.setattr(blocks, name, value)
    monkeypatch.setattr(blocks, "_RULES_IN_A_SHARE", 4)
