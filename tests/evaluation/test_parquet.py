"""Parquet exports, as `datasets` opens them."""

import pytest

from reanalogy.env import score


@pytest.fixture
def exported(lab, tmp_path):
    """Returns the rows of a Parquet export, after checking them against JSON Lines."""
    from datasets import Dataset

    def exported(*settings):
        for name in ("x.jsonl", "x.parquet"):
            lab.evaluate(tmp_path / "unused", *settings, f"export={tmp_path / name}")
        rows = list(Dataset.from_parquet(str(tmp_path / "x.parquet"), cache_dir=str(tmp_path)))
        assert rows == lab.lines(tmp_path / "x.jsonl")
        return rows

    return exported


def test_episodes(lab, exported):
    rows = exported("data=file", f"data.path={lab.rules}", "n_rules=4", "n_counterexamples=2")
    assert [len(row["unseen"]) for row in rows] == [20] * 4


def test_the_reanalogy_suites_items_can_be_scored_as_they_are(lab, exported):
    rows = exported("suite=reanalogy", "data=file", f"data.path={lab.rules}", "limit=2")
    assert {row["goal"] for row in rows} == {"fact", "rule"}
    assert {score(row["oracle"], row)["fact_score"] for row in rows} == {1}


@pytest.mark.parametrize("suite", ["flore", "solver_learner", "symbolic"])
def test_items_whose_details_differ_between_tasks(exported, suite):
    assert len({row["task"] for row in exported(f"suite={suite}", "limit=1")}) > 1


def test_a_missing_pyarrow_is_explained(lab, refused, monkeypatch, tmp_path):
    monkeypatch.setattr("reanalogy.evaluation.export.find_spec", lambda name: None)
    assert "pip install pyarrow" in refused(lab.evaluate, tmp_path, f"export={tmp_path}/x.parquet")
