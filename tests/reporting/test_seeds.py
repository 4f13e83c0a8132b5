"""Runs that differ only in seed are pooled, with intervals that cover both seeds and rules."""

from dataclasses import replace

import numpy as np
import pytest

from reanalogy.reporting.groups import ModelInfo, grouped
from reanalogy.reporting.intervals import score
from reanalogy.scoring import Results, Sample

TRIALS, N_RULES = 1500, 100


def simulated(rng, n_seeds, between_seeds, rules):
    """Scores whose true mean is 0."""
    seeds = rng.normal(0, between_seeds, (n_seeds, 1))
    return seeds + rules + rng.normal(0, 0.3, (n_seeds, N_RULES))


@pytest.mark.slow
@pytest.mark.parametrize("n_seeds", [2, 3, 5])
@pytest.mark.parametrize(("between_seeds", "between_rules"), [(0, 0.2), (0.03, 0.2), (0.2, 0.05)])
def test_intervals_cover_the_truth(n_seeds, between_seeds, between_rules):
    rng = np.random.default_rng(0)
    covered = np.zeros(3)
    for _ in range(TRIALS):
        shared = rng.normal(0, between_rules, N_RULES)
        first, second = (
            simulated(rng, n, between_seeds, shared + rng.normal(0, between_rules / 2, N_RULES))
            for n in (n_seeds, n_seeds + 2)
        )
        kinds = [first], [first - second[:n_seeds]], [first, -second]
        covered += [(s := score(terms, range(N_RULES))).low < 0 < s.high for terms in kinds]
    mean, paired_by_seed, other_seeds = covered / TRIALS
    assert 0.92 <= mean <= 0.98
    assert 0.92 <= paired_by_seed <= 0.98
    assert 0.92 <= other_seeds <= 0.98


def run(kind, seed, step=100, status="final", **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    name = f"{kind} {seed} {step} {settings}"
    return ModelInfo(name, kind, {}, settings, status, "id", seed, step, 1, 10 * step, 60 * step)


def samples_of(model, hits):
    blank = Sample(model.name, "direct", 2, 5, "", "python", (), ("a",), "b", None, {})
    for rule, hit in enumerate(hits):
        scores = {"fact_score": hit, "novel_fact_score": hit, "timed_out": 0}
        yield replace(blank, rule=str(rule), scores=scores)


def test_with_identical_rules_the_interval_is_students():
    levels = [(run("gpt", seed), level) for seed, level in enumerate([0.4, 0.5, 0.6])]
    samples = [sample for model, level in levels for sample in samples_of(model, [level] * 9)]
    (row,) = Results(samples, [model for model, _ in levels]).summary
    margin = 4.3027 * 0.1 / 3**0.5
    found = [row[key] for key in ("n_seeds", "fact_score", "fact_score_low", "fact_score_high")]
    assert found == pytest.approx([3, 0.5, 0.5 - margin, 0.5 + margin], abs=1e-4)


def labels(*models):
    return {group.label: len(group.members) for group in grouped(models)}


def test_a_label_names_every_setting_that_differs():
    first = {"model__plain_rules": False, "optimizer__lr": 0.007, "backbone__width": 96}
    second = first | {"model__plain_rules": True, "optimizer__lr": 0.01}
    models = [run("regpt", seed, **each) for each in (first, second) for seed in (0, 1)]
    expected = ["regpt plain_rules=false lr=0.007", "regpt plain_rules=true lr=0.01"]
    assert labels(*models) == dict.fromkeys(expected, 2)
    results = Results([s for model in models for s in samples_of(model, [0, 1])], models)
    assert {row["group"] for row in results.rows} == set(expected)
    assert all(label in results.table() for label in expected)
    assert "regpt_plain_rules_true_lr_0_01/direct/top_k_2/facts_5/fact_score" in results.scalars()


def test_settings_are_compared_across_kinds_and_test_sets():
    gpt = run("gpt", 0, model__name="gpt", model__rule_last=1, optimizer__lr=0.1, temperature=0.5)
    regpt = run("regpt", 1, model__name="regpt", model__rule_last=0.8, optimizer__lr=0.2)
    shipped = ModelInfo("shipped", "shipped", run_id="id")
    assert [*labels(gpt, regpt, shipped)] == [
        "gpt lr=0.1 temperature=0.5 seed=0",
        "regpt lr=0.2 seed=1",
        "shipped",
    ]
    first = replace(gpt, about={"corpus": "kb13", "fingerprint": "1", "split": "val"})
    second = replace(
        regpt, train_seed=0, about={"corpus": "wild", "fingerprint": "2", "split": "test"}
    )
    assert [*labels(first, second)] == [
        "gpt lr=0.1 temperature=0.5 corpus=kb13 split=val",
        "regpt lr=0.2 corpus=wild split=test",
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"a.size": 1, "b.size": 1}, {"a.size": 2, "b.size": 2}, "gpt a.size=2 b.size=2"),
        ({"trainer.clip": 1.0}, {"trainer.clip": None}, "gpt clip=null"),
        ({"data.fingerprint": "1"}, {"data.fingerprint": "2"}, "gpt fingerprint=2"),
        (
            {"data.name": "kb13", "data.fingerprint": "1", "data.workers": 1},
            {"data.name": "wild", "data.fingerprint": "2", "data.workers": 2},
            "gpt data=wild",
        ),
        (
            {"trainer.patience": 2, "trainer.val_rules": 8, "optimizer.lr": 1},
            {"trainer.patience": 2, "trainer.val_rules": 9, "optimizer.lr": 2},
            "gpt val_rules=9 lr=2",
        ),
    ],
)
def test_a_label_is_as_short_as_is_unambiguous(first, second, expected):
    assert [*labels(run("gpt", 0, **first), run("gpt", 0, **second))][1] == expected


