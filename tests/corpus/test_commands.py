"""`reanalogy mine` and `reanalogy corpus`."""

import argparse
import csv
import json

import pytest

from reanalogy.cli import corpus, mine
from reanalogy.corpus import load_corpus
from reanalogy.corpus.figures import fact_similarity
from reanalogy.errors import UserError


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        command.run(parser.parse_args(arguments))
        return capsys.readouterr()

    return run


def test_from_source_code_to_split_rules(run, write, tmp_path):
    write("src/a.py", "import re\nre.match('[a-z]+', s, re.I)\nre.match('fixed', s)")
    write("src/b.py", "def (")
    assert "1 read, 1 unreadable" in run(mine, "src", "-o", "mined.jsonl").err
    assert run(mine, "src").out == (tmp_path / "mined.jsonl").read_text()

    summary = json.loads(run(corpus, "mined.jsonl", "--json", "-o", "kept.jsonl").out)
    assert (summary["read"], summary["kept"], summary["dropped"]) == (2, 1, {"too_few_facts": 1})
    rule = json.loads((tmp_path / "kept.jsonl").read_text())
    assert rule == {"pattern": "(?i)[a-z]+", "split": rule["split"]}
    assert summary["splits"][rule["split"]] == 1
    assert load_corpus("file", path="kept.jsonl").fingerprint == summary["fingerprint"]


@pytest.mark.parametrize("name", ["out.csv", "out.TSV", "out.txt", "out.yaml", "out"])
def test_what_is_written_reads_back_the_same(run, write, tmp_path, name):
    rules = [r"\d{2,3}", r"-?\d+", r"=\w+", r"'@\w+", ' "é"\t.+', "a\r\n\0.+", r'"\w+"']
    source = write("rules.json", json.dumps(rules))
    run(corpus, str(source), "-o", name)
    assert sorted(load_corpus("file", path=name).patterns) == sorted(rules)
    if name == "out.csv":
        with (tmp_path / name).open(encoding="utf-8", newline="") as file:
            cells = [row["pattern"] for row in csv.DictReader(file)]
        assert rules[0] in cells
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_mined_rules_can_be_a_table(run, write):
    write("a.py", "import re\nre.compile('[a-z]{2,3}')")
    run(mine, "a.py", "-o", "mined.csv")
    assert load_corpus("file", path="mined.csv").patterns == ("[a-z]{2,3}",)


def test_several_corpora_share_a_table_and_a_plot(run, write, tmp_path):
    write("_a$x$.txt", "\\d+\n[a-z]+\n")
    write("none.txt", "(\n")
    out = run(corpus, "_a$x$.txt", "none.txt", "--plot", "figure.svg").out
    rows = [line.split() for line in out.splitlines()]
    assert ["kept", "2", "0"] in rows
    assert ["dropped:", "invalid", "0", "1"] in rows
    figure = (tmp_path / "figure.svg").read_text()
    assert "_a" in figure
    assert "none.txt" in figure


def test_a_saved_corpus_can_be_inspected(run, write):
    saved = load_corpus("file", path=write("a.txt", "[a-z]+&.*a\n"), dialect="brics")
    saved.save("corpus.json")
    assert json.loads(run(corpus, "corpus.json", "--json").out)["fingerprint"] == saved.fingerprint


def test_bad_patterns_are_reported_first_and_as_plain_text(run, write):
    write("a.txt", "".join(f"\x1b[2J]{n}\n" for n in range(30)) + "(\n")
    printed = run(corpus, "a.txt", "--json")
    assert "a.txt, line 31: " in printed.err
    assert "11 more" in printed.err
    assert "\x1b" not in printed.err + printed.out
    assert len(json.loads(printed.out)["skipped"]) == 31


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        (corpus, ["pipy"], "neither a file nor one of local, pypi"),
        (corpus, ["a.txt", "-o", "./a.txt"], "overwrite an input"),
        (corpus, ["a.txt", "-o", "empty"], "not a regular file"),
        (corpus, ["a.txt", "a.txt", "-o", "out.jsonl"], "one corpus"),
        (corpus, ["a.txt", "--plot", "figure.doc"], ".png"),
        (mine, ["nowhere"], "not a file, a folder or a git URL"),
        (corpus, ["local", "-o", "a.txt"], "a.txt exists.*--force"),
        (corpus, ["a.txt", "-o", "a.txt", "--force"], "overwrite an input"),
        (mine, ["empty", "-o", "a.txt"], "a.txt exists.*--force"),
        (mine, ["empty", "-o", "a.txt", "--force"], "no Python file"),
        (mine, [".", "-o", "source.py"], "overwrite an input"),
    ],
)
def test_mistakes_are_explained_and_nothing_is_lost(run, write, command, arguments, message):
    rules = write("a.txt", "[a-z]+")
    (rules.parent / "empty").mkdir()
    with pytest.raises(UserError, match=message):
        run(command, *arguments)
    assert rules.read_text() == "[a-z]+"


def test_only_force_replaces_a_file_and_never_with_nothing(run, write):
    write("a.txt", "[a-z]+")
    write("none.py", "x = 1")
    rules, figure = write("out.jsonl", "mine"), write("out.svg", "mine")
    with pytest.raises(UserError, match=r"out\.svg exists"):
        run(corpus, "a.txt", "--plot", "out.svg")
    with pytest.raises(UserError, match="no regex"):
        run(mine, "none.py", "-o", "out.jsonl", "--force")
    assert rules.read_text() == figure.read_text() == "mine"
    run(corpus, "a.txt", "-o", "out.jsonl", "--plot", "out.svg", "--force")
    assert "[a-z]+" in rules.read_text()
    assert "<svg" in figure.read_text()


def test_similarity_is_the_mean_jaccard_index_of_character_sets():
    assert fact_similarity(["ab", "bba", "bc"]) == pytest.approx((1 + 1 / 3 + 1 / 3) / 3)
