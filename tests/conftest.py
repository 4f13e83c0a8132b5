import base64
import gzip
import json
import os
import re

import pytest
from hypothesis import settings

# Before torch is imported. On a busy machine, its threads would spend their time waiting.
os.environ["OMP_NUM_THREADS"] = "1"

pytest_plugins = ["bench", "fake_learner", "lab"]  # in support/

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if item.path.parent.name == "integration":
        item.add_marker("integration")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Nothing of the user's is read or written, and nothing leaves this machine."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("WANDB_", "SLURM_"))]:
            patch.delenv(name)
        patch.setenv("REANALOGY_CACHE", str(home / "cache"))
        patch.setenv("WANDB_MODE", "offline")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR", "NETRC"):
            patch.setenv(name, str(home / name.lower()))
        if os.uname().sysname == "Linux":
            patch.setenv("GLOO_SOCKET_IFNAME", "lo")
        yield


@pytest.fixture(scope="session")
def patterns():
    """A small corpus that a tiny model can learn in seconds."""
    words = ["id", "v", "key", "run", "no", "tag", "ref", "x", "at", "pin"]
    signs = ["-", "=", ":", "_", " ", "/"]
    tails = [r"\d+", r"[a-z]+", r"[A-Z]{3}", r"\d{2}\.\d", r"[a-f]{2,6}"]
    return [word + sign + tail for word in words for sign in signs for tail in tails]


@pytest.fixture
def refused(capsys):
    """Runs a command that must fail, and returns its message."""

    def refused(command, *arguments):
        with pytest.raises(SystemExit) as stop:
            command(*arguments)
        assert stop.value.code == 1
        return capsys.readouterr().err.splitlines()[-1]

    return refused


@pytest.fixture(scope="session")
def packed_samples():
    """Returns the samples that a report's text holds for its browser."""

    def unpack(page):
        packed = re.search(r'id="packed".*?>(.*?)<', page)[1]
        columns = json.loads(gzip.decompress(base64.b64decode(packed)))
        values = [[column["values"][at] for at in column["index"]] for column in columns.values()]
        return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]

    return unpack
