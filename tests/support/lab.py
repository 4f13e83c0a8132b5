import copy
import gc
import json
import os
import signal
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import psutil
import pytest
import torch
import yaml
from wandb.proto.wandb_internal_pb2 import Record

from reanalogy.cli.main import main

ROOT = Path(__file__).parents[2]
PARSED = {}


class Lab:
    """Runs the commands on a small corpus, in this process or in others."""

    def __init__(self, rules):
        self.rules = rules
        self.started = []

    def settings(self, folder, *overrides):
        tiny = {
            "data": "file",
            "data.path": self.rules,
            "data.batch_tokens": 1024,
            "backbone.layers": 2,
            "backbone.width": 32,
            "backbone.heads": 2,
            "backbone.mlp_width": 64,
            "trainer.accelerator": "cpu",
            "trainer.max_steps": 6,
            "trainer.log_every_n_steps": 1,
            "trainer.val_rules": 0,
            "logger": "none",
            "run_dir": folder or "null",
        }
        changed = {override.partition("=")[0] for override in overrides}
        return [f"{key}={value}" for key, value in tiny.items() if key not in changed] + [
            *overrides
        ]

    def train(self, folder, *overrides):
        main(["train", *self.settings(folder, *overrides)])
        return folder

    def evaluate(self, folder, *overrides):
        main(
            ["evaluate", f"run_dir={folder}", "logger=none", "trainer.accelerator=cpu", *overrides]
        )
        return folder

    def start(self, *arguments, env=None, cwd=ROOT):
        """A process in a group of its own, so that it can be signalled with its children."""
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    @staticmethod
    def finish(process, status=0):
        output = process.communicate(timeout=240)[0]
        assert process.returncode == status, output
        # torchrun's agents race each other to exit, and the loser logs a traceback of its own.
        ours = [line for line in output.splitlines() if "distributed/elastic/agent" not in line]
        assert not any("Traceback" in line for line in ours), output
        return output

    @staticmethod
    def workers_of(process):
        """Its ranks or loader workers, in the order in which they were started."""
        children = sorted(psutil.Process(process.pid).children(), key=lambda child: child.pid)
        return [child for child in children if "resource_tracker" not in str(child.cmdline())]

    @staticmethod
    def checkpoint(folder, name="last"):
        return torch.load(folder / f"checkpoints/{name}.ckpt", weights_only=True)

    def same_weights(self, one, other):
        ours, theirs = (self.checkpoint(folder)["state_dict"] for folder in (one, other))
        return all(torch.equal(ours[name], theirs[name]) for name in ours)

    @staticmethod
    def lines(path):
        return [json.loads(line) for line in path.read_text().splitlines()]

    @staticmethod
    def wandb_records(path):
        """They are in LevelDB's log format: chunks with 7-byte headers, in blocks of 32 KiB."""
        content, data = path.read_bytes(), b""
        for start in range(0, len(content), 2**15):
            block = content[start or 7 : start + 2**15]
            while len(block) >= 7:
                _, size, kind = struct.unpack_from("<IHB", block)
                data, block = data + block[7 : 7 + size], block[7 + size :]
                if kind in (1, 4):  # a complete record, or its last chunk
                    yield Record.FromString(data)
                    data = b""

    def curve(self, folder, metric="train/loss"):
        logged = [line for line in self.lines(folder / "metrics.jsonl") if metric in line]
        assert len({line["step"] for line in logged}) == len(logged)
        return {line["step"]: line[metric] for line in logged}


def load_yaml(file, Loader):
    """Parse each config file's text only once."""
    text = file if isinstance(file, str) else file.read()
    if text not in PARSED:
        PARSED[text] = yaml.load(text, Loader)
    return copy.deepcopy(PARSED[text])


@pytest.fixture(scope="session")
def lab(tmp_path_factory, patterns):
    rules = tmp_path_factory.mktemp("rules") / "rules.txt"
    rules.write_text("\n".join(patterns))
    torch.set_num_threads(1)
    lab = Lab(rules)
    # Each fit collects garbage first, which in a process this large takes as long as the fit.
    quick_gc = SimpleNamespace(collect=lambda: 0, freeze=gc.freeze, unfreeze=gc.unfreeze)
    # Hydra composes each config a first time only to read `hydra.mode`, which we never set.
    no_mode = patch("hydra._internal.hydra.Hydra.get_mode", lambda *_, **__: None)
    parse_once = patch(
        "omegaconf.omegaconf.yaml", SimpleNamespace(**vars(yaml) | {"load": load_yaml})
    )
    with patch("reanalogy.data.datamodule.gc", quick_gc), no_mode, parse_once:
        yield lab
    for process in lab.started:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def two_ranks(lab, tmp_path_factory):
    """Twenty steps on two ranks, with no interruption. It saves whenever the ranks are polled."""
    given = ("trainer.devices=2", "trainer.max_steps=20", "checkpoint_minutes=1e-6")
    return lab.train(tmp_path_factory.mktemp("two_ranks"), *given)


@pytest.fixture(scope="session")
def small_regpt():
    """A stored ReGPT, trained so briefly that some of its rules are good, and some are not.

    It is the export of `lab.train(folder, "trainer.max_steps=180", "backbone.width=48")`.
    """
    return Path(__file__).with_name("small_regpt")


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a tiny evaluation's time."""
    monkeypatch.setattr("reanalogy.scoring.Results.figures", lambda self: {})


@pytest.fixture
def short_samples(monkeypatch):
    """An untrained model never ends a fact, so it would decode to the limit every time."""
    monkeypatch.setattr("reanalogy.models.generation.decoding._MOST_STEPS", 8)
