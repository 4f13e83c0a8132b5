"""Gaps between seen and unseen rules, the curve over training rules, and the breakdowns."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from reanalogy.reporting.groups import ModelInfo
from reanalogy.reporting.intervals import SHARE, difference_of, score
from reanalogy.scoring import Results, Sample


def sample(model, rule, hit, **changes):
    scores = {"fact_score": hit, "novel_fact_score": hit, "timed_out": 0}
    blank = Sample(model, "direct", 2, 5, rule, "python", (), ("a",), "b", None, scores)
    return replace(blank, **changes)


@pytest.fixture(scope="module")
def diversity():
    """Of ten rules, GPT gets five. ReGPT gets nine seen ones if it had few, or else three."""
    models, samples = [], []
    for kind, method in {"gpt": "direct", "regpt": "iil"}.items():
        for n_rules, seed in ((n_rules, seed) for n_rules in (100, 1000) for seed in range(3)):
            name, settings = f"{kind} {n_rules} {seed}", {"data.n_rules": n_rules}
            details = {"run_id": name, "train_seed": seed, "train_rules": n_rules}
            models.append(ModelInfo(name, kind, {}, settings, **details))
            for split in ("test", "train"):
                hits = 5 if kind == "gpt" else 9 if (split, n_rules) == ("train", 100) else 3
                place = {"method": method, "split": split}
                samples += [sample(name, f"{split}{n}", n < hits, **place) for n in range(10)]
    return Results(samples, models)


def test_seen_and_unseen_rules_stand_side_by_side_with_their_gap(diversity, tmp_path, no_figures):
    diversity.write(tmp_path, {"split": "train,test"})
    header, *_, few, _ = (tmp_path / "tables/fact_score.md").read_text().splitlines()
    assert header.endswith(
        "seen (train) | 5 facts, unseen (test) | 5 facts, gap (train minus test) |"
    )
    assert [cell.split()[0] for cell in few.split(" | ")[-3:]] == ["0.90", "0.30", "0.60"]
    with (tmp_path / "differences.csv").open() as file:
        gaps = [row for row in csv.DictReader(file) if row["split"] == "train minus test"]
    gap = next(row for row in gaps if row["model"] == row["other_model"] == "regpt n_rules=100")
    assert 0 < float(gap["low"]) < float(gap["difference"]) == pytest.approx(0.6)
    assert Results.load(tmp_path).differences == diversity.differences


def test_a_gaps_interval_is_newcombes():
    # Example (a) of Newcombe (1998), "Interval estimation for the difference between independent
    # proportions", method 10.
    first, second = (
        score([np.array([np.arange(n) < hits], float)], range(n), SHARE)
        for hits, n in ((56, 70), (48, 80))
    )
    gap = difference_of(first, second)
    assert (gap.low, gap.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_the_first_figure_is_the_lead_against_the_number_of_training_rules(diversity):
    figures = diversity.figures()
    assert list(figures)[:3] == ["regpt_iil_minus_gpt_direct", "by_n_rules", "by_split"]
    assert not {"by_top_k", "by_n_facts"} & figures.keys()  # each would have one point
    figure = figures["regpt_iil_minus_gpt_direct"]
    _, seen, unseen = figure.axes[0].lines  # the first marks zero
    assert [text.get_text() for text in figure.legends[0].texts] == [
        "seen (train)",
        "unseen (test)",
    ]
    assert seen.get_xydata() == pytest.approx(np.array([[100, 0.4], [1000, -0.2]]))
    assert unseen.get_xydata() == pytest.approx(np.array([[100, -0.2], [1000, -0.2]]))


def test_breakdowns_give_each_buckets_size_and_score(tmp_path, no_figures):
    Results(
        [
            sample("a", "x" * 16, 1, features=("class", "repeat"), train_distance=1),
            sample("a", "y" * 16, 0, features=("class",), train_distance=2),
            sample("a", "z" * 17, 0, fact=None, train_distance=30),
        ]
    ).write(tmp_path)
    frame = Results.load(tmp_path).frame("breakdowns").query("metric != 'novel_fact_score'")
    assert frame[["breakdown", "bucket", "n", "value"]].to_numpy().tolist() == [
        ["by_rule_length", "1 to 16", 2, 0.5],
        ["by_rule_length", "17 to 32", 1, 0],
        ["by_feature", "class", 2, 0.5],
        ["by_feature", "none", 1, 0],
        ["by_feature", "repeat", 1, 1],
        ["by_train_distance", "1 to 2", 2, 0.5],
        ["by_train_distance", "21 or more", 1, 0],
        ["by_miss_cause", "no answer", 1, 1 / 3],
        ["by_miss_cause", "wrong fact", 1, 1 / 3],
    ]
    assert "1 to 16 & 2 & $0.50$" in (tmp_path / "tables/by_rule_length.tex").read_text()
    assert "by_miss_cause,no answer,1,share" in (tmp_path / "breakdowns.csv").read_text()


@pytest.mark.parametrize(
    ("method", "rule", "fact", "scores", "cause"),
    [
        ("direct", None, "b", {"fact_score": 1, "novel_fact_score": 1}, None),
        ("direct", None, "a", {"fact_score": 1}, "repeated"),
        ("direct", None, "b", {"timed_out": 1}, "timeout"),
        ("iil", None, None, {}, "no answer"),
        ("iil", "(", None, {}, "invalid rule"),
        ("iil", "b", "b", {"rule_fits": 0}, "rule misses prompt"),
        ("iil", ".", "b", {"rule_fits": 1}, "rule too wide"),
        ("iil_model", ".", "b", {"rule_fits": 1}, "wrong fact"),
    ],
)
def test_why_a_sample_missed(method, rule, fact, scores, cause):
    missed = sample("a", "a", 0, method=method, inferred_rule=rule, fact=fact)
    assert replace(missed, scores=missed.scores | scores).miss_cause == cause
