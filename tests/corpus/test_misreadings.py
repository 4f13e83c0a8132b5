"""Files that could be misread are read rightly, or draw a notice with the cause.

The cases in cases/ are model-written and model-labelled.
"""

import json
import re
from pathlib import Path

import pytest

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.building import Entry
from reanalogy.corpus.doubts import notices
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.errors import UserError

HERE = Path(__file__).resolve().parent
CASES = list(map(json.loads, (HERE / "cases/rule_files.jsonl").read_bytes().splitlines()))
COPIES = HERE.parents[2] / "shared" / "data" / "corpora"
PLAIN = "[a-z]+\nv\\d+\n[A-F]{4}\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}-{case['name']}")
def test_cases(case, write, capsys):
    path = write(case["name"], case["text"].encode(case["encoding"]))
    for _ in ("built", "cached"):
        kept = sorted(load_corpus("file", path=path).patterns)
        said = capsys.readouterr().err.replace(str(path), "")
        if kept != sorted(case["rules"] or ["?"]):
            assert case["expect"] == "read_or_named"
            assert re.search(case["message"], said, re.IGNORECASE)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", PLAIN + r"/\d{5}/", "--dialect javascript"),
        ("a.txt", PLAIN + r"~^\d+$~u", "delimiters"),
        ("a.txt", "'(\\d+)',\n'(\\w+)',", "quotes"),
        ("a.txt", PLAIN + r"zip = re.compile(r'\d{5}')", "source code"),
        ("a.txt", PLAIN + r"\\d{5}", "doubled backslash"),
        ("a.txt", PLAIN + r"[0-9]\{5\}", "grep"),
        ("a.txt", PLAIN + "# Matches e.g. dates.", "comment"),
        ("a.txt", PLAIN + "e\u0301+.", "NFC"),
        ("a.txt", PLAIN + "\\d+\xa0", "can't be seen"),
        ("a.txt", PLAIN + r"\d+ ", "space"),
        ("a.txt", PLAIN + r"\p{Lu}+\h", "--dialect pcre"),
        ("a.txt", "zip: \\d{5}\ntag: [a-z]+", "name"),
        ("a.txt", "zip \\d{5}\ntag [a-z]+", "name"),
        ("a.txt", "zip\t\\d{5}\ntag\t[a-z]+", "column"),
        ("a.txt", "| Name | Regex |\n|--|--|\n| zip | \\d{5} |", "table"),
        ("a.txt", "- \\d{5}\n- [a-z]+", "bullet"),
        ("a.go", PLAIN, "source code"),
        ("a.csv", "Regex patterns\nid,expr\n1,\\d+\n2,[a-z]+", "column"),
        ("a.csv", "regex;note\n[a-z]+;\\d+\n", "next cell"),
        ("a.csv", "regex,note,id\n(a,b)\\d+\n", "next cell"),
        ("a.csv", "regex,flags\n[a-z]+,i\n", "'flags' beside it"),
        ("a.yaml", "- {regex: '[a-z]+', regex_flag: i}", "'regex_flag' beside it"),
        ("a.yaml", "regex: |\n  [a-z]+\npattern: \\d+", "line end"),
        ("a.toml", 'regex = "\\b[a-z]+"', "backspace"),
    ],
)
def test_the_likely_cause_is_named(write, capsys, name, content, cause):
    load_corpus("file", path=write(name, content))
    assert cause in capsys.readouterr().err


def test_a_doubted_pattern_keeps_its_meaning_and_its_notice_is_saved(write, tmp_path):
    corpus = load_corpus("file", path=write("a.txt", "/[a-z]+/g\n/\\d+/i\n"))
    assert sorted(corpus.patterns) == ["/[a-z]+/g", r"/\d+/i"]
    assert corpus.funnel.notices[0].startswith("line 1 ('/[a-z]+/g') and 1 more: ")
    corpus.save(tmp_path / "saved.json")
    assert Corpus.read(tmp_path / "saved.json") == corpus


def test_ordinary_patterns_draw_no_notice(write):
    rules = [r"/(\d+)/", r'"([^"]*)"', r"/api/v\d+/items", r"ERROR \d+", r"[\b\t]+", r"#\w+"]
    assert not load_corpus("file", path=write("a.txt", "\n".join(rules))).funnel.notices


def test_a_corpus_cached_by_an_older_reader_is_rebuilt(write, monkeypatch):
    path = write("a.txt", PLAIN)
    with monkeypatch.context() as older:
        older.setattr("reanalogy.corpus.loading.READER_VERSION", 0)
        older.setattr("reanalogy.corpus.user_files._text_entries", lambda text: [Entry(".+")])
        assert load_corpus("file", path=path).kept == 1
    assert load_corpus("file", path=path).kept == 3


def test_a_translated_file_is_a_python_corpus(write, capsys):
    python = load_corpus("file", path=write("python.txt", "(?i)[a-z]+\n(?P<n>\\d+)"))
    source = "// a /b/ c\nconst a = /[a-z]+/gi, b = x / y / z;\nf(/(?<n>\\d+)/, RegExp(s), /\\z/)"
    corpus = load_corpus("file", path=write("a.js", source), dialect="javascript")
    assert corpus.fingerprint == python.fingerprint
    assert [message[:7] for message in corpus.funnel.skipped] == ["line 3:"] * 2
    assert "translated from javascript" in capsys.readouterr().err
    with pytest.raises(UserError, match="Only a file"):
        load_corpus("pypi", dialect="pcre")


@pytest.mark.slow
@pytest.mark.skipif(not COPIES.exists(), reason="needs ../shared/data/corpora")
def test_under_one_in_a_thousand_real_patterns_is_doubted(monkeypatch):
    monkeypatch.setenv("REANALOGY_DATA", str(COPIES))
    patterns = PUBLISHED["pypi"].patterns()
    said = notices([Entry(pattern, "x") for pattern in patterns], in_lines=True)
    more = [int(count) for text in said for count in re.findall(r"\) and (\d+) more: ", text)]
    assert 0 < len(said) + sum(more) < len(patterns) / 1000
