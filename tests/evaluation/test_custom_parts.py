"""A metric, a suite and a backbone from the user's own files, through the command line."""

import csv
import json
import re
import shutil
import sys
from pathlib import Path
from statistics import fmean

import pytest

from reanalogy.cli.main import main
from reanalogy.errors import UserError
from reanalogy.evaluation.evaluate import evaluate
from reanalogy.runs.folder import RunDir
from reanalogy.runs.ranks import Ranks
from reanalogy.scoring import Results

pytestmark = pytest.mark.usefixtures("no_figures")

ROOT = Path(__file__).parents[2]
RUN = ROOT / "tests/training/run_v1"
BASELINES = ("data=file", f"data.path={RUN}/corpus.json", "n_facts=3", "batch_size=1")
SMALL = (*BASELINES, f"checkpoint={RUN}", "top_k=2")
LENGTH, SHORT = "+metrics.length=examples.metric.length", "+metrics.short=examples.metric.short"
GRU = "+backbone._target_=examples.backbone.GRU"
TAKEN = ("fact_score", "model", "reply", "seed", "corpus", "x_low")
MINE = """
import os, numpy
from examples.backbone import GRU
from examples.suite import SUITE as doubling, Suite

class Other(GRU): ...

def repeats(sample): return numpy.bool_(sample.fact in sample.facts)
def never(sample): return float("nan")
def text(sample): return "1"
def endless(sample): return float("inf")
def reply_length(output): return len(output.reply)
def fragile(sample): return 1 / (sample.model != "baseline" or os.path.exists("fixed"))

SUITE = Suite(doubling.options, lambda *given: doubling.items(*given) * 2, doubling.meanings)
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A user's folder, outside the package, with a copy of the examples and a file of their own."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if Path(path) != ROOT])
    yield
    forget_their_modules()


def forget_their_modules():
    for name in [name for name in sys.modules if name.partition(".")[0] in ("mine", "examples")]:
        del sys.modules[name]


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def report_without_their_code(*folders):
    forget_their_modules()
    main(["report", *folders, "-o", "report"])
    assert not {"mine", "examples"} & sys.modules.keys()


def test_a_metric_is_a_column_everywhere(lab, capsys):
    main(["evaluate", "export=episodes.jsonl", *SMALL])
    answers = [
        {"id": e["id"], "n_facts": 3, "fact": e["unseen"][0], "rule": e["rule"]}
        for e in lab.lines(Path("episodes.jsonl"))
    ]
    Path("theirs.jsonl").write_text("\n".join(map(json.dumps, answers[1:])))
    more = ("+metrics.x=mine.repeats", "+metrics.never=mine.never", "predictions=theirs.jsonl")
    lab.evaluate("out", *SMALL, LENGTH, SHORT, *more)
    assert "\nlength" in capsys.readouterr().out
    for line in lab.lines(Path("out/samples.jsonl")):
        assert line["length"] == (None if line["fact"] is None else len(line["fact"]))
        assert (line["x"], line["never"]) == (line["verdict"] == "repeated", None)
    for name in ("results", "summary"):
        found = {(row["model"], row["method"]): row for row in rows(f"out/{name}.csv")}
        theirs, copy = found["theirs", "iil_model"], found["baseline", "copy"]
        assert float(theirs["length"]) == fmean(len(line["fact"]) for line in answers[1:])
        assert 1 < float(theirs["length_low"]) < float(theirs["length_high"])
        assert (theirs["short"], copy["short"], copy["x"], copy["never"]) == ("0.75", "", "1.0", "")
    assert ("short", "-0.75") in {
        (r["metric"], r["difference"]) for r in rows("out/differences.csv")
    }
    assert "<b>length</b>" in Path("out/report.html").read_text("utf-8")
    assert Path("out/tables/length.md").exists()
    assert Results.load("out").scalars()["copy/facts_3/x"] == 1  # as W&B gets them

    report_without_their_code("out")
    assert rows("report/summary.csv")[0].items() >= rows("out/summary.csv")[0].items()


def test_merged_evaluations_keep_the_metrics_of_each(lab):
    lab.evaluate("a", *BASELINES, "methods=copy", "+metrics.x=mine.repeats")
    lab.evaluate("b", *BASELINES, "methods=copy", LENGTH)
    report_without_their_code("a", "b")
    (copy,) = (row for row in rows("report/results.csv") if row["method"] == "copy")
    assert (copy["model"], copy["x"]) == ("baseline", "1.0") and float(copy["length"]) > 1

    lab.evaluate(
        "c", *BASELINES, "methods=copy", "+metrics.x=examples.metric.length"
    )  # one name, two functions
    both = [row["x"] for row in Results.load("a", "c").rows if row["method"] == "copy"]
    assert both == [1, float(copy["length"])]


def test_a_finished_folder_is_refused_once_its_metric_is_edited(lab, refused, capsys, monkeypatch):
    given = ("out", *BASELINES, "methods=copy", "+metrics.x=mine.repeats")
    for _ in range(2):
        lab.evaluate(*given)
    assert "has these results already" in capsys.readouterr().err
    monkeypatch.setattr(sys.modules["mine"], "repeats", lambda sample: 7)
    assert "A metric differs" in refused(lab.evaluate, *given)


def test_a_metric_that_raises_costs_no_output(lab, refused, capsys):
    given = ("out", *SMALL, "+metrics.x=mine.fragile")
    assert "metrics.x failed on the output of baseline" in refused(lab.evaluate, *given)
    Path("fixed").touch()
    lab.evaluate(*given)
    assert "Resuming, with 62% done" in capsys.readouterr().err
    assert {(row["x"], row["n_rules"]) for row in rows("out/results.csv")} == {("1.0", "4")}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(({"metrics": {name: "mine.never"}}, "name is taken") for name in TAKEN),
        ({"metrics": {"accuracy": "mine.never"}}, "has a metric called accuracy"),
        ({"metrics": {"x": "mine.missing"}}, "metrics.x"),
        ({"metrics": {"x": "mine"}}, "must name a function"),
        ({"metrics": {"x": "mine.text"}}, "returned '1'"),
        ({"metrics": {"x": "mine.endless"}}, "returned inf"),
        ({"suite": {"name": "examples.suite", "size": 1}}, "no setting suite.size"),
        ({"suite": {"name": "mine"}}, "same id"),
        ({"suite": {"name": "examples.metric"}}, "no suite named examples.metric"),
        ({"suite": {"name": None, "n_items": 1}}, "options need a suite"),
        ({"backbone": {"width": 1}}, "Only +backbone._target_"),
    ],
)
def test_mistakes_are_refused(settings, changes, message):
    given = {"suite": {"name": "examples.suite"}, "llm": {"name": "oracle"}} | changes
    with pytest.raises(UserError, match=re.escape(message)):
        evaluate(settings(**given), [], RunDir(Path("out")), Ranks(0, 1, None, 1))
    assert not Path("out/samples.jsonl").exists()


@pytest.mark.parametrize("plus", ["", "+"])
def test_a_suite_from_any_module_is_reported_without_importing_it(lab, plus):
    given = (f"{plus}suite.name=examples.suite", "+suite.n_items=7", "llm=oracle")
    lab.evaluate("out", *given, "+metrics.digits=mine.reply_length")
    report_without_their_code("out")
    assert rows("report/results.csv") == rows("out/results.csv")
    found = {(r["model"], r["metric"]): (r["value"], r["n"]) for r in rows("report/results.csv")}
    assert found["oracle", "accuracy"] == ("1.0", "7")
    assert found["baseline:repeat", "accuracy"] == ("0.0", "7")
    assert float(found["oracle", "digits"][0]) > float(found["baseline:repeat", "digits"][0]) > 2
    assert "The reply is the right number." in Path("report/report.html").read_text("utf-8")


def test_a_metric_gets_the_same_attributes_in_the_reanalogy_suite(lab):
    given = (*BASELINES, LENGTH, SHORT, "+metrics.x=mine.repeats")
    suite = Results.load(
        lab.evaluate("suite", *given, *SMALL[-2:], "suite=reanalogy", "llm=oracle")
    )
    sweep = Results.load(lab.evaluate("sweep", *given, "methods=copy"))
    found = {(row["model"], row["metric"]): row["value"] for row in suite.rows}
    assert found["oracle", "short"] == 1
    for row in (row for row in sweep.rows if row["model"] == "baseline"):
        for metric in ("length", "short", "x"):
            assert found.get((f"baseline:{row['method']}", metric)) == row[metric]


def test_a_backbone_of_ones_own_is_named_again(lab, refused):
    own = ("+backbone.config.width=8", "trainer.max_steps=1")
    lab.train(Path("gru"), GRU, *own)
    lab.train(Path("other"), "+backbone._target_=mine.Other", *own)
    forget_their_modules()
    small = ("top_k=2", "n_facts=2", "n_rules=2")
    assert "+backbone._target_=" in refused(lab.evaluate, "out", "checkpoint=gru", *small)
    assert "examples" not in sys.modules
    assert "different backbone" in refused(lab.evaluate, "out", "checkpoint=[gru,other]", GRU)
    assert not Path("out").exists()

    lab.evaluate("out", f"checkpoint=[gru,{RUN}]", GRU, "+model._target_=mine.Module", *small)
    found = {row["backbone._target_"] for row in rows("out/results.csv") if row["bits_per_byte"]}
    assert found == {"examples.backbone.GRU", ""}
