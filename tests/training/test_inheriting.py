"""What a run takes from `init_from`, and which checkpoint a folder means."""

import csv
import json
import shutil

import pytest
import torch

from reanalogy.cli.main import main
from reanalogy.errors import UserError
from reanalogy.models.optimizers import Recipe
from reanalogy.runs.checkpoints import find_checkpoint
from reanalogy.settings import flattened
from reanalogy.training.init_from import FINE_TUNING_LR

SMALL = ("n_rules=1", "top_k=2", "n_facts=2")
SOURCE = {"model.plain_rules": True, "model.rule_last": 0.5, "data.n_counterexamples": 1}


@pytest.fixture(scope="module")
def source(lab, tmp_path_factory):
    """Its file of rules is gone."""
    folder = tmp_path_factory.mktemp("source")
    rules = shutil.copy(lab.rules, folder / "rules.txt")
    settings = [f"{key}={value}" for key, value in SOURCE.items()]
    run = lab.train(folder / "run", f"data.path={rules}", "data.n_facts=3", *settings)
    rules.unlink()
    return run


def tune(folder, *overrides):
    """Trains a step without choosing the corpus or the model, and returns the settings."""
    brief = ["trainer.max_steps=1", "trainer.val_rules=0", "data.batch_tokens=1024"]
    brief = [each for each in brief if not any(o.startswith(each[:-1]) for o in overrides)]
    main(
        ["train", f"run_dir={folder}", "logger=none", "trainer.accelerator=cpu", *brief, *overrides]
    )
    return dict(flattened(record(folder)["config"]))


def record(folder):
    return json.loads((folder / "run.json").read_text())


def results(folder):
    return list(csv.DictReader((folder / "results.csv").read_text().splitlines()))


@pytest.mark.parametrize("preset", [(), ("experiment=reward",), ("optimizer=adam",)])
def test_the_model_layout_and_corpus_are_inherited(source, tmp_path, preset):
    found = tune(tmp_path, f"init_from={source}", *preset)
    expected = SOURCE | {"data.n_facts": [3, 3], "data.name": "file"}
    expected["optimizer.lr"] = 0.0006 if "experiment=reward" in preset else FINE_TUNING_LR
    assert {key: found[key] for key in expected} == expected
    assert (tmp_path / "corpus.json").read_bytes() == (source / "corpus.json").read_bytes()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("model=gpt", {"model.name": "gpt", "data.n_counterexamples": 1}),
        ("model=regpt", {"model.plain_rules": False, "model.rule_last": 0.8}),
        ("model.plain_rules=false", {"model.plain_rules": False, "model.rule_last": 0.5}),
        ("optimizer.lr=0.007", {"optimizer.lr": 0.007}),
        ("experiment=demo", {"data.n_facts": [2, 8], "model.plain_rules": True}),
    ],
)
def test_the_users_overrides_win(source, tmp_path, given, expected):
    found = tune(tmp_path, f"init_from={source}", given)
    assert {key: found[key] for key in expected} == expected


