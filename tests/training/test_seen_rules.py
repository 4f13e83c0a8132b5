"""A rule that a model trained on is never scored as unseen."""

import json
import shutil
from itertools import islice

import pytest

from reanalogy import Rule
from reanalogy.cli.main import main
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.building import split_of
from reanalogy.data import FactDataModule, Layout
from reanalogy.training.callbacks import fact_score

TRAIN = tuple(rf"\bkey{n}-[0-9]+" for n in range(4))
VARIANT = r"key0\-\d+"  # another normal form, but the same plain spelling
NEW = tuple(f"new{n}[a-z]+" for n in range(2))


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REANALOGY_CACHE", str(tmp_path / "cache"))


def saved(path, train=(), held_out=(), dialect="python"):
    Corpus("mine", dialect, train, held_out, ()).save(path)
    return f"data.path={path}"


def scored(lab, folder, *overrides):
    lab.evaluate(folder, "top_k=2", "n_facts=2", "methods=direct", "split=val", *overrides)
    return {sample["rule"] for sample in lab.lines(folder / "samples.jsonl")}


@pytest.fixture
def validated(monkeypatch):
    """The rules behind every `val/` score."""
    rules, means = set(), fact_score._means

    def spy(split, samples):
        rules.update(sample.rule for sample in samples if split == "val")
        return means(split, samples)

    monkeypatch.setattr(fact_score, "_means", spy)
    return rules


@pytest.mark.parametrize(
    ("model", "unseen"),
    [
        ("model=regpt", {VARIANT, *NEW}),
        ("model=regpt_plain", {*NEW}),
        ("data.natural_facts=1", {*NEW}),
    ],
)
def test_a_plain_spelling_counts_if_the_model_saw_it(lab, tmp_path, validated, model, unseen):
    corpus = saved(tmp_path / "rules.json", TRAIN, (VARIANT, *NEW))
    run = lab.train(tmp_path / "run", corpus, model, "trainer.max_steps=1", "trainer.val_rules=9")
    assert scored(lab, tmp_path / "out", f"checkpoint={run}") == validated == unseen


def test_an_older_run_scores_only_unseen_rules_too(lab, tmp_path, validated):
    given = (saved(tmp_path / "rules.json", TRAIN, (VARIANT, *NEW)), "model=regpt_plain")
    lab.train(tmp_path / "run", *given, "trainer.val_rules=9", "+presets_version=1")
    assert validated == set(NEW)


def test_an_older_run_whose_first_corpus_is_gone_resumes_with_no_score(lab, tmp_path):
    source = lab.train(tmp_path / "first", saved(tmp_path / "first.json", TRAIN))
    given = (saved(tmp_path / "next.json", NEW[:1], NEW[1:]), f"init_from={source}")
    run = lab.train(tmp_path / "run", *given, "trainer.max_steps=1", "+presets_version=1")
    for path in (tmp_path / "first.json", *tmp_path.rglob("trained_rules_*")):
        path.unlink()
    lab.train(run, *given, "trainer.val_rules=9")
    assert lab.curve(run, "val/loss") and not lab.curve(run, "val/direct/fact_score")


def test_a_data_module_validates_only_on_unseen_rules():
    corpus = Corpus("mine", "python", TRAIN, (VARIANT, TRAIN[1], *NEW), ())
    data = FactDataModule(corpus, Layout(plain_rules=True))
    assert {episode.pattern for episode in data.val_episodes} == set(NEW)


def test_an_earlier_stage_counts_in_another_dialect(lab, tmp_path, validated):
    first = ("a~[0-9]+", "b[a-z]+")  # the first means something else in each dialect
    source = lab.train(tmp_path / "first", saved(tmp_path / "first.json", first))
    corpus = saved(tmp_path / "next.json", ("c[a-z]+",), (*first, "(b)[a-z]+", *NEW), "brics")
    run = lab.train(tmp_path / "next", corpus, f"init_from={source}", "trainer.val_rules=9")
    assert scored(lab, tmp_path / "out", f"checkpoint={run}") == validated == set(NEW)


