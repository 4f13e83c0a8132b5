"""Files of version 1 still open. tests/training/run_v1 has the training run."""

import csv
import json
import socket
from pathlib import Path

import pytest

from reanalogy.cli.main import main
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.models.checkpoint import Checkpoint
from reanalogy.models.learner import ByteLearner

pytestmark = pytest.mark.usefixtures("stored", "no_figures")

# As v1/evaluation was launched. The server's address is part of the cache's key.
SUITE = """evaluate suite=reanalogy data=file data.path=corpus.json split=train n_facts=3 limit=1
    llm=openai llm.model=mock llm.base_url=http://127.0.0.1:48611/v1 llm.retries=0 logger=none"""


def document(path):
    return json.loads(Path(path).read_bytes())


def holds(found, expected):
    """Equal, but for keys that were added."""
    if not isinstance(expected, dict):
        return json.dumps(found) == json.dumps(expected)
    return all(key in found and holds(found[key], value) for key, value in expected.items())


@pytest.mark.parametrize("read", [Corpus.read, lambda path: load_corpus("file", path=path)])
def test_a_saved_corpus(read):
    corpus, saved = read("corpus.json"), document("corpus.json")
    for part in ("name", "dialect", "fingerprint", "train", "val", "test"):
        assert holds(getattr(corpus, part), saved[part]), part
    for part in ("read", "dropped", "skipped"):
        assert holds(getattr(corpus.funnel, part), saved["funnel"][part]), part


@pytest.mark.parametrize(("name", "dialect"), [("gpt2", None), ("lfm2", "python")])
def test_an_export(name, dialect, golden):
    checkpoint, origin = Checkpoint.read(Path(name)), document(f"{name}/reanalogy.json")
    for part in ("run_id", "global_step", "config", "corpus_fingerprint", "dialect"):
        assert holds(getattr(checkpoint, part), origin[part]), part
    assert checkpoint.rule_dialect == dialect
    learner = ByteLearner(name, checkpoint.backbone().eval(), dialect)
    bits = learner.bits([("AB-12", "QX-7"), ("v1.2",)], ["ZZ-305", "v10.4"])
    assert bits == pytest.approx(golden[f"export: {name}"], abs=1e-3)


@pytest.mark.parametrize("folder", ["evaluation", "elsewhere"])
def test_a_suite_runs_again_from_its_cached_replies(folder, monkeypatch):
    def refuse(*arguments):
        raise ConnectionRefusedError  # so every reply must come from the cache

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    before = Path("evaluation/samples.jsonl").read_bytes().splitlines()
    run_id = document("evaluation/run.json")["id"]
    main([*SUITE.split(), f"run_dir={folder}"])
    after = [json.loads(line) for line in Path(folder, "samples.jsonl").read_bytes().splitlines()]
    for sample in map(json.loads, before):
        del sample["format_version"]
        assert any(holds(line, sample) for line in after), sample
    assert (document(f"{folder}/run.json")["id"] == run_id) == (folder == "evaluation")


@pytest.mark.parametrize("folders", [["sweep"], ["evaluation"], ["sweep", "evaluation"]])
def test_a_report_gives_the_stored_results_again(folders):
    def rows(folder):
        with Path(folder, "results.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    main(["report", *folders, "-o", "report"])
    stored = [row for folder in folders for row in rows(folder)]
    for before, after in zip(stored, rows("report"), strict=True):
        # A sweep's intervals were a bootstrap's, which had no width where all rules scored alike.
        kept = {key: text for key, text in before.items() if not key.endswith(("_low", "_high"))}
        assert holds(after, kept), before