def test_the_users_config_file_wins(source, tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text(
        "# @package _global_\nmodel: {plain_rules: false}\noptimizer: {lr: 0.007}\n"
    )
    mine = ("experiment=mine", f"--config-dir={tmp_path}")
    found = tune(tmp_path / "run", f"init_from={source}", *mine)
    keys = ("model.plain_rules", "optimizer.lr", "model.rule_last")
    assert [found[key] for key in keys] == [False, 0.007, 0.5]


def test_a_recipe_for_new_weights_gives_up_its_rate(lab, source, tmp_path):
    recipe = ("experiment=shipped", "trainer.compile=false", "data=file", f"data.path={lab.rules}")
    assert tune(tmp_path, f"init_from={source}", *recipe)["optimizer.lr"] == FINE_TUNING_LR


def test_a_gpt_stays_one_and_takes_no_reward(lab, tmp_path, refused):
    gpt = lab.train(tmp_path / "gpt", "model=gpt", "trainer.max_steps=1")
    assert tune(tmp_path / "more", f"init_from={gpt}")["model.name"] == "gpt"
    message = refused(tune, tmp_path / "reward", f"init_from={gpt}", "experiment=reward")
    assert "needs a ReGPT that writes python rules" in message


def test_another_dialect_drops_plain_rules_and_takes_no_reward(lab, source, tmp_path, refused):
    (tmp_path / "brics.txt").write_text("\n".join(f"x{n}[a-z]+" for n in range(9)))
    brics = ("data=file", f"data.path={tmp_path}/brics.txt", "data.dialect=brics")
    assert not tune(tmp_path / "run", f"init_from={source}", *brics)["model.plain_rules"]
    assert "brics" in refused(
        tune, tmp_path / "r", f"init_from={source}", "experiment=reward", *brics
    )


def test_a_resume_needs_no_source(source, tmp_path):
    copy = shutil.copytree(source, tmp_path / "source")
    before = tune(tmp_path / "run", f"init_from={copy}")
    shutil.rmtree(copy)
    after = tune(tmp_path / "run", f"init_from={copy}", "trainer.max_steps=2")
    assert after == before | {"trainer.max_steps": 2}


@pytest.mark.parametrize("preset", [(), ("experiment=reward",)])
def test_a_run_from_before_settings_were_inherited_resumes_with_its_own(
    lab, source, tmp_path, preset
):
    then = {"model.plain_rules": False, "model.rule_last": 0.9}
    then["optimizer.lr"] = 0.0006 if preset else 0.007
    command = (f"init_from={source}", *preset)
    old = [f"{key}={value}" for key, value in then.items()] + ["+presets_version=1"]
    tune(tmp_path, *command, *old, "data=file", f"data.path={lab.rules}")
    found = tune(tmp_path, *command, "trainer.max_steps=2")
    assert {key: found[key] for key in then} == then
    assert lab.checkpoint(tmp_path)["global_step"] == 2


def test_an_older_run_resumes_though_its_file_now_gives_other_rules(lab, tmp_path):
    rules = shutil.copy(lab.rules, tmp_path / "rules.txt")
    lab.train(tmp_path / "run", f"data.path={rules}", "trainer.max_steps=1", "+presets_version=1")
    rules.write_text("[a-z]+")
    assert lab.checkpoint(lab.train(tmp_path / "run", f"data.path={rules}"))["global_step"] == 6


def test_tokens_and_flops_count_every_stage(lab, source, tmp_path):
    tune(tmp_path / "run", f"init_from={source}")
    row = results(lab.evaluate(tmp_path / "out", f"checkpoint={tmp_path}/run", *SMALL))[0]
    for key in ("train_tokens", "train_flops"):
        total = lab.checkpoint(source)[key] + lab.checkpoint(tmp_path / "run")[key]
        assert int(row[key]) == record(tmp_path / "run")[key] == total


def test_a_run_that_began_without_a_count_reports_none(lab, source, tmp_path):
    run = shutil.copytree(source, tmp_path / "run")
    uncounted = {k: v for k, v in lab.checkpoint(run).items() if not k.startswith("train_")}
    torch.save(uncounted, run / "checkpoints/last.ckpt")
    settings = [f"{key}={value}" for key, value in SOURCE.items()]
    for steps in (7, 8):
        lab.train(run, "data.n_facts=3", *settings, f"trainer.max_steps={steps}")
    row = results(lab.evaluate(tmp_path / "out", f"checkpoint={run}", *SMALL))[0]
    assert (row["step"], row["train_tokens"], record(run)["train_flops"]) == ("8", "", None)


def test_the_shipped_model_counts_both_its_stages(lab, tmp_path):
    out = lab.evaluate(tmp_path, "data=file", f"data.path={lab.rules}", *SMALL)
    assert 64e6 < int(results(out)[0]["train_tokens"]) < 67e6


STOPPER = (
    "callbacks=early_stopping",
    *(
        f"callbacks.early_stopping.{each}"
        for each in ("patience=1", "monitor=val/loss", "mode=min")
    ),
)


@pytest.mark.parametrize("stop", [("trainer.patience=1",), STOPPER, ()])
def test_after_an_early_stop_a_folder_means_its_best_checkpoint(lab, tmp_path, stop):
    worsening = ("optimizer.lr=30", "optimizer.decay_share=0", "trainer.val_check_interval=1")
    run = lab.train(tmp_path / "run", *worsening, "trainer.val_rules=4", *stop)
    best, last = (lab.checkpoint(run, name) for name in ("best", "last"))
    assert best["global_step"] < last["global_step"]
    meant = best if stop else last
    assert find_checkpoint(run / "checkpoints").stem == ("best" if stop else "last")

    out = lab.evaluate(tmp_path / "out", f"checkpoint={run}", *SMALL)
    main(["export", str(run), "-o", str(tmp_path / "export")])
    exported = json.loads((tmp_path / "export/reanalogy.json").read_text())
    assert int(results(out)[0]["step"]) == exported["global_step"] == meant["global_step"]
    tune(tmp_path / "more", f"init_from={run}", "optimizer.lr=1e-12")
    torch.testing.assert_close(lab.checkpoint(tmp_path / "more")["state_dict"], meant["state_dict"])


def test_an_optimizer_that_we_lack_is_refused():
    with pytest.raises(UserError, match="radam"):
        Recipe("radam", 0.01, 0, 0, 0)
