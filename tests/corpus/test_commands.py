"""`reanalogy mine` and `reanalogy corpus`."""

import argparse
import csv
import json

import pytest

from reanalogy.cli import corpus, mine
from reanalogy.corpus import SPLITS, load_corpus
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


ODD = [r"/\d+/i", r'r"\d+"', r"# \d+", r"\\d+\w", r"[[:alpha:]]\d+", "\b\\d+\n", r"\d+ #\w", " .+"]
NAMES = ["out.csv", "out.TSV", "out.jsonl", "out.json", "out.txt", "out"]


@pytest.mark.parametrize("name", NAMES)
def test_what_is_written_reads_back_the_same(run, write, tmp_path, name):
    rules = [r"\d{2,3}", r"-?\d+", r"=\w+", r"'@\w+", ' "é"\t.+', "a\r\n\0.+", r'"\w+"']
    rules += ODD
    source = write("rules.json", json.dumps(rules))
    run(corpus, str(source), "--dialect", "python", "-o", name)
    assert sorted(load_corpus("file", path=name).patterns) == sorted(rules)
    if name == "out.csv":
        with (tmp_path / name).open(encoding="utf-8", newline="") as file:
            cells = [row["pattern"] for row in csv.DictReader(file)]
        assert rules[0] in cells
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("name", [*NAMES, None])
def test_mined_rules_read_back_the_same(run, write, name):
    write("tool", "import re\n" + "".join(f"re.compile({rule!r})\n" for rule in ODD))
    printed = run(mine, "tool", *(["-o", name] if name else [])).out
    path = name or write("printed.txt", printed)
    assert sorted(load_corpus("file", path=path).patterns) == sorted(ODD)


@pytest.mark.parametrize("name", NAMES)
def test_the_dialect_and_the_splits_read_back(run, write, name):
    write("a.csv", "regex,split\n[a-z]+&.*a,test\n~(a.*),val\n")
    run(corpus, "a.csv", "--dialect", "brics", "-o", name)
    back = load_corpus("file", path=name)
    assert (back.dialect, back.val, back.test) == ("brics", ("~(a.*)",), ("[a-z]+&.*a",))


def test_an_export_without_marks_reads_back_whole(write):
    rules = json.dumps(ODD + [rf"id{number}-\d+" for number in range(20)])
    whole = load_corpus("file", path=write("a.json", rules), dialect="python")
    rows = ({"pattern": rule, "split": name} for name in SPLITS for rule in whole.split(name))
    back = load_corpus("file", path=write("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert back.fingerprint == whole.fingerprint


def test_a_json_file_holds_one_list(run, write, tmp_path):
    write("a.txt", "[a-z]+\n\\d+\n")
    run(corpus, "a.txt", "-o", "a.json")
    rows = json.loads((tmp_path / "a.json").read_text())
    assert {row["pattern"] for row in rows} == {"[a-z]+", r"\d+"}


def test_the_column_option(run, write):
    write("a.csv", "Carrier,Tracking Number Regex\nNorth,\\d{9}\n")
    printed = run(corpus, "a.csv", "--column", "tracking number regex", "--json")
    assert json.loads(printed.out)["kept"] == 1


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
        (corpus, ["pypi", "-o", "x.parquet"], "Can't write x.parquet"),
        (corpus, ["pypi", "-o", "x.yaml"], "Can't write x.yaml"),
        (corpus, ["pypi", "-o", "x.csv", "--plot", "x.csv"], "End its name in .png"),
        (corpus, ["pypi", "--column", "x"], "Only a file"),
        (mine, ["nowhere", "-o", "x.xlsx"], "Can't write x.xlsx"),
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
