"""Runs against a server on loopback that start a process: a launch to kill, or W&B's service."""

import subprocess
import sys

KEY = "sk-not-a-real-key-0123456789"


def test_a_killed_run_resumes(bench, mock):
    mock.script = ["stop"] * 5 + ["hang"]
    settings = (*mock.settings(), "llm.concurrency=1")
    command = [sys.executable, "-m", "reanalogy", *bench.arguments(*settings)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        reached = mock.hanging.wait(100)
        process.kill()
    assert reached
    (cache,) = (bench.root / "cache/replies").iterdir()
    cache.write_bytes(cache.read_bytes() + b'\n{"prompt_sha256": "torn')
    bench.run(*settings)
    assert list(mock.finished.values()) == [1] * 12
    assert sum(line.startswith('{"prompt_sha256"') for line in cache.read_text().split("\n")) == 13
    assert len(bench.samples("mock")) == 12


def test_the_key_reaches_no_file_and_no_message(bench, mock, monkeypatch, refused):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    mock.script = [400]
    named = (*mock.settings(), "llm.api_key_env=OPENAI_API_KEY")
    assert "refused Bearer [key]" in refused(bench.run, *named, "logger.mode=offline")
    files = [path for path in bench.root.rglob("*") if path.is_file()]
    assert any(path.suffix == ".wandb" for path in files)
    assert not [path for path in files if KEY.encode() in path.read_bytes()]


def test_a_suite_logs_its_figures_to_wandb(lab, tmp_path):
    """A fresh process has imported only what a suite needs."""
    given = ("suite=flore", "llm=oracle", "limit=2", "logger.mode=offline", f"run_dir={tmp_path}")
    assert "W&B failed" not in lab.finish(lab.start("evaluate.py", *given))
    images = list(tmp_path.glob("wandb/offline-*/files/media/images/*.png"))
    assert len(images) == len(list(tmp_path.glob("figures/*.svg"))) > 0
