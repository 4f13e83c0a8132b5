"""The frozen test set is what its hash says, or it isn't used."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from reanalogy import benchmark
from reanalogy.benchmark import episodes_sha256, rule_id
from reanalogy.cli.main import main
from reanalogy.corpus import Corpus

CONF = Path(__file__).parents[2] / "conf/benchmark"
GIVEN = ["evaluate", "benchmark=reanalogy_v1", "n_facts=2", "logger=none"]


@pytest.fixture
def toy(monkeypatch, tmp_path, episode_patterns, episodes):
    """Stands in for the real rules, and returns the override that pins its hash."""
    (tmp_path / "benchmark").mkdir()
    (tmp_path / "benchmark/reanalogy_v1.txt").write_text("\n".join(map(rule_id, episode_patterns)))
    corpus = Corpus("pypi", "python", (), (), (*episode_patterns, r"unlisted\d+"))
    monkeypatch.setattr(benchmark, "files", lambda package: tmp_path)
    monkeypatch.setattr(benchmark, "load_corpus", lambda name: corpus)
    yield f"benchmark.sha256='{episodes_sha256(episodes)}'"
    benchmark.load_benchmark.cache_clear()


@pytest.mark.parametrize("model", [["methods=template"], ["suite=reanalogy", "llm=oracle"]])
def test_the_hash_is_checked_and_stands_in_every_result(
    toy, tmp_path, refused, episodes, model, no_figures
):
    given = [*GIVEN, *model, f"run_dir={tmp_path}/out"]
    assert "couldn't be compared" in refused(main, given)
    main([*given, toy])
    for name in ("results.csv", "summary.csv"):
        with (tmp_path / "out" / name).open(newline="") as file:
            found = {
                (r["benchmark_sha256"], r.get("n_rules", r.get("n"))) for r in csv.DictReader(file)
            }
        assert found == {(episodes_sha256(episodes), "8")}
    assert episodes_sha256(episodes) in (tmp_path / "out/report.html").read_text("utf-8")


def test_the_hash_covers_the_episodes_and_not_just_their_rules(episodes):
    first = episodes[0]
    others = [replace(first, facts=first.facts[::-1]), replace(first, seed=1), first]
    assert len({episodes_sha256([episode]) for episode in others}) == 3


@pytest.mark.parametrize("change", ["seed=1", "split=val", "data=kb13", "data.sampler=authors"])
def test_its_episodes_cannot_be_changed(refused, change):
    assert f"frozen, so leave out {change.partition('=')[0]}." in refused(main, [*GIVEN, change])


@pytest.mark.slow
def test_the_real_one(monkeypatch):
    data = Path(__file__).parents[3] / "shared/data/corpora"
    if not data.exists():
        pytest.skip("the published corpora aren't beside this checkout")
    monkeypatch.setenv("REANALOGY_DATA", str(data))
    pinned = yaml.safe_load((CONF / "reanalogy_v1.yaml").read_text())["benchmark"]
    _, episodes = benchmark.load_benchmark(benchmark.Benchmark(**pinned))
    assert len({episode.rule.normal_form for episode in episodes}) == len(episodes) == 3368
