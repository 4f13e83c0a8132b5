"""`reanalogy infer` in a fresh process, and its worker processes."""

import json
import multiprocessing
import os
import re
import subprocess
import sys
import time

import pytest

from reanalogy.cli.main import main
from reanalogy.errors import UserError
from reanalogy.utils.workers import parallel_map


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)


def test_it_runs_without_torch_or_pandas():
    code = """if True:
        import sys, reanalogy.cli.main
        reanalogy.cli.main.main(["infer", "a1", "b2"])
        slow = {"torch", "transformers", "lightning", "pandas"}
        sys.exit(" ".join(slow & set(sys.modules)) or 0)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_long_batch_is_answered_alike_on_one_core_and_on_two(tmp_path, monkeypatch, capsys):
    sets = [[f"ü{n}-{k}" for k in (1, 22, 333)] for n in range(48)]
    (tmp_path / "sets.jsonl").write_text("\n".join(json.dumps({"facts": f}) for f in sets))
    answers = []
    for cores in ({0}, {0, 1}):
        monkeypatch.setattr("os.sched_getaffinity", lambda _, cores=cores: cores, raising=False)
        main(["infer", "--batch", str(tmp_path / "sets.jsonl")])
        answers.append(capsys.readouterr().out)
    assert answers[0] == answers[1]
    for facts, line in zip(sets, answers[1].splitlines(), strict=True):
        assert re.fullmatch(json.loads(line)["rules"][0]["pattern"], facts[0])


def test_a_worker_that_dies_is_an_error_and_not_a_hang(two_cores):
    with pytest.raises(UserError, match="was killed"):
        list(parallel_map(os._exit, [1] * 4))


def test_an_error_stops_the_remaining_work(two_cores):
    before = set(multiprocessing.active_children())
    with pytest.raises(ValueError, match="non-negative"):
        list(parallel_map(time.sleep, [-1, 600, 600, 600]))
    assert set(multiprocessing.active_children()) <= before
