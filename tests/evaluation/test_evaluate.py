import csv
import errno
import os
import pkgutil
import re
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import fmean

import pytest
import torch

from reanalogy.cli.main import main
from reanalogy.corpus import Corpus
from reanalogy.models.backbones import read_backbone
from reanalogy.models.learner import ByteLearner
from reanalogy.models.shipped import FOLDER

pytestmark = pytest.mark.usefixtures("no_figures")

RUN = Path(__file__).parents[1] / "training/run_v1"
GPT = Path(__file__).parents[1] / "release/v1/gpt2"
DATA = ("data=file", f"data.path={RUN}/corpus.json")
SMALL = ("top_k=[2,18]", "n_facts=[2,5]")


def rows(folder):
    with (folder / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_results_can_be_recounted_from_the_samples(lab, tmp_path, capsys):
    given = ("data=file", f"data.path={lab.rules}", "n_rules=3", *SMALL)
    lab.evaluate(tmp_path, *given, "methods=[direct,iil,iil_model,iil_verified]")
    assert {row["model"] for row in rows(tmp_path)} == {"shipped", "baseline"}  # the default
    assert "fact_score / novel_fact_score" in capsys.readouterr().out
    samples, keys = lab.lines(tmp_path / "samples.jsonl"), ("model", "method", "top_k", "n_facts")
    assert len(rows(tmp_path)) == 4 * 2 * 2 + 4 * 2
    for row in rows(tmp_path):
        cell = [s for s in samples if all(str(s[key]) == row[key] for key in keys)]
        true = [s["fact"] is not None and bool(re.fullmatch(s["rule"], s["fact"])) for s in cell]
        novel = [ok and s["fact"] not in s["facts"] for ok, s in zip(true, cell, strict=True)]
        assert len(cell) == int(row["n_rules"]) == 3
        assert float(row["fact_score"]) == pytest.approx(fmean(true), abs=1e-4)
        assert float(row["novel_fact_score"]) == pytest.approx(fmean(novel), abs=1e-4)


def outputs(lab, folder):
    keys = ("model", "method", "top_k", "n_facts", "rule", "facts", "fact", "inferred_rule")
    return [[sample[key] for key in keys] for sample in lab.lines(folder / "samples.jsonl")]


def test_gpt_skips_iil_and_stands_beside_regpt(lab, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(GPT.parent)  # the path of its corpus is relative
    lab.evaluate(
        tmp_path / "out",
        f"checkpoint=[{RUN},{GPT}]",
        "data=file",
        f"data.path={lab.rules}",
        "n_rules=2",
        *SMALL,
    )
    assert "gpt was never shown rules" in capsys.readouterr().err
    ran = {(row["model"], row["method"]) for row in rows(tmp_path / "out")}
    assert {pair for pair in ran if pair[0] != "baseline"} == {
        ("gpt", "direct"),
        ("regpt", "direct"),
        ("regpt", "iil"),
    }


def test_another_corpus_is_divided_by_the_rules_trained_on(lab, tmp_path):
    patterns = list(Corpus.read(RUN / "corpus.json").train)
    respelt = [f"^(?:{pattern})$" for pattern in patterns]
    new = [rf"new{n}\d+" for n in range(9)]
    (tmp_path / "other.txt").write_text("\n".join(respelt + new))
    other = ("data=file", f"data.path={tmp_path}/other.txt", "top_k=2", "n_facts=2")
    lab.evaluate(tmp_path / "out", f"checkpoint={RUN}", *other, "split=[train,all]")
    scored = {(s["split"], s["rule"]) for s in lab.lines(tmp_path / "out/samples.jsonl")}
    assert {rule for split, rule in scored if split == "all"} == set(new)
    assert {rule for split, rule in scored if split == "train"} == set(respelt)


@pytest.mark.parametrize("trained_on_it", [False, True])
def test_a_saved_corpus_cannot_pass_training_rules_off_as_test_rules(lab, tmp_path, trained_on_it):
    own = Corpus.read(RUN / "corpus.json")
    leaked = (own.train[0], f"(?:{own.train[1]})")
    replace(own, name="pypi", test=(*leaked, own.test[0])).save(tmp_path / "saved.json")
    saved = f"data.path={tmp_path}/saved.json"
    model = lab.train(tmp_path / "run", saved, "trainer.max_steps=1") if trained_on_it else RUN
    data = () if trained_on_it else ("data=file", saved)
    lab.evaluate(tmp_path / "out", f"checkpoint={model}", *data, "top_k=2", "n_facts=2")
    assert {s["rule"] for s in lab.lines(tmp_path / "out/samples.jsonl")} == {own.test[0]}


def test_a_temperature_of_zero_is_greedy(lab, tmp_path):
    given = ("top_k=[1,18]", "n_facts=2", "methods=direct", "n_samples=2", "n_rules=4")
    given += ("data=file", f"data.path={lab.rules}")
    for temperature, spread in {0: 1, 3: 2}.items():
        out = tmp_path / str(temperature)
        lab.evaluate(out, *given, f"temperature={temperature}")
        samples = [s for s in lab.lines(out / "samples.jsonl") if s["method"] == "direct"]
        facts = {(s["rule"], s["fact"]) for s in samples}
        assert len(facts) == 4 if spread == 1 else len(facts) > 4 * spread
        assert rows(out)[0]["temperature"] == f"{temperature}.0"


@pytest.mark.parametrize("full_at", ["evaluation.journal.Journal.add", "utils.outputs.write_bytes"])
def test_a_full_disk_loses_nothing(lab, tmp_path, monkeypatch, refused, capsys, full_at):
    given = (f"checkpoint={RUN}", "n_rules=2", "batch_size=1", "top_k=2", "n_facts=2")
    real, calls = pkgutil.resolve_name(f"reanalogy.{full_at}"), count()

    def filling(*arguments):
        if next(calls) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(f"reanalogy.{full_at}", filling)
    assert f"launch again with run_dir={tmp_path}" in refused(lab.evaluate, tmp_path, *given)
    assert {row["n_rules"] for row in rows(lab.evaluate(tmp_path, *given))} == {"2"}
    assert f"with {'50%' if 'add' in full_at else '100%'} done" in capsys.readouterr().err


def test_baselines_need_no_checkpoint(lab, tmp_path):
    lab.evaluate(tmp_path, "methods=[template]", "data=file", f"data.path={lab.rules}", "n_rules=2")
    assert {row["method"] for row in rows(tmp_path)} == {"copy", "mutate", "template", "charset"}


def test_the_shipped_model_stands_beside_another_on_that_ones_corpus(lab, tmp_path):
    lab.evaluate(tmp_path, f"checkpoint=[shipped,{RUN}]", "n_rules=1", "top_k=2", "n_facts=2")
    found = {(row["model"], row["parameters"], row["corpus"]) for row in rows(tmp_path)}
    assert {model for model, _, _ in found} == {"shipped", "regpt", "baseline"}
    assert ("shipped", str(read_backbone(FOLDER).num_parameters()), "file") in found


def test_an_export_scores_as_its_checkpoint_does(lab, tmp_path):
    main(["export", str(RUN), "-o", str(tmp_path / "export")])
    first, second = (
        lab.evaluate(tmp_path / f"out{n}", f"checkpoint={given}", *DATA, "n_rules=2", *SMALL)
        for n, given in enumerate([RUN, tmp_path / "export"])
    )
    assert outputs(lab, first) == outputs(lab, second)


def test_earlier_results_are_never_overwritten(lab, tmp_path, refused, monkeypatch, capsys):
    given = (f"checkpoint={RUN}", "n_rules=1", *SMALL)
    before = rows(lab.evaluate(tmp_path, *given))
    monkeypatch.delattr(ByteLearner, "answer")
    lab.evaluate(tmp_path, *given)
    assert "has these results already" in capsys.readouterr().err
    assert "already holds" in refused(lab.evaluate, tmp_path, *given, "seed=1")
    assert "holds an evaluation" in refused(lab.train, tmp_path)
    assert rows(tmp_path) == before


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_bad_checkpoints(lab, tmp_path, refused):
    good = RUN / "checkpoints/last.ckpt"
    (tmp_path / "cut.ckpt").write_bytes(good.read_bytes()[:5000])
    torch.save({"format_version": 1, "run_id": Trap(tmp_path / "ran")}, tmp_path / "code.ckpt")
    torch.save(lab.checkpoint(RUN) | {"format_version": 99}, tmp_path / "newer.ckpt")
    for given, named in {
        tmp_path / "missing": "doesn't exist",
        tmp_path: "holds no",
        tmp_path / "cut.ckpt": "cut short",
        tmp_path / "code.ckpt": "not a ReAnalogy checkpoint",
        tmp_path / "newer.ckpt": "Upgrade",
    }.items():
        assert named in refused(lab.evaluate, tmp_path / "out", f"checkpoint={given}")
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "out").exists()