@pytest.fixture
def orphan(lab, tmp_path):
    """Exports a new run, and deletes the run, its rules and the cache."""

    def orphan(rules, *overrides):
        run = lab.train(tmp_path / "run", f"data.path={rules}", "trainer.max_steps=1", *overrides)
        main(["export", str(run), "-o", str(tmp_path / "export")])
        shutil.rmtree(run)
        shutil.rmtree(tmp_path / "cache")
        rules.unlink()
        return tmp_path / "export"

    return orphan


def test_an_export_needs_no_corpus_and_holds_no_rule(lab, tmp_path, orphan, refused):
    saved(tmp_path / "rules.json", TRAIN)
    export = orphan(tmp_path / "rules.json", "model=regpt_plain")
    assert not any(b"key0" in path.read_bytes() for path in export.iterdir())
    given = (
        f"checkpoint={export}",
        "data=file",
        saved(tmp_path / "t.json", (), (*TRAIN, VARIANT, *NEW)),
    )
    assert scored(lab, tmp_path / "out", *given) == set(NEW)

    (hashes,) = export.glob("trained_rules_*")
    hashes.write_bytes(hashes.read_bytes()[:-9])
    assert "damaged" in refused(scored, lab, tmp_path / "damaged", *given)
    hashes.unlink()
    assert "can't be told from unseen" in refused(scored, lab, tmp_path / "gone", *given)


def test_an_older_export_is_scored_on_the_rules_that_it_cannot_have_seen(lab, tmp_path, orphan):
    corpus = load_corpus("file", path=lab.rules)
    export = orphan(shutil.copy(lab.rules, tmp_path / "rules.txt"), "+presets_version=1")
    next(export.glob("trained_rules_*")).unlink()
    test = saved(tmp_path / "test.json", (), corpus.train[:3] + corpus.test[:3])
    found = scored(lab, tmp_path / "out", f"checkpoint={export}", "data=file", test)
    assert found == set(corpus.test[:3])


def test_the_shipped_model_knows_its_rules_with_no_download(lab, tmp_path):
    test = saved(tmp_path / "test.json", (), (r"\d+", r"^\b[0-9]+\b$", *NEW))
    assert scored(lab, tmp_path / "out", "data=file", test) == set(NEW)


def test_a_varied_rule_is_never_a_held_out_one():
    train = tuple(f"{word}=[0-9]+" for word in ("ab", "cd")) + tuple(
        f"{w}:x+" for w in ("ef", "gh")
    )

    def varied(*held_out):
        corpus = Corpus("mine", "python", train, (), held_out)
        data = FactDataModule(corpus, varied_rules=1, batch_tokens=1024)
        rules = {rule for batch in islice(data.stream(), 3) for rule in batch.rules}
        return rules - {*train, *(Rule(pattern).plain_spelling for pattern in train)}

    made = sorted(varied())
    assert {split_of(Rule(pattern)) for pattern in made} == {"train"}
    assert varied(made[0], rf"\b{made[1]}").isdisjoint(made[:2])


@pytest.mark.parametrize(
    ("overrides", "uploaded"), [((), False), (("logger.log_samples=true",), True)]
)
def test_a_users_rules_reach_wandb_only_on_request(lab, tmp_path, overrides, uploaded):
    corpus = tmp_path / "rules.json"
    Corpus("pypi", "python", TRAIN, NEW[:1], NEW[1:]).save(corpus)  # whatever it calls itself
    given = (f"data.path={corpus}", "trainer.max_steps=1", "trainer.val_rules=2", "logger=wandb")
    run = lab.train(tmp_path / "run", *given, *overrides)
    main(["evaluate", f"checkpoint={run}", f"run_dir={tmp_path}/out", "top_k=2", "n_facts=2"])
    sent = [path.read_bytes() for path in tmp_path.glob("*/wandb/**/*") if path.is_file()]
    assert json.loads((run / "run.json").read_text())["id"].encode() in b"".join(sent)
    assert any(b"new0" in content for content in sent) == uploaded
    assert not any(b"new1" in content for content in sent)
