"""A run that is hung up on, or loses its output or a process."""

import os
import signal
import time


def under_way(lab, folder, *overrides):
    process = lab.start("train.py", *lab.settings(folder, "trainer.max_steps=9999", *overrides))
    while not (folder / "metrics.jsonl").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    return process


def test_a_hang_up_saves_first(lab, tmp_path):
    process = under_way(lab, tmp_path, "data.workers=1")
    os.killpg(process.pid, signal.SIGHUP)
    assert "Interrupted" in lab.finish(process, status=129)
    assert lab.checkpoint(tmp_path)["global_step"] == max(lab.curve(tmp_path))


def test_a_closed_pipe_saves_first(lab, tmp_path):
    process = under_way(lab, tmp_path, "trainer.val_rules=1", "trainer.val_check_interval=5")
    process.stdout.close()
    assert process.wait(timeout=120) == 141
    assert lab.checkpoint(tmp_path)["global_step"] == max(lab.curve(tmp_path))


def test_a_killed_worker_is_named_without_a_traceback(lab, tmp_path):
    process = under_way(lab, tmp_path, "data.workers=1")
    lab.workers_of(process)[-1].kill()
    assert lab.finish(process, status=1).count("loader worker has died") == 1
