"""Intervals have width, and cover the truth, in small samples and near 0 and 1 too."""

from dataclasses import replace

import numpy as np
import pytest

from reanalogy.reporting.groups import ModelInfo
from reanalogy.reporting.intervals import DIFFERENCE_OF_SHARES, SHARE, UNBOUNDED, mean_of, score
from reanalogy.reporting.tables import in_brackets
from reanalogy.scoring import Grid, Results, Sample, sweep

TRIALS = 1000
CLUSTERS = [cluster for cluster in range(8) for _ in range(2 + 2 * cluster)]


def interval(table, bounds=SHARE):
    table = np.array(table, dtype=float, ndmin=2)
    return score([table], range(table.shape[1]), bounds)


def samples(model, values, metric="fact_score"):
    scores = dict.fromkeys(["fact_score", "novel_fact_score", "timed_out"], 0)
    blank = Sample(model, "direct", 2, 5, "", "python", (), ("a",), "b", None, {})
    return [
        replace(blank, rule=str(rule), scores=scores | {metric: value})
        for rule, value in enumerate(values)
    ]


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (0, 24), (1, 24), (24, 24), (200, 400)])
def test_hits_and_misses_get_wilsons_interval(hits, n):
    z = 1.959964
    centre, margin = hits + z**2 / 2, z * (hits * (n - hits) / n + z**2 / 4) ** 0.5
    wilson = (centre - margin) / (n + z**2), (centre + margin) / (n + z**2)
    found = interval(np.arange(n) < hits)
    assert found.value == hits / n
    assert (found.low, found.high) == pytest.approx(wilson, abs=1e-6)


def test_two_seeds_that_each_hit_one_rule_have_an_interval():
    models = [ModelInfo(f"gpt {n}", "gpt", run_id=str(n), train_seed=n) for n in range(2)]
    found = [s for n, model in enumerate(models) for s in samples(model.name, np.eye(24)[n])]
    (row,) = Results(found, models).summary
    bounds = [row[f"fact_score{end}"] for end in ("_low", "", "_high")]
    assert bounds == pytest.approx([0.0115, 1 / 24, 0.174], abs=1e-3)


@pytest.mark.parametrize("value", [0, 0.3, 1])
@pytest.mark.parametrize("shape", [(1, 1), (3, 1), (1, 24), (3, 24)])
def test_scores_that_are_all_alike_have_an_interval(shape, value):
    found = interval(np.full(shape, value))
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.high - found.low == pytest.approx(3.8415 / (shape[1] + 3.8415), abs=1e-4)


def test_models_that_agree_on_every_rule_may_yet_differ():
    row = Results(samples("a", [0, 1] * 12) + samples("b", [0, 1] * 12)).differences[0]
    assert (row["low"], row["difference"], row["high"]) == pytest.approx((-0.138, 0, 0.138), 1e-3)


def test_a_mean_of_two_perfect_shares_has_an_interval():
    found = mean_of([interval([1] * 10), interval([1] * 10)])
    assert (found.low, found.high) == pytest.approx((0.804, 1), abs=1e-3)


@pytest.mark.parametrize("losses", [[0.5], [3.0, 3.0]])
def test_a_loss_with_no_spread_has_no_interval(losses):
    (row,) = Results(samples("a", losses, "bits_per_byte")).rows
    assert [row[f"bits_per_byte{end}"] for end in ("", "_low", "_high")] == [losses[0], None, None]


def test_only_a_score_that_is_fixed_by_construction_has_no_width(episodes):
    found = sweep(None, episodes, Grid(("direct",), (2,), (5,)), batch_size=8)

    def widths(**about):
        rows = Results(found, [ModelInfo("baseline", "baseline", about)]).rows
        return {
            (row["method"], metric)
            for row in rows
            for metric in ("fact_score", "novel_fact_score")
            if row[f"{metric}_low"] == row[f"{metric}_high"]
        }

    assert widths() == {("copy", "fact_score"), ("copy", "novel_fact_score")}
    assert widths(noise="0.01") == {("copy", "novel_fact_score")}


def test_rounding_leaves_an_interval_its_width():
    assert in_brackets(interval([0] * 1000), signed=False) == "0.000 (0.000 to 0.004)"


def hits(rng, n_seeds, chances):
    return rng.random((n_seeds, len(chances))) < chances


@pytest.mark.slow
@pytest.mark.parametrize(
    ("draw", "truth", "bounds", "clusters"),
    [
        (lambda rng: hits(rng, 1, [0.04] * 24), 0.04, SHARE, None),
        (lambda rng: hits(rng, 1, [0.5] * 100), 0.5, SHARE, None),
        (lambda rng: hits(rng, 1, [0.95] * 24) * rng.beta(18, 2, 24), 0.855, SHARE, None),
        (lambda rng: hits(rng, 2, rng.beta(0.08, 1.92, 24)), 0.04, SHARE, None),
        (lambda rng: hits(rng, 3, rng.beta(1.2, 0.8, 200)), 0.6, SHARE, None),
        (lambda rng: hits(rng, 1, rng.beta(0.1, 1.9, 8)[CLUSTERS]), 0.05, SHARE, CLUSTERS),
        (lambda rng: hits(rng, 1, [0.05] * 24), 0.05, DIFFERENCE_OF_SHARES, None),
        (
            lambda rng: rng.choice(3, (1, 24), p=[0.1, 0.7, 0.2]) - 1,
            0.1,
            DIFFERENCE_OF_SHARES,
            None,
        ),
        (lambda rng: rng.gamma(8, 0.5, (1, 5)), 4, UNBOUNDED, None),
    ],
)
def test_coverage(draw, truth, bounds, clusters):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        table = draw(rng).astype(float)
        found = score([table], clusters or range(table.shape[1]), bounds)
        covered += found.low <= truth <= found.high
    assert covered / TRIALS >= 0.91
