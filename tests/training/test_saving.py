"""Checkpoints are written in the background, and the time that training loses is logged."""

import json
import pickle
import shutil
import threading
import time

import pytest
import torch

from reanalogy.errors import UserError
from reanalogy.models import checkpoint_io, module
from reanalogy.models.checkpoint_io import AtomicCheckpointIO, host_copy
from reanalogy.training.callbacks import speed

BACKGROUND = {"background": True}


@pytest.fixture
def disk(monkeypatch):
    """Holds every write until `disk.free` is set, and lists the steps and names written."""
    write = checkpoint_io.write_checkpoint

    def held(contents, path):
        held.busy.set()
        assert held.free.wait(120), "training waited for the write"
        write(contents, path)
        held.written.append((contents["global_step"], path.stem))

    held.busy, held.free, held.written = threading.Event(), threading.Event(), []
    monkeypatch.setattr(checkpoint_io, "write_checkpoint", held)
    return held


def at_step(monkeypatch, step, action):
    loss, steps = module.summed_loss, iter(range(1, 99))

    def acting(*given):
        if next(steps) == step:
            action()
        return loss(*given)

    monkeypatch.setattr(module, "summed_loss", acting)


def test_training_continues_during_a_write_of_an_earlier_step(lab, tmp_path, disk, monkeypatch):
    at_step(monkeypatch, 6, disk.free.set)
    kept = lab.checkpoint(lab.train(tmp_path / "long", "keep_every=3"), "step_000003")
    ended = lab.checkpoint(lab.train(tmp_path / "short", "trainer.max_steps=3"))
    torch.testing.assert_close(kept["state_dict"], ended["state_dict"], atol=0, rtol=0)
    states = [saved["optimizer_state"]["state"] for saved in (kept, ended)]
    torch.testing.assert_close(*states, atol=0, rtol=0)


def test_a_slow_disk_skips_a_stale_last_and_nothing_else(tmp_path, disk):
    writer = AtomicCheckpointIO()
    for step in (1, 2, 3):
        writer.save_checkpoint({"global_step": step}, tmp_path / "last.ckpt", BACKGROUND)
        assert disk.busy.wait(60)
    both = BACKGROUND | {"more_paths": [tmp_path / "last.ckpt"]}
    writer.save_checkpoint({"global_step": 4}, tmp_path / "best.ckpt", both)
    assert writer.saved_step is None
    threading.Timer(0.2, disk.free.set).start()
    writer.save_checkpoint({"global_step": 5}, tmp_path / "last.ckpt")
    assert disk.written == [(1, "last"), (4, "best"), (4, "last"), (5, "last")]


def test_no_write_follows_one_that_failed(tmp_path, disk):
    writer = pickle.loads(pickle.dumps(AtomicCheckpointIO()))  # as under ddp_spawn
    (tmp_path / "best.ckpt").mkdir()
    for name in ("best.ckpt", "last.ckpt"):
        writer.save_checkpoint({"global_step": 1}, tmp_path / name, BACKGROUND)
    disk.free.set()
    for _ in range(2):
        with pytest.raises(UserError, match=r"Can't write .*best"):
            writer.wait()
    assert not (tmp_path / "last.ckpt").exists()


def test_the_state_is_copied_once_for_all_its_files(lab, tmp_path, monkeypatch):
    copies = []
    monkeypatch.setattr(checkpoint_io, "host_copy", lambda c: copies.append(host_copy(c)) or c)
    lab.train(tmp_path, "keep_every=6", "trainer.val_rules=1")
    assert len(list(tmp_path.glob("checkpoints/*.ckpt"))) == 3
    (copy,) = copies
    assert copy["optimizer_state"] is copy["optimizer_states"][0]


def test_a_failed_write_ends_the_run_and_leaves_the_last_good_one(
    lab, tmp_path, refused, monkeypatch
):
    lab.train(tmp_path, "trainer.max_steps=2")

    def full(contents, file):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(torch, "save", full)
    message = refused(lab.train, tmp_path, "checkpoint_every=4", "trainer.max_steps=9999")
    assert "No space left" in message
    assert lab.checkpoint(tmp_path)["global_step"] == 2
    assert [path.name for path in tmp_path.glob("checkpoints/*")] == ["last.ckpt"]


@pytest.mark.parametrize(("minutes", "steps"), [("1e-9", [1, 2, 3]), ("10", [3])])
def test_saves_go_by_the_clock(lab, tmp_path, monkeypatch, minutes, steps):
    saved = []
    monkeypatch.setattr(checkpoint_io, "host_copy", lambda c: saved.append(c["global_step"]) or {})
    lab.train(tmp_path, f"checkpoint_minutes={minutes}", "trainer.max_steps=3")
    assert saved == steps


@pytest.mark.parametrize("written", [False, True])
def test_a_killed_run_starts_again_only_if_no_write_had_ended(
    lab, tmp_path, refused, disk, monkeypatch, written
):
    def die():
        disk.free.set()
        raise UserError("Killed.")

    def finish_writing():
        disk.free.set()
        while not disk.written:
            time.sleep(0.01)
        time.sleep(0.2)

    at_step(monkeypatch, 6, die)
    if written:
        at_step(monkeypatch, 4, finish_writing)
    refused(lab.train, tmp_path, "checkpoint_every=3")
    shutil.rmtree(tmp_path / "checkpoints")
    if written:
        assert "checkpoints are gone" in refused(lab.train, tmp_path)
    else:
        assert len(lab.curve(lab.train(tmp_path))) == 6


def test_the_share_of_training_leaves_out_compiling_and_counts_saving(lab, tmp_path, monkeypatch):
    """On a clock that gives the first step 1,000 s, any other 10 s, and a save 5 s."""
    clock, loss = [1.0], module.summed_loss

    def spend(seconds):
        clock[0] += seconds

    monkeypatch.setattr(speed, "time", type("Time", (), {"perf_counter": lambda: clock[0]}))
    monkeypatch.setattr(module, "summed_loss", lambda *given: spend(10) or loss(*given))
    at_step(monkeypatch, 1, lambda: spend(990))
    monkeypatch.setattr(checkpoint_io, "host_copy", lambda c: spend(5) or host_copy(c))
    shares = lab.curve(lab.train(tmp_path, "checkpoint_every=3"), "speed/training_share")
    assert [shares[step] for step in (3, 4, 6)] == pytest.approx([1, 30 / 35, 50 / 55])
    assert json.loads((tmp_path / "run.json").read_text())["training_share"] == pytest.approx(5 / 6)
