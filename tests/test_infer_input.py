"""What `reanalogy infer` reads from arguments, files and tables, before any model sees it."""

import io
import sys
from pathlib import Path

import pytest

from reanalogy import Rule
from reanalogy.cli.main import main


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Writes files, runs the command, and returns the sets that reach the search."""
    sets = []

    def infer_rules(model, given):
        sets.extend(given)
        return [[Rule(".*")] for _ in given]

    def read(arguments, files):
        for name, text in files.items():
            Path(name).write_text(text, encoding="utf-8", newline="")
        main(["infer", *arguments.split()])
        return sets

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("reanalogy.inference.infer_rules", infer_rules)
    return read


def test_every_file_counts_with_its_repeats_and_order(read):
    sets = read("c --file one --file two --not x --not x", {"one": "b\na\nb", "two": "a\n"})
    assert sets == [(("c", "b", "a", "b", "a"), ("x",))]


def test_every_batch_and_both_names_for_counterexamples_count(read):
    files = {
        "one": '{"facts": ["a"], "not": ["x"], "counterexamples": ["y"]}',
        "two": '{"facts": ["b"], "not": null}',
    }
    assert read("--batch one --batch two", files) == [(("a",), ("x", "y")), (("b",), ())]


TABLES = {
    "plain": 'id,code\n1,"a,1"\n2,b2\n',
    "tabs": "code\tid\na,1\t1\nb2\t2",
    "spreadsheet": "\ufeffsep=;\r\nid;Code;\r\n1;a,1;\r\n;;\r\n2;b2;\r\n",
    "title": 'code\n\nid,code\n1,"a,1"\n2,b2',
    "one column": "code\na,1\nb2",
    "spaced": 'id, code\n1, "a,1"\n2, b2',
    "aligned": "code | id\na,1  | 1\nb2   | 2",
    "joined": "id;code\n1;a,1\nid;code\n2;b2",
    "empty cells": "id;code\n0;\n1;a,1\n3\n2;b2",
    "heading of two lines": 'n;"long\nname";code\n1;1;a,1\n2;2;b2',
    "long cell": f"id;code\n{'1' * 200_000};a,1\n2;b2",
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_column_reads_the_same_however_it_was_saved(read, kind):
    assert read("--file t.csv --column code", {"t.csv": TABLES[kind]}) == [(("a,1", "b2"), ())]


def test_a_column_may_be_piped_and_keeps_its_spaces(read, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ID,id\n1, a\n2,b ")))
    assert read("--column id", {}) == [((" a", "b "), ())]


@pytest.mark.parametrize(
    ("arguments", "text", "hint"),
    [
        ("t.csv", "a", "put --file before it"),
        ("a --not t.csv", "b", "'t.csv' is a file"),
        ("--file t.csv", "id,code\n1,a", "add --column"),
        ("--file t.csv --column code", TABLES["title"], "took line 3 for the header"),
        ("--file t.csv --column code", TABLES["empty cells"], "skipped: 2"),
        ("--file t.csv --column id", TABLES["empty cells"], "too few cells, from line 4"),
    ],
)
def test_what_may_be_a_mistake_gets_a_notice(read, capsys, arguments, text, hint):
    assert read(arguments, {"t.csv": text})
    assert hint in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("--file t --column day", "id;\x1b[2J\n1;a", r"Choose from 'id', '\x1b[2J'"),
        ("--file t --column id", "id,id\n1,2", "several columns"),
        ("--file t --column id", "n,id\n1,2\n1,200,3", "t, line 3: 3 cells under 2"),
        ("--file t --column id", 'n,id\n1,"2\n3,4\n5,6', "t, line 2: a quote is never closed"),
        ("--file t --column id", 'n,id\n1,"2"x', "t, line 2: not valid CSV"),
        ("--file t --column id", "n,id\n1,", "nothing under 'id'"),
        ("--file t --column id", "", "it is empty"),
        ("--file t --column id --column n", "n,id\n1,2", "one column"),
        ("a --column id", "", "needs a table"),
        ("--file - --file -", "", "only once"),
        ("--batch t --column id", '{"facts": ["a"]}', "Give no others"),
        ("--batch t", '{"facts": ["a"], "not": ["x"], "not": ["y"]}', '"not" is there twice'),
        ("--batch t", '{"facts": ["a"],}', "line 1: Not valid JSON at column"),
        ("--batch t", '{"facts": ["a"], "not": ""}', "must be a list"),
    ],
)
def test_bad_input_is_refused_with_its_cause(read, refused, arguments, text, message):
    assert message in refused(read, arguments, {"t": text})
