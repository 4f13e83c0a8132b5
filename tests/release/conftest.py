"""What commit 5b12bf2 promised. Its own code gave every expected value and wrote all of v1/.

A failure here means that a user's program or file would break: mend the code, not the value.
"""

import json
import shutil
from pathlib import Path

import pytest

from reanalogy.corpus import load_corpus

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def golden():
    return json.loads((HERE / "golden.json").read_bytes())


@pytest.fixture(scope="session", params=["python", "brics"])
def corpus(request):
    return load_corpus("file", path=HERE / f"{request.param}.txt", dialect=request.param)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Works in a copy of v1/, since the paths in stored settings are relative to it."""
    monkeypatch.chdir(shutil.copytree(HERE / "v1", tmp_path / "v1"))
    monkeypatch.setenv("REANALOGY_CACHE", str(tmp_path / "v1/cache"))
