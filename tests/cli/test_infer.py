import io
import json
import re
import sys
from itertools import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reanalogy import RuleError, infer
from reanalogy.cli.main import main

DATES = ["2024-01-05", "1999-12-31", "2007-06-18"]


def assert_sound(facts, counterexamples=()):
    rules = infer(facts, counterexamples=counterexamples)
    assert rules
    for rule in rules:
        assert all(re.fullmatch(rule.pattern, text) for text in [*facts, *rule.examples])
        assert not any(re.fullmatch(rule.pattern, text) for text in counterexamples)
        assert not set(rule.examples) & set(facts)
    return rules[0].pattern


@pytest.mark.parametrize(
    ("facts", "alike", "malformed"),
    [
        (DATES, "2031-11-09", "2031-11-9x"),
        (["2024-01-05", "2024-01-07"], "1999-12-31", "99-12-31"),
        (["INV-2024-001"], "INV-2023-947", "INV-2023"),
        (["alice@example.com", "bob@test.org"], "dave@mail.net", "dave.mail.net"),
        (["José García", "Zoë Müller"], "Åsa Öst", "Åsa"),
        ([f"{'long line ' * 9}{n} ms" for n in (7, 120)], f"{'long line ' * 9}45 ms", "45 ms"),
    ],
)
def test_the_first_rule_is_of_the_right_kind(facts, alike, malformed):
    best = assert_sound(facts)
    assert re.fullmatch(best, alike)
    assert not re.fullmatch(best, malformed)


def test_examples_beyond_the_prompt_count_too():
    assert_sound([*(f"id-{n}" for n in range(3000)), "id-7 (old)", "ID-"])


def test_a_counterexample_changes_the_rule_or_is_ruled_out_by_name():
    assert "?!" not in assert_sound(["2024-01-05", "2024-03-17"], ["1999-01-05"])
    assert_sound([str(n) for n in range(10, 99) if n != 42], ["42"])
    assert_sound(["90210", "10001", "60614"], [f"{n:05}" for n in range(0, 99_999, 23)])


@settings(max_examples=25)
@given(st.lists(st.text("aB1 -.(\\\n\0é٣|", max_size=9), min_size=1, max_size=5, unique=True))
def test_any_strings_get_a_sound_rule(strings):
    assert_sound(strings[::2], strings[1::2])


@pytest.mark.parametrize(
    ("facts", "more", "message"),
    [
        ([], {}, "no examples"),
        ("abc", {}, "list of strings"),
        ([1], {}, "must be strings"),
        (["a", "b"], {"counterexamples": ["b"]}, "'b' is both"),
        (["a" * 1001], {}, "over 1,000"),
        (["\udcff"], {}, "valid Unicode"),
        (["a"], {"n": 0}, "at least 1"),
        (["a"], {"syntax": "js"}, "python, javascript, pcre"),
        (map(str, range(100_001)), {}, "over 100,000 different"),
        (repeat("a"), {}, "over 10,000,000"),
    ],
)
def test_bad_input(facts, more, message):
    with pytest.raises(RuleError, match=message):
        infer(facts, **more)


@pytest.fixture
def printed(capsys):
    def printed(*arguments):
        main(["infer", *map(str, arguments)])
        return capsys.readouterr().out

    return printed


def test_outliers_are_left_out_and_listed_only_on_request(printed):
    clean = [f"20{day:02}-{day % 12 + 1:02}-{day:02}" for day in range(1, 29)]
    dirty = [*clean[:9], "N/A\x1b", *clean[9:]]
    best, expected = infer(dirty, outliers=True)[0], infer(clean)[0].pattern
    assert (best.pattern, best.outliers) == (expected, ("N/A\x1b",))
    lines = printed(*dirty, "--outliers").splitlines()
    assert (lines[0], lines[-1]) == (expected, r"    N/A\x1b")
    assert json.loads(printed(*dirty, "--outliers", "--json"))["outliers"] == ["N/A\x1b"]
    assert json.loads(printed(*DATES, "--outliers", "--json"))["outliers"] == []
    assert_sound(dirty)


def test_syntax_and_anchors_reach_the_output(printed):
    facts, unwanted = ["1/2", "٣/4"], "12/3"
    (best,) = infer(facts, counterexamples=[unwanted], n=1, syntax="javascript", anchored=True)
    assert re.fullmatch(r"\^.*\\/.*\$", best.pattern)
    verdicts = [bool(re.search(best.pattern, text, re.ASCII)) for text in [*facts, unwanted]]
    assert verdicts == [True, True, False]
    output = printed(*facts, "--not", unwanted, "--syntax", "javascript", "--anchored")
    assert output.splitlines()[0] == best.pattern


def test_arguments_a_file_a_pipe_and_a_batch_agree(tmp_path, monkeypatch, printed):
    expected = printed(*DATES, "--not", "x", "--json")
    (tmp_path / "dates.txt").write_text("\r\n".join(DATES) + "\r\n\r\n", "utf-16")
    assert printed("--file", tmp_path / "dates.txt", "--json") == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(DATES).encode())))
    assert printed("--json") == expected
    (tmp_path / "sets.jsonl").write_text(f"{json.dumps({'facts': DATES})}\n\n" * 2)
    assert printed("--batch", tmp_path / "sets.jsonl") == expected * 2
    assert printed(*DATES).splitlines()[0] == json.loads(expected)["rules"][0]["pattern"]
    assert printed("a1 ", "a22 ").splitlines()[0].endswith(r"\x20")
    assert "\x1b" not in printed("\x1b[2J1", "\x1b[2J2")


def test_a_bad_batch_is_refused_before_any_work(tmp_path, refused, capsys):
    for line in (
        '{"facts": "a"}',
        '{"fact": ["a"]}',
        "[" * 100_000,
        '{"facts": ["a"], "not": ["a"]}',
    ):
        (tmp_path / "sets.jsonl").write_text(f'{{"facts": ["a"]}}\n{line}')
        assert "line 2" in refused(main, ["infer", "--batch", str(tmp_path / "sets.jsonl")])
