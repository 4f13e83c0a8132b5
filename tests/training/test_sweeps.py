import json
import os

import pytest
import yaml

from reanalogy.cli import train

ONE = "trainer.max_steps=1"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def records(sweep):
    return {path.parent.name: json.loads(path.read_text()) for path in sweep.glob("*/run.json")}


def test_a_sweep_is_extended_in_its_folder_and_its_jobs_share_a_group(lab, tmp_path):
    lab.train(tmp_path, ONE, "-m", "model=gpt,regpt", "seed=0")
    before = records(tmp_path)
    lab.train(tmp_path, ONE, "-m", "model=gpt,regpt", "seed=1,0")
    after = records(tmp_path)
    assert after.items() > before.items()
    configs = [record["config"] for record in after.values()]
    found = sorted((config["model"]["name"], config["seed"]) for config in configs)
    assert found == [("gpt", 0), ("gpt", 1), ("regpt", 0), ("regpt", 1)]
    (group,) = {config["logger"]["group"] for config in configs}
    assert group.startswith(tmp_path.name)


def test_another_projects_sweep_is_not_written_over(lab, tmp_path, refused):
    (tmp_path / "multirun.yaml").write_text("mine")
    assert "multirun.yaml isn't ours" in refused(lab.train, tmp_path, "-m", "seed=0")
    assert (tmp_path / "multirun.yaml").read_text() == "mine"


def test_jobs_that_differ_only_in_a_limit_are_different_runs(lab, tmp_path):
    lab.train(tmp_path, "-m", "trainer.max_steps=1,2")
    assert [lab.checkpoint(tmp_path / job)["global_step"] for job in "01"] == [1, 2]


def test_a_diverged_job_does_not_end_the_rest(lab, tmp_path, refused):
    assert "diverged: 0" in refused(lab.train, tmp_path, "-m", "optimizer.lr=1e30,0.01")
    assert lab.checkpoint(tmp_path / "1")["global_step"] == 6


@pytest.mark.filterwarnings("ignore")
def test_optuna_gets_each_jobs_objective(lab, tmp_path):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = ("hydra/sweeper=optuna", "hydra.sweeper.n_trials=4", "hydra.sweeper.n_jobs=1")
    search += ("hydra.sweeper.sampler.seed=1", "optimizer.lr=choice(1e30,0.001,0.1)")
    lab.train(tmp_path, "-m", *search, "trainer.val_rules=1", "trainer.max_steps=3")
    rates = {job: record["config"]["optimizer"]["lr"] for job, record in records(tmp_path).items()}
    assert 1e30 in rates.values()
    losses = {lr: lab.curve(tmp_path / job, "val/loss")[3] for job, lr in rates.items() if lr < 1}
    best = yaml.safe_load((tmp_path / "optimization_results.yaml").read_text())
    assert best["best_value"] == min(losses.values()) == losses[best["best_params"]["optimizer.lr"]]


@pytest.mark.parametrize(
    "launcher", ["basic", "joblib", "submitit_local", "submitit_slurm", "slurm"]
)
def test_a_bad_setting_is_one_line_before_anything_is_sent_off(lab, here, capsys, launcher):
    plugin = "joblib" if launcher == "joblib" else "submitit"
    pytest.importorskip(f"hydra_plugins.hydra_{plugin}_launcher")
    with pytest.raises(SystemExit, match="1"):
        lab.train(None, f"hydra/launcher={launcher}", "backbone.layers=0,2", "-m")
    (line,) = capsys.readouterr().err.splitlines()
    assert "backbone.layers=0" in line
    assert not list(here.glob("runs/*/"))


def test_a_setting_may_be_written_as_a_flag(lab, tmp_path, refused):
    lab.train(tmp_path, "trainer.max_steps=1", "--seed=3", "--data.n_facts=[2, 4]")
    config = lab.checkpoint(tmp_path)["config"]
    assert (config["seed"], config["data"]["n_facts"]) == (3, [2, 4])
    assert "seed=VALUE" in refused(lab.train, tmp_path, "--seed", "3")


def test_a_slurm_job_that_began_before_an_upgrade_finds_its_folder(lab, here, monkeypatch):
    for name, value in {"JOB_ID": "7", "JOB_NAME": "job"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    begun = lab.train(
        here / "runs/train-slurm-7-abcdef", "trainer.max_steps=1", "+presets_version=1"
    )
    lab.train(None)
    assert (list(here.glob("runs/*")), lab.checkpoint(begun)["global_step"]) == ([begun], 6)
    lab.train(None, "seed=1", "trainer.max_steps=1")
    assert len(os.listdir("runs")) == 2  # noqa: PTH208


def test_jobs_that_choose_their_folders_side_by_side_get_one_each(lab, tmp_path):
    lab.train(tmp_path, "trainer.max_steps=1", "-m", "seed=0")
    settings = lab.settings(tmp_path, "trainer.max_steps=1", "-m", "seed=1,2,0")
    train.main(settings, train=lambda run, ranks: None)  # as if none had begun yet
    records = sorted(tmp_path.glob("*/run.json"))
    assert [json.loads(path.read_text())["config"]["seed"] for path in records] == [0, 1, 2]
