"""From a sweep's folder to one table, and from stored evaluations to one report."""

import csv
import shutil
from statistics import fmean

import pytest

from reanalogy.cli.main import main
from reanalogy.scoring import Results

pytestmark = pytest.mark.usefixtures("no_figures")

SMALL = ("top_k=2", "n_facts=2", "n_rules=2")


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def sweep(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    return lab.train(folder, "-m", "model=gpt,regpt", "seed=0,1,2", "keep_every=3")


@pytest.fixture(scope="module")
def evaluated(lab, sweep):
    return lab.evaluate(sweep / "test", f"checkpoint={sweep}", *SMALL)


def test_seeds_are_pooled_and_models_are_paired(sweep, evaluated):
    runs = [row for row in rows(evaluated / "results.csv") if row["method"] == "direct"]
    assert {(row["model.name"], row["train_seed"], row["step"]) for row in runs} == {
        (model, seed, step) for model in ("gpt", "regpt") for seed in "012" for step in "36"
    }
    assert all(int(row["train_flops"]) > int(row["train_tokens"]) > 1000 for row in runs)
    summary = {r["model"]: r for r in rows(evaluated / "summary.csv") if r["method"] == "direct"}
    assert list(summary) == ["gpt", "gpt step=3", "regpt", "regpt step=3"]
    for label, row in summary.items():
        losses = [float(run["bits_per_byte"]) for run in runs if run["group"] == label]
        assert int(row["n_seeds"]) == len(set(losses)) == 3
        assert float(row["bits_per_byte"]) == pytest.approx(fmean(losses))
    gap = float(summary["regpt"]["bits_per_byte"]) - float(summary["gpt"]["bits_per_byte"])
    found = [r for r in rows(evaluated / "differences.csv") if r["metric"] == "bits_per_byte"]
    assert [(row["model"], row["method"], row["other_model"]) for row in found] == [
        ("regpt", "direct", "gpt"),
        ("regpt", "iil", "gpt"),
    ]
    assert float(found[0]["difference"]) == pytest.approx(gap)
    table = Results.load(evaluated).table()
    assert "regpt iil minus gpt direct" in table
    assert "step" not in table
    assert {"by_tokens.pdf", "by_flops.svg"} < {p.name for p in evaluated.glob("figures/*")}


def test_an_unfinished_run_is_marked_and_not_pooled(lab, sweep, tmp_path, capsys):
    for job in "012":
        shutil.copytree(sweep / job, tmp_path / "runs" / job)
    (tmp_path / "runs/1/checkpoints/step_000003.ckpt").replace(
        tmp_path / "runs/1/checkpoints/last.ckpt"
    )
    shutil.rmtree(tmp_path / "runs/2/checkpoints")
    out = lab.evaluate(tmp_path / "out", f"checkpoint={tmp_path}", *SMALL)
    printed = capsys.readouterr()
    assert "gpt (unfinished, step 3)" in printed.out
    assert "2 has no checkpoint yet" in printed.err
    found = {(row["status"], row["step"], row["n_seeds"]) for row in rows(out / "summary.csv")}
    assert {("final", "6", "1"), ("unfinished", "3", "1")} < found


def test_a_checkpoint_from_mid_run_is_marked_however_it_is_named(lab, sweep, tmp_path):
    best = shutil.copytree(sweep / "1/checkpoints", tmp_path / "checkpoints") / "best.ckpt"
    best.with_name("step_000003.ckpt").rename(best)  # a finished run's best counts as its result
    given = f"checkpoint=[{sweep}/0/checkpoints/step_000003.ckpt,{best}]"
    out = lab.evaluate(tmp_path / "out", given, *SMALL)
    labels = {row["model"] for row in rows(out / "summary.csv")}
    assert labels == {"gpt (unfinished, step 3)", "gpt", "baseline"}


def test_a_report_pools_evaluations_that_were_made_apart(lab, sweep, evaluated, tmp_path):
    lasts = [f"{sweep}/{job}/checkpoints/last.ckpt" for job in range(6)]
    for name, paths in {"a": lasts[::3], "b": [p for p in lasts if p not in lasts[::3]]}.items():
        lab.evaluate(tmp_path / name, f"checkpoint=[{','.join(paths)}]", *SMALL)
    main(["report", str(tmp_path / "b"), str(tmp_path / "a"), "-o", str(tmp_path / "both")])
    merged, whole = Results.load(tmp_path / "both"), Results.load(evaluated)
    assert merged.differences == whole.differences
    assert merged.summary == [row for row in whole.summary if row["status"] == "final"]
    assert Results.load(tmp_path / "a", tmp_path / "both").summary == merged.summary


def test_evaluations_on_other_episodes_are_not_paired(lab, sweep, tmp_path, capsys, refused):
    for job, seed in {0: 0, 3: 1}.items():
        last = f"checkpoint={sweep}/{job}/checkpoints/last.ckpt"
        lab.evaluate(tmp_path / f"in/{job}", last, f"seed={seed}", *SMALL)
    report = ["report", str(tmp_path / "in"), "-o", str(tmp_path / "out")]
    main(report)
    assert "different episodes" in capsys.readouterr().err
    assert rows(tmp_path / "out/differences.csv") == []
    assert {row["model"] for row in rows(tmp_path / "out/summary.csv")} == {
        *("gpt eval_seed=0", "baseline eval_seed=0", "regpt eval_seed=1", "baseline eval_seed=1")
    }
    assert "already holds" in refused(main, report)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("samples.jsonl", lambda text: text[:-20], "is damaged"),
        ("samples.jsonl", lambda text: "", "is empty"),
        ("samples.jsonl", lambda text: text.replace('version": 1', 'version": 2'), "Upgrade"),
        ("evaluation.json", lambda text: "[]", "is damaged"),
    ],
)
def test_a_damaged_evaluation_is_named(evaluated, tmp_path, refused, name, change, message):
    copy = shutil.copytree(evaluated, tmp_path / "copy", symlinks=True)
    (copy / name).write_text(change((copy / name).read_text()))
    said = refused(main, ["report", str(copy), "-o", str(tmp_path / "out")])
    assert message in said
    assert name in said
    assert not (tmp_path / "out").exists()