def test_a_legend_has_the_whole_label():
    models = [run("gpt", 0, **{f"setting_{n}": value for n in range(12)}) for value in (1, 2)]
    samples = [s for model in models for s in samples_of(model, [0, 1])]
    results = Results([replace(s, n_facts=n) for s in samples for n in (2, 5)], models)
    (legend,) = results.figures()["by_n_facts"].legends
    shown = [" ".join(text.get_text().split()) for text in legend.get_texts()]
    assert shown == [f"{label} direct" for label in labels(*models)]
    assert shown[0].count("=1") == 12


def test_runs_that_differ_in_several_settings_at_once_are_still_compared():
    models = [run("gpt", 0, optimizer__lr=n, optimizer__weight_decay=-n) for n in range(5)]
    results = Results([s for model in models for s in samples_of(model, [0, 1])], models)
    assert len({(row["model"], row["other_model"]) for row in results.differences}) == 10


def test_only_replicas_are_pooled():
    one, two = (run("gpt", seed, trainer__devices=seed + 1) for seed in (0, 1))
    assert labels(one, two, run("gpt", 2, 30, "unfinished"), run("gpt", 0, 50, "kept")) == {
        "gpt": 2,
        "gpt (unfinished, step 30)": 1,
        "gpt step=50": 1,
    }
    assert labels(one, run("gpt", 0, trainer__devices=8)) == {
        "gpt devices=1": 1,
        "gpt devices=8": 1,
    }
    assert labels(one, replace(one, name="twin")) == {one.name: 1, "twin": 1}
    elsewhere = replace(two, about={"seed": "1"})
    assert labels(replace(one, about={"seed": "0"}), elsewhere) == {
        "gpt eval_seed=0 seed=0": 1,
        "gpt eval_seed=1 seed=1": 1,
    }


@pytest.mark.parametrize("kind", ["gpt", "regpt"])
@pytest.mark.parametrize(
    "key",
    [
        "model._target_",
        "model.smoothing",
        "optimizer._target_",
        "scheduler.gamma",
        "backbone._target_",
    ],
)
def test_runs_with_other_parts_are_never_pooled(kind, key):
    given = [{}, {key: "a"}, {key: "b"}, {key: "b"}]
    models = [run(kind, seed, model__name=kind, **each) for seed, each in enumerate(given)]
    assert list(labels(*models).values()) == [1, 1, 2]


def test_sizes_make_a_curve_and_only_neighbours_are_compared():
    widths = (32, 64, 128)
    models = [run(kind, 0, w, backbone__width=w) for kind in ("gpt", "regpt") for w in widths]
    results = Results([s for model in models for s in samples_of(model, [0, 1])], models)
    pairs = {(row["model"], row["other_model"]) for row in results.differences}
    assert len(pairs) == 3 + 2 * 3
    assert ("regpt width=64", "gpt width=64") in pairs
    for name, per_step in {"by_tokens": 10, "by_flops": 60}.items():
        lines = results.figures()[name].axes[0].lines
        assert [list(line.get_xdata()) for line in lines] == [[per_step * w for w in widths]] * 2


def test_a_model_of_unknown_training_leaves_the_labels_of_runs_alone():
    models = [run("gpt", 0, model__name="gpt"), ModelInfo("gpt (old)", "gpt")]
    assert [group.label for group in grouped(models)] == ["gpt", "gpt (old)"]
