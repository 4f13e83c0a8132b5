"""The stream in worker processes."""

import multiprocessing
import os
import re
import subprocess
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path

import pytest
from torch.utils.data import DataLoader

from reanalogy.data import FactStream, Layout, StreamLoader, blocks
from reanalogy.errors import UserError


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Large steps in miniature: shards of 1,024 tokens, blocks of 8 steps, shares of 4 rules."""
    for name, value in {"SHARD_TOKENS": 1024, "BLOCK_STEPS": 8, "_SHARING_TOKENS": 2048}.items():
        monkeypatch.setattr(blocks, name, value)
    monkeypatch.setattr(blocks, "_RULES_IN_A_SHARE", 4)


def first(count, stream, workers):
    loader = StreamLoader(stream, workers)
    batches = [(batch.tokens.tolist(), *batch[1:]) for batch in islice(loader, count)]
    loader.close()
    assert not multiprocessing.active_children()
    return batches


@pytest.mark.parametrize(
    ("workers", "place"),
    [
        (3, {"batch_tokens": 1024}),
        (5, {"batch_tokens": 4096, "first_step": 61}),
        (2, {"batch_tokens": 4096, "accumulation": 3}),
        (11, {"batch_tokens": 4096, "world_size": 8, "rank": 5}),
        (3, {"batch_tokens": 5120, "world_size": 3, "rank": 1, "accumulation": 2}),
    ],
    ids=str,
)
def test_workers_leave_the_batches_alone(patterns, workers, place):
    stream = FactStream(patterns, **place)
    assert first(150, stream, workers) == first(150, stream, 0)


@pytest.fixture
def drawers(monkeypatch):
    """The processes that drew each rule, over the first 80 steps of a stream."""
    row = FactStream._row

    def signed(*given):
        drawn = row(*given)
        return drawn._replace(rule=(drawn.rule, os.getpid()))

    def drawers(stream, workers):
        found = defaultdict(set)
        for _, rules, *_ in first(80, stream, workers):
            for rule, process in rules:
                found[rule].add(process)
        return found

    monkeypatch.setattr(FactStream, "_row", signed)
    return drawers


@pytest.mark.parametrize("workers", [5, 16])
@pytest.mark.parametrize("n_rules", [64, 300], ids=["16 shares", "32 shares"])
def test_every_worker_works_and_each_rule_has_one(patterns, drawers, workers, n_rules):
    patterns = patterns[:n_rules]
    found = drawers(FactStream(patterns, batch_tokens=4096), workers)
    assert found.keys() == set(patterns)
    assert {len(processes) for processes in found.values()} == {1}
    assert len(set().union(*found.values())) == workers


def test_more_workers_than_lanes_all_work(patterns, drawers):
    assert len(set().union(*drawers(FactStream(patterns, batch_tokens=1024), 11).values())) == 11


def test_a_script_that_never_closes_its_loader_ends():
    script = """if True:
        from reanalogy.data import FactStream, StreamLoader
        batches = iter(StreamLoader(FactStream(["[a-z]+"]), workers=2))
        print(next(batches).rules[0])"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"[a-z]+\n", b"")


def test_a_workers_error_comes_without_its_traceback():
    loader = StreamLoader(FactStream(["a"], Layout()), workers=1)
    with pytest.raises(UserError, match=r"^The training rules give too few"):
        next(iter(loader))
    loader.close()


@pytest.mark.parametrize("tokens", [1024, 3200], ids=["one shard", "three"])
def test_a_dataloaders_workers_leave_the_batches_alone(patterns, tokens):
    stream = FactStream(patterns, batch_tokens=tokens)
    batches = islice(DataLoader(stream, batch_size=None, num_workers=2), 4)
    assert [b.tokens.tolist() for b in batches] == [b.tokens.tolist() for b in islice(stream, 4)]


def test_the_example_in_the_docs(capsys):
    page = (Path(__file__).parents[2] / "docs/stream.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "1.0" in capsys.readouterr().out
