"""torchrun and Hydra's launchers. test_slurm.py has those that need a scheduler."""

import shutil
import socket
from pathlib import Path

import pytest

TORCHRUN = ("-m", "torch.distributed.run", "--max-restarts=1")
TWO = ("--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2")
TRAIN = ("-m", "reanalogy", "train")


@pytest.fixture
def here(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "support/launch_callbacks.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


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


def test_a_sweep_on_two_ranks_with_loader_workers_under_joblib(lab, here):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    sweep = ("-m", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    settings = lab.settings(None, "seed=0,1", "data.workers=1", "trainer.devices=2")
    lab.finish(lab.start(*TRAIN, *sweep, *settings, cwd=here))
    (folder,) = here.glob("runs/*/")
    saved = [lab.checkpoint(folder / job) for job in "01"]
    assert [(each["config"]["seed"], each["global_step"]) for each in saved] == [(0, 6), (1, 6)]


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_job_that_fails_elsewhere_fails_the_sweep_with_no_traceback(lab, here, launcher):
    plugin = "joblib" if launcher == "joblib" else "submitit"
    pytest.importorskip(f"hydra_plugins.hydra_{plugin}_launcher")
    settings = lab.settings("sweep", f"hydra/launcher={launcher}", "optimizer.lr=1e30,0.01")
    if launcher == "joblib":  # its own processes must be able to start our workers
        settings += ["hydra.launcher.n_jobs=2", "data.workers=1"]
    assert "turned NaN" in lab.finish(lab.start(*TRAIN, "-m", *settings, cwd=here), status=1)
    assert lab.checkpoint(here / "sweep/1")["global_step"] == 6


def test_a_bad_setting_is_reported_once_under_torchrun(lab, here):
    settings = lab.settings(None, "trainer.devices=2", "backbone.layers=0")
    output = lab.start(*TORCHRUN[:2], *TWO, *TRAIN, *settings, cwd=here).communicate()[0]
    assert output.count("reanalogy: Can't use backbone.layers=0") == 1
