"""Building a corpus from several processes, and mining a git repository."""

import subprocess
import sys

import pytest

from reanalogy.corpus import Corpus
from reanalogy.corpus.mining import mine
from reanalogy.errors import UserError

TINY = Corpus("tiny", "python", (r"\d+",), (), ())
RANK = """
import sys
from reanalogy.corpus import Corpus
from reanalogy.corpus.cache import cached

def build():
    print("building", flush=True)
    sys.stdin.read()
    return Corpus("tiny", "python", (r"\\d+",), (), ())

print(cached("tiny", "key", build).fingerprint, "torch" in sys.modules)
"""


@pytest.fixture
def start_rank(tmp_path, monkeypatch):
    monkeypatch.setenv("REANALOGY_CACHE", str(tmp_path))
    ranks = []

    def start():
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        ranks.append(subprocess.Popen([sys.executable, "-c", RANK], text=True, **pipes))
        return ranks[-1]

    yield start
    for rank in ranks:
        rank.kill()
        rank.wait()


def test_of_several_ranks_only_one_builds(start_rank):
    first = start_rank()
    assert first.stdout.readline() == "building\n"
    others = [start_rank(), start_rank()]
    assert all("Waiting" in rank.stderr.readline() for rank in others)
    for rank in [first, *others]:
        assert rank.communicate(timeout=60)[0] == f"{TINY.fingerprint} False\n"


def test_a_killed_build_is_taken_over(start_rank):
    first = start_rank()
    assert first.stdout.readline() == "building\n"
    second = start_rank()
    assert "Waiting" in second.stderr.readline()
    first.kill()
    assert second.communicate(timeout=60)[0] == f"building\n{TINY.fingerprint} False\n"


def test_a_git_url(tmp_path):
    repository = tmp_path / "repo"
    (repository / "pkg").mkdir(parents=True)
    (repository / "pkg/a.py").write_text("import re\nre.match('a+', s)")
    (tmp_path / "outside.py").write_text("import re\nre.match('no', s)")
    (repository / "link.py").symlink_to(tmp_path / "outside.py")
    git = ["git", "-C", repository, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    url = repository.as_uri()
    assert mine([url])[0] == [{"pattern": "a+", "file": "pkg/a.py", "line": 2, "repository": url}]
    with pytest.raises(UserError, match="Can't clone"):
        mine([(tmp_path / "missing").as_uri()])
