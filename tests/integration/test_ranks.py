"""Real DDP on gloo, through the command line."""

import json
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

TWENTY_STEPS = ("trainer.max_steps=20", "trainer.val_rules=5")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def agrees(lab, tmp_path_factory):
    """Checks a run against one rank with no accumulation."""
    alone = lab.train(tmp_path_factory.mktemp("alone"), *TWENTY_STEPS)

    def agrees(folder):
        assert lab.curve(folder, "speed/padding") == lab.curve(alone, "speed/padding")
        for metric in ("train/loss", "train/gradient_norm", "val/loss", "val/bits_per_byte"):
            expected, found = lab.curve(alone, metric), lab.curve(folder, metric)
            assert {step: found[step] for step in expected} == pytest.approx(expected, abs=1e-4)

    return agrees


def test_accumulation(lab, agrees, tmp_path):
    agrees(lab.train(tmp_path, *TWENTY_STEPS, "trainer.accumulate_grad_batches=2"))


def test_ranks_that_draw_different_shards_take_the_steps_of_one(lab, tmp_path, capfd):
    recipe = ("data.batch_tokens=49152", "trainer.max_steps=2", "backbone.width=8")
    lab.train(tmp_path / "two", *recipe, "trainer.devices=2")
    assert "Warning" not in capfd.readouterr().err
    one = lab.train(tmp_path / "one", *recipe)
    for metric in ("train/loss", "train/gradient_norm", "speed/padding"):
        assert lab.curve(tmp_path / "two", metric) == pytest.approx(
            lab.curve(one, metric), rel=1e-5
        )


def test_two_ranks_save_by_the_clock_at_one_step(lab, two_ranks):
    saved = set(lab.curve(two_ranks, "train/saved_step").values())
    assert saved and all(step % 10 == 0 for step in saved)


def test_a_sweep_on_two_ranks_has_a_folder_and_a_wandb_run_per_job(lab, agrees, tmp_path):
    command = Path(sys.executable).with_name("reanalogy")
    settings = lab.settings(None, *TWENTY_STEPS, "trainer.devices=2", "logger=wandb", "seed=0,1")
    lab.finish(lab.start(command, "train", "--multirun", *settings, cwd=tmp_path))
    first, second = sorted(path.parent for path in tmp_path.rglob("run.json"))
    assert [path.name for path in tmp_path.glob("runs/*/*")] in (["0", "1"], ["1", "0"])
    agrees(first)
    assert lab.curve(first) != lab.curve(second)
    ids = [path.stem.removeprefix("run-") for path in sorted(tmp_path.rglob("*.wandb"))]
    assert ids == [json.loads((job / "run.json").read_text())["id"] for job in (first, second)]
    assert len(set(ids)) == 2


def test_two_torchrun_nodes(lab, agrees, tmp_path):
    torchrun = ("-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1")
    torchrun += (f"--master-port={free_port()}",)
    settings = lab.settings(None, *TWENTY_STEPS, "trainer.num_nodes=2")
    settings += ["trainer.accumulate_grad_batches=2"]
    command = ("-m", "reanalogy", "train", "--multirun", *settings, "seed=1,0")
    for node in [lab.start(*torchrun, f"--node-rank={n}", *command, cwd=tmp_path) for n in (0, 1)]:
        lab.finish(node)
    (folder,) = tmp_path.glob("runs/*/")
    agrees(folder / "1")


def test_a_requeued_slurm_job_resumes(lab, agrees, tmp_path):
    settings = lab.settings(None, *TWENTY_STEPS, "trainer.devices=2", "trainer.max_time=00:00:00")
    job = {"NTASKS": 2, "NTASKS_PER_NODE": 2, "NNODES": 1, "NODEID": 0, "JOB_ID": 42}
    job |= {"JOB_NAME": "train", "NODELIST": "127.0.0.1"}
    for _ in range(2):  # each launch finds at its tenth step that time is up
        port, tasks = str(free_port()), []
        for rank in (0, 1):
            task = job | {"PROCID": rank, "LOCALID": rank}
            env = {f"SLURM_{name}": str(value) for name, value in task.items()}
            env["MASTER_PORT"] = port
            tasks.append(lab.start("-m", "reanalogy", "train", *settings, env=env, cwd=tmp_path))
        output = [lab.finish(task) for task in tasks]
    assert "Resuming" in output[0]
    (folder,) = tmp_path.glob("runs/*")
    agrees(folder)


def test_an_error_is_reported_once_and_leaves_no_rank_behind(lab, tmp_path):
    process = lab.start(
        "train.py", *lab.settings(tmp_path, "trainer.devices=2", "optimizer.lr=1e30")
    )
    assert lab.finish(process, status=1).count("turned NaN") == 1
    living = [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"]]
    for each in living:
        with suppress(ProcessLookupError):
            assert os.getpgid(each.pid) != process.pid


def test_killed_and_signalled_runs_end_bit_identical(lab, tmp_path):
    recipe = ("backbone=gpt2_tiny", "trainer.devices=2", "trainer.max_steps=200")  # with dropout
    folder, log = tmp_path / "interrupted", tmp_path / "interrupted/metrics.jsonl"

    def launch(*more):
        return lab.start("train.py", *lab.settings(folder, *recipe, *more))

    def once_under_way(process, saved_step):
        while not log.exists() or log.read_text().count("\n") < saved_step + 12:
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.01)
        return process

    killed = once_under_way(launch("checkpoint_every=7"), 0)
    while not (folder / "checkpoints/last.ckpt").exists():  # it is written in the background
        time.sleep(0.01)
    lab.workers_of(killed)[0].kill()  # rank 0, which may be writing a checkpoint
    assert lab.finish(killed, status=1).count("rank has died") == 1
    step = lab.checkpoint(folder)["global_step"]
    assert step % 7 == 0

    def second_rank(process):
        return lab.workers_of(process)[1]

    for number, send, more in [
        (signal.SIGTERM, lambda p, number: second_rank(p).send_signal(number), ()),
        (signal.SIGTERM, lambda p, number: os.killpg(p.pid, number), ("data.workers=1",)),
        (signal.SIGINT, lambda p, number: os.killpg(p.pid, number), ()),
    ]:
        already_logged = log.read_text().count("\n")
        process = once_under_way(launch(*more), already_logged)
        send(process, number)
        assert "Interrupted" in lab.finish(process, status=128 + number)
        assert step < (step := lab.checkpoint(folder)["global_step"]) < 200

    lab.train(folder, *recipe)
    lab.train(tmp_path / "straight", *recipe)
    assert lab.curve(folder) == lab.curve(tmp_path / "straight")
    assert lab.same_weights(folder, tmp_path / "straight")


def test_the_users_own_parts_take_the_same_steps_on_two_ranks(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setattr(sys, "path", list(sys.path))
    parts = ("+model._target_=examples.loss.LabelSmoothing", "trainer.val_rules=2")
    parts += ("+backbone._target_=launch_backbone.Untidy",)
    parts += ("+optimizer._target_=torch.optim.RAdam",)
    parts += ("+scheduler._target_=examples.scheduler.inverse_sqrt", "+scheduler.warmup_steps=2")
    one, two = (lab.train(tmp_path / n, *parts, f"trainer.devices={n}") for n in "12")
    assert lab.checkpoint(two)["state_dict"]["passes"] == 6
    for metric in ("train/loss", "train/lr", "val/loss"):
        assert lab.curve(two, metric) == pytest.approx(lab.curve(one, metric), abs=1e-4)
