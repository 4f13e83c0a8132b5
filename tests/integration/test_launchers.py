"""torchrun and Hydra's launchers. test_slurm.py has those that need a scheduler."""

import json
import os
import shutil
import socket
from pathlib import Path

import pytest

from reanalogy.utils.terminal import notice, progress

TORCHRUN = ("-m", "torch.distributed.run", "--max-restarts=1")
TWO = ("--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2")
TRAIN = ("-m", "reanalogy", "train")


@pytest.fixture
def here(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "support/launch_callbacks.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize("nodes", [1, 2])
def test_torchrun_resumes_after_a_rank_is_killed(lab, here, two_ranks, nodes):
    places = [TWO]
    if nodes == 2:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            master = ("--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}")
        places = [("--nnodes=2", f"--node-rank={node}", *master) for node in range(nodes)]
    given = (f"trainer.num_nodes={nodes}", f"trainer.devices={2 // nodes}", "checkpoint_every=10")
    given += ("trainer.max_steps=20", "+callbacks.die._target_=launch_callbacks.DieOnce")
    settings = lab.settings(None, *given)
    agents = [lab.start(*TORCHRUN, *place, *TRAIN, *settings, cwd=here) for place in places]
    outputs = [agent.communicate(timeout=300)[0] for agent in agents]
    assert not any(agent.returncode for agent in agents), outputs
    assert "STARTS AT STEP 10" in outputs[0]
    (folder,) = here.glob("runs/*")
    assert lab.same_weights(folder, two_ranks)


@pytest.mark.slow
@pytest.mark.parametrize("more", ["trainer.devices=1", "trainer.devices=2"])
def test_a_sweep_with_loader_workers_under_joblib(lab, here, more):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    sweep = ("-m", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    settings = lab.settings(None, "seed=0,1", "data.workers=1", more)
    lab.finish(lab.start(*TRAIN, *sweep, *settings, cwd=here))
    (folder,) = here.glob("runs/*/")
    saved = [lab.checkpoint(folder / job) for job in "01"]
    assert [(each["config"]["seed"], each["global_step"]) for each in saved] == [(0, 6), (1, 6)]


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


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_job_that_fails_elsewhere_fails_the_sweep_with_no_traceback(lab, here, launcher):
    plugin = "joblib" if launcher == "joblib" else "submitit"
    pytest.importorskip(f"hydra_plugins.hydra_{plugin}_launcher")
    settings = lab.settings("sweep", f"hydra/launcher={launcher}", "optimizer.lr=1e30,0.01")
    assert "turned NaN" in lab.finish(lab.start(*TRAIN, "-m", *settings, cwd=here), status=1)
    assert lab.checkpoint(here / "sweep/1")["global_step"] == 6


@pytest.mark.slow
def test_a_bad_setting_is_said_once_under_torchrun(lab, here):
    settings = lab.settings(None, "trainer.devices=2", "backbone.layers=0")
    output = lab.start(*TORCHRUN[:2], *TWO, *TRAIN, *settings, cwd=here).communicate()[0]
    assert output.count("reanalogy: Can't use backbone.layers=0") == 1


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


def test_jobs_that_choose_their_folders_side_by_side_get_one_each(lab, tmp_path, monkeypatch):
    lab.train(tmp_path, "trainer.max_steps=1", "-m", "seed=0")
    monkeypatch.setattr("reanalogy.training.train.train", lambda *_: 0.0)  # none has begun yet
    lab.train(tmp_path, "trainer.max_steps=1", "-m", "seed=1,2,0")
    records = sorted(tmp_path.glob("*/run.json"))
    assert [json.loads(path.read_text())["config"]["seed"] for path in records] == [0, 1, 2]


def test_a_log_file_gets_whole_progress_lines(capsys):
    with progress("Working", 1000, "items") as bar:
        for _ in range(1000):
            bar.update()
        notice("Half a word")
    first, said, last = capsys.readouterr().err.removesuffix("\n").split("\n")
    assert (" 0/1000" in first, said, "1000/1000" in last) == (True, "Half a word", True)
    assert "\r" not in first + last
