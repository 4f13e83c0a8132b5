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
        "two": '{"id": 2, "facts": ["b"], "not": null}',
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


IDS, NAMES = "A-104\nB-770\nC-303\n", "Alice\nBob\nCarol\n"


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("order_id\n", IDS),
        ('"Order ID"\n\n', IDS),
        ("sep=;\nSKU\n", IDS),
        ("Price ($)\n", "1,200\n35\n"),
        ("email\n", "a@b.org\nc@d.org\n"),
        ("Name\n", NAMES),
        ("first_name\n", NAMES),
        ("status\n", "open\nclosed\nopen\n"),
        ("Product name\n", "Desk\nLamp\n"),
        ("Department\n", "Sales\nSupport\n"),
        ("urgency\n", "low\nhigh\n" * 10),
        ("", IDS),
        ("", "12\n7\n12\n"),
        ("", "a.b@c.org\nd@e.org\n"),
        ("", "open\nclosed\nopen\n"),
    ],
)
def test_the_heading_of_a_single_column_is_no_example(read, heading, values):
    assert read("--file t.csv", {"t.csv": heading + values}) == [(tuple(values.split()), ())]


@pytest.mark.parametrize("option", ["", "--column code"])
@pytest.mark.parametrize("values", [IDS, NAMES])
@pytest.mark.parametrize(
    "summary", ["Total", "TOTAL:", "Grand Total", "Total: 3", "Summe", "Sum\nAverage", "(3 rows)"]
)
def test_a_summary_under_a_single_column_is_no_example(read, option, values, summary):
    sets = read(f"--file t.csv {option}", {"t.csv": f"code\n{values}{summary}"})
    assert sets == [(tuple(values.split()), ())]


@pytest.mark.parametrize(
    "text",
    [
        "1,a,10\n2,b,20\nTotal,,30",
        "1,a,10\n2,b,20\n,,30",
        "1,a,10\n2,b,20\n,Mean,15\n,Max,20\nExported by Shop 2.1",
        "1,a,10\n2,b,20\nRazem,,30",
        "1,a,10\nTotal for a,1,10\n2,b,20\nTotal for b,1,20",
        "East,a,10\nEast Total,,10\nWest,b,20\nSubtotal,,20",
    ],
)
def test_a_summary_row_is_skipped_in_every_column(read, text):
    assert read("--file t --column n", {"t": f"id,kind,n\n{text}"}) == [(("10", "20"), ())]


@pytest.mark.parametrize(
    "values",
    [
        ("Blade Runner", "Total Recall"),
        ("Good", "Average", "Poor", "Average"),
        ("Ann", "Max", "Bob"),
        ("MIN-100", "ABC-300", "MAX-200"),
        ("partial", "total", "partial", "total"),
        ("12", "34", "N/A"),
    ],
)
def test_values_that_resemble_a_summary_are_kept(read, values):
    assert read("--file t --column x", {"t": "\n".join(["x", *values])}) == [(values, ())]


@pytest.mark.parametrize(
    ("arguments", "text", "hint"),
    [
        ("--file t.csv", f"id\n{IDS}", "took line 1 for the header"),
        ("--file t.csv", f"id\n{IDS}Total", "summary rows skipped, from line 5"),
        ("--file t.csv --column code", TABLES["title"], "took line 3 for the header"),
        ("--file t.csv --column code", TABLES["empty cells"], "skipped: 2"),
    ],
)
def test_what_is_skipped_is_reported(read, capsys, arguments, text, hint):
    assert read(arguments, {"t.csv": text})
    assert hint in capsys.readouterr().err


@pytest.mark.parametrize("key", ["negatives", "Not", "counter_examples", "reject", "outliers"])
def test_an_unknown_batch_key_is_refused(read, refused, key):
    line = f'{{"facts": ["a"], "source": "mine", "{key}": ["b"]}}'
    assert f"line 1: Unknown key '{key}'" in refused(read, "--batch t", {"t": line})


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
        ("--file t.csv", "id,code\n1,a", "Add --column with one of 'id', 'code'"),
        ("--file t.csv", TABLES["title"], "line 3: there are several columns"),
        ("--file t.csv", f"Orders\nid\n{IDS}", "can't tell whether 'Orders' is the heading"),
        ("--file t.csv", "New York\nParis\nRome", "can't tell whether 'New York'"),
        ("--file t.csv", f"# Exported: 2024-08-12\nid\n{IDS}", "line 1: can't tell"),
        ("--file t.csv", "Kansas City\nNew York\nLos Angeles", "can't tell whether 'Kansas City'"),
        ("--file t.csv", NAMES, "can't tell whether 'Alice' is the heading"),
        ("--file t.csv", "apple\npear\npear\nplum", "can't tell whether 'apple'"),
        ("--file t.csv", "name\nage\ncity", "can't tell whether 'name'"),
        ("--file t.csv", ",,\n1,2\n3,4", "line 2: there are several columns"),
        ("--file t.csv", "code", "can't tell whether 'code'"),
        ("t.csv", "a", "put --file before it"),
        ("a --not t.csv", "b", "'t.csv' is a file"),
        ("a --column id", "", "needs a table"),
        ("--file - --file -", "", "only once"),
        ("--batch t --column id", '{"facts": ["a"]}', "Give no others"),
        ("--batch t", '{"facts": ["a"], "not": ["x"], "not": ["y"]}', "'not' is there twice"),
        ("--batch t", '{"facts": ["a"],}', "line 1: Not valid JSON at column"),
        ("--batch t", '{"facts": ["a"], "not": ""}', "must be a list"),
    ],
)
def test_bad_input_is_refused_with_its_cause(read, refused, arguments, text, message):
    assert message in refused(read, arguments, {"t": text, "t.csv": text})
