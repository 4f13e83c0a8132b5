"""Seen and unseen rules side by side, for models that trained on only the first few rules."""

import csv
import errno
from itertools import count

import pytest
from rapidfuzz.distance import Levenshtein

from reanalogy.cli.main import main
from reanalogy.corpus import Corpus
from reanalogy.evaluation.journal import Journal
from reanalogy.scoring import Results

pytestmark = pytest.mark.usefixtures("no_figures", "short_samples")

SMALL = ("top_k=2", "n_facts=2", "methods=direct")


@pytest.fixture(scope="module")
def sweep(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    return lab.train(folder, "-m", "data.n_rules=3,6", "trainer.max_steps=1")


@pytest.fixture(scope="module")
def corpus(sweep):
    return Corpus.read(sweep / "0/corpus.json")


def test_train_has_only_rules_that_every_model_trained_on(lab, sweep, corpus, tmp_path, capsys):
    given = ("split=[train,test]", "n_rules=5", "top_k=2", "n_facts=2")
    lab.evaluate(tmp_path, f"checkpoint={sweep}", *given, "methods=[direct,retrieval]")
    samples = lab.lines(tmp_path / "samples.jsonl")
    seen, unseen = ({s["rule"] for s in samples if s["split"] == x} for x in ("train", "test"))
    assert seen == set(corpus.train[:3])
    assert len(unseen) == 5 and unseen <= set(corpus.test)
    results = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert {(row["split"], row["n_rules"]) for row in results} == {("train", "3"), ("test", "5")}
    assert {row["train_rules"] for row in results} == {"3", "6", ""}
    assert "seen minus unseen" in capsys.readouterr().out

    remembered = {s["inferred_rule"] for s in samples if s["method"] == "retrieval"}
    assert remembered - {None} == seen
    for sample in (s for s in samples if s["model"] == "regpt n_rules=6"):
        edits = [Levenshtein.distance(sample["rule"], rule) for rule in corpus.train[:6]]
        assert sample["train_distance"] == min(edits)


def test_all_is_every_rule_that_the_model_did_not_train_on(lab, sweep, corpus, tmp_path):
    export = tmp_path / "export"
    main(["export", str(sweep / "1"), "-o", str(export)])
    data = ("data=file", f"data.path={lab.rules}", "split=all", "n_rules=null")
    main(["evaluate", f"checkpoint={export}", *data, f"export={tmp_path}/all.jsonl"])
    found = {line["rule"] for line in lab.lines(tmp_path / "all.jsonl")}
    assert found == set(corpus.patterns) - set(corpus.train[:6])


@pytest.mark.parametrize("test", [SMALL, ("suite=reanalogy", "llm=oracle", *SMALL)])
def test_an_export_counts_its_training_rules_on_its_own_corpus(lab, sweep, tmp_path, test):
    export = tmp_path / "export"
    main(["export", str(sweep / "1"), "-o", str(export)])
    data = ("data=file", f"data.path={lab.rules}", "n_rules=2")
    out = lab.evaluate(tmp_path / "out", f"checkpoint={export}", *data, *test)
    assert [model.train_rules for model in Results.load(out).models if model.run_id] == [6]


def test_retrieval_alone_is_not_tested_on_what_it_remembers(lab, corpus, tmp_path):
    data = ("data=file", f"data.path={lab.rules}", "split=all", "n_rules=9", "n_facts=2")
    samples = lab.lines(lab.evaluate(tmp_path, "methods=[retrieval]", *data) / "samples.jsonl")
    assert {sample["model"] for sample in samples} == {"baseline"}
    assert {sample["rule"] for sample in samples}.isdisjoint(corpus.train)


def test_a_report_keeps_apart_the_seen_rules_of_different_models(lab, sweep, tmp_path):
    given = ("split=train", "n_rules=2", *SMALL)
    folders = [lab.evaluate(tmp_path / job, f"checkpoint={sweep}/{job}", *given) for job in "01"]
    merged = Results.load(*folders)
    assert merged.differences == []
    assert [row["n_rules"] for row in merged.summary if row["method"] == "copy"] == [2, 2]


def test_two_splits_resume_to_the_same_results(lab, sweep, tmp_path, monkeypatch, refused):
    given = (f"checkpoint={sweep}/0", "split=[train,val]", "n_rules=2", "batch_size=1", *SMALL)
    whole, add, calls = lab.evaluate(tmp_path / "whole", *given), Journal.add, count()

    def filling(*arguments):
        if next(calls) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        add(*arguments)

    monkeypatch.setattr(Journal, "add", filling)
    refused(lab.evaluate, tmp_path / "cut", *given)
    assert Results.load(lab.evaluate(tmp_path / "cut", *given)).rows == Results.load(whole).rows


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("split=[all,test]", "Use all, or [train,all]"),
        ("split=[test,test]", "different names"),
        ("split=seen", "'train', 'val', 'test' or 'all'"),
        ("split=train", "use split=all"),
    ],
)
def test_splits_that_make_no_sense_are_refused(lab, sweep, tmp_path, refused, given, message):
    (tmp_path / "new.txt").write_text("\n".join(rf"new{n}\d+" for n in range(9)))
    data = ("data=file", f"data.path={tmp_path}/new.txt")
    assert message in refused(lab.evaluate, tmp_path / "out", f"checkpoint={sweep}/0", *data, given)


def test_training_sees_only_those_rules_and_logs_its_score_on_them(lab, corpus, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    given = ("data.n_rules=3", "trainer.val_rules=4", "+callbacks.spy._target_=spy.Spy")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        run = lab.train(tmp_path / "run", *given, "trainer.max_steps=2")
        from spy import Spy
    assert Spy.trained_on == Spy.scored_on == set(corpus.train[:3])
    for key in ("iil/fact_score", "direct/novel_fact_score", "bits_per_byte"):
        assert lab.curve(run, f"train/{key}").keys() == lab.curve(run, f"val/{key}").keys() == {2}
    assert lab.curve(run, "train/bits_per_byte") != lab.curve(run, "val/bits_per_byte")


SPY = """
from lightning.pytorch import Callback

class Spy(Callback):
    trained_on = set()

    def on_train_batch_start(self, trainer, module, batch, index):
        Spy.trained_on.update(batch.rules)
        Spy.scored_on = {episode.pattern for episode in trainer.datamodule.train_episodes}
"""
