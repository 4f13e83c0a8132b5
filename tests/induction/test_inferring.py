"""The quality of `infer`'s answers. Most tests try the search alone, with a stand-in model."""

import json
import re
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reanalogy import Rule, infer
from reanalogy.induction.inferring import infer_rules
from reanalogy.induction.outliers import outliers

LINES = Path(__file__).with_name("cases").joinpath("infer.jsonl").read_text("utf-8").splitlines()


class Proposes:
    def __init__(self, proposals=None):
        self.proposals, self.prompts = proposals or {}, []

    def propose(self, prompts, partials):
        self.prompts += prompts
        return [self.proposals] * len(prompts)


def patterns(facts, unwanted=(), model=None):
    """Each is checked to be sound."""
    [rules] = infer_rules(model or Proposes(), [(tuple(facts), tuple(unwanted))])
    for rule in rules:
        assert all(map(re.compile(rule.pattern).fullmatch, facts))
        assert not any(map(re.compile(rule.pattern).fullmatch, unwanted))
    return [rule.pattern for rule in rules]


def mistakes(pattern, accept, reject):
    return [t for t in [*accept, *reject] if bool(re.fullmatch(pattern, t)) != (t in accept)]


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["kind"])
def test_hard_cases_with_the_shipped_model(case):
    best = infer(case["facts"], counterexamples=case.get("not", []))[0].pattern
    assert not mistakes(best, case["accept"], case["reject"])
    assert "?!" not in best


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        (["low", "high", "low", "medium"] * 8, "(high|low|medium)"),
        (["low", "high", "medium"], "[a-z]+"),
        (["200", "404", "500"] * 30, "(200|404|500)"),
        ([f"2024-03-{day}" for day in range(10, 31)], r"\d{4}-\d{2}-\d{2}"),
        (["10:15", "23:40", "07:05", "AB1234", "QX0071"], r"(\d{2}:\d{2}|[A-Z]{2}\d{4})"),
        (["yes", "YES", "Yes"], "[Yy][Ee][Ss]"),
        (["on", "On", "ON", "off", "Off", "OFF"], "([Oo][Ff]{2}|[Oo][Nn])"),
        ([*map(str, range(1000, 1100)), *["unknown"] * 30], r"(\d{4}|unknown)"),
        (["Αθήνα", "Πάτρα", "Βόλος"], r"[^\W\d_]+"),
        (["red;green", "blue", "red;blue;yellow", "black;white"], "[a-z]+(;[a-z]+)*"),
        (["1|2|3", "4", "5|6"], r"\d+(\|\d+)*"),
        (["/usr/bin", "/etc", "/var/log/nginx", "/home/me/docs/old"], "/[a-z]+(/[a-z]+)*"),
        (["$12.50", "$3.99", "$45.10"], r"\$\d+\.\d{2}"),
        (["12.25", "-31.75", "44"], r"-?\d+(\.\d+)?"),
        (["1999", "2005", "2024"], r"\d{4}"),
    ],
)
def test_frequencies_and_shapes(facts, expected):
    assert patterns(facts)[0] == expected


@pytest.mark.parametrize(
    ("clean", "odd"),
    [
        (["open", "closed", "merged"] * 100, ["status", "unknown"]),
        (list(map(str, range(1000, 1040))), ["N/A", "n/a", "-", "?", "NULL"]),
    ],
)
def test_several_outliers(clean, odd):
    best = infer([*clean, *odd], outliers=True)[0]
    assert (best.pattern, set(best.outliers)) == (infer(clean)[0].pattern, set(odd))


def test_a_proposal_with_an_assertion_in_an_unused_branch_is_skipped():
    assert patterns(["12", "345"], model=Proposes({r"(\d+|x\b)": 0.0})) == patterns(["12", "345"])


def test_digits_of_another_script_stay_digits():
    assert infer(["١٢٣٤", "٥٦٧٨", "٩٠١٢"])[0].pattern == r"\d{4}"


def test_a_length_explains_counterexamples_better_than_last_letters_do():
    assert patterns(["apple", "banana", "cherry", "fig"], ["ab", "pomegranates"])[0] == "[a-z]{3,6}"


def test_vowel_signs_count_as_letters():
    assert not mistakes(patterns(["दिल्ली", "मुंबई", "पुणे"])[0], ["कोलकाता"], ["१२३", "a_1"])


@pytest.mark.parametrize(
    ("facts", "unwanted", "accept", "reject"),
    [
        (["1.5", "22.75", "3"], ["1.234"], ["4.25", "100"], ["5.678"]),
        (["1234567", "7654321", "1234567890"], ["12345678"], ["9999999999"], ["999999999"]),
        (["12", "7", "450"], ["012"], ["30", "9"], ["007", "05"]),
        (["C234", "A123", "B986"], ["D123"], ["B345"], ["X999"]),
        (["a.png", "bc.jpg", "def.png", "g.jpg"], ["a.exe"], ["cow.png"], ["dog.bat"]),
        (["2024-01-05", "2024-03-17"], ["1999-01-05"], ["2024-12-09"], ["1987-01-05"]),
    ],
)
def test_a_counterexample_stands_for_others_like_it(facts, unwanted, accept, reject):
    assert not mistakes(patterns(facts, unwanted)[0], accept, reject)


def test_a_counterexample_is_named_only_if_no_rule_tells_it_apart():
    assert patterns([str(n) for n in range(10, 99) if n != 42], ["42"])[0].startswith("(?!(?:42)")


def test_the_model_reads_the_examples_once_and_its_belief_counts():
    facts, proposal = ["width=80", "height=1024", "depth=3"], r"\w+=-?\d+"
    assert patterns(facts, model=Proposes({proposal: -20}))[0] != proposal
    assert patterns(facts, model=(sure := Proposes({r"[a-z]+=-?\d+": -0.1})))[0] == r"[a-z]+=-?\d+"
    assert sure.prompts == [facts]


def test_a_proposal_is_repaired_and_bad_ones_are_dropped():
    model = Proposes(dict.fromkeys([r"[a-z]+=-?\d+", r"(\w+=?)+", r"\d+", r"(a", r"(?=w).+"], -0.1))
    found = patterns(["width=80", "height=104", "depth=3"], ["size=12345"], model)
    assert found[0] == r"[a-z]+=-?\d{1,3}"
    assert r"(\w+=?)+" not in found


def test_no_rule_repeats_a_branch():
    model = Proposes({r"(\d{3}|ab|\d{3}|ab)": 0.0})
    for pattern in patterns(["123", "ab", "456", "ab"], model=model):
        assert pattern.count("ab") <= 1


COLUMNS = [r"20\d\d-[01]\d-[0-2]\d", r"[0-9a-f]{12}", r"[A-Z]{2}", r"\d{1,3}\.\d\d", "GET|PUT|POST"]


@pytest.mark.parametrize("odd", ["N/A", "unknown", "-", ""])
@pytest.mark.parametrize("source", COLUMNS)
def test_a_placeholder_gets_a_branch_and_changes_nothing_else(source, odd):
    clean = Rule(source).sample(40, seed=0)
    dirty = [*clean[:7], odd, *clean[7:]]
    assert (outliers(clean), outliers(dirty)) == ((), (odd,))
    before = patterns(clean)[0].removeprefix("(").removesuffix(")")
    assert patterns(dirty)[0] == f"({before}|{odd})"


@pytest.mark.parametrize(
    ("source", "rare"),
    [
        (r"\d\d\.\d", ["-3.5"]),
        (r"\d\d\.\d", ["12"]),
        (r"\d{5}", ["60614-2803"]),
        (r"[A-Z][a-z]{3,8}", ["O'Brien"]),
        (r"\d{4}-\d\d-\d\d", ["14/02/2003", "28/09/1987"]),
    ],
)
def test_a_rare_variation_or_format_is_no_outlier(source, rare):
    assert outliers([*Rule(source).sample(40, seed=0), *rare]) == ()


@pytest.mark.parametrize("form", ["{word}", "{n} {word} 2019", "{word}-{n}", "Salem, {word} {n}"])
@pytest.mark.parametrize(
    ("seen", "unseen"),
    [
        ("January February March April May June July August September", "October"),
        ("Jan Feb Mar Apr May Jun", "Oct"),
        ("Monday Tuesday Wednesday Thursday Friday", "Saturday"),
        ("CA NY TX WA FL OH IL MA", "NV"),
    ],
)
def test_a_list_of_several_words_stays_open(form, seen, unseen):
    facts = [form.format(word=word, n=n) for n, word in enumerate(seen.split() * 10, 10)]
    assert re.fullmatch(infer(facts)[0].pattern, form.format(word=unseen, n=12))


def test_a_value_seen_once_keeps_a_short_list_open():
    assert patterns(["CA", "NY", "TX"] * 12 + ["WY"])[0] == "[A-Z]{2}"


@pytest.mark.parametrize(
    ("source", "rare", "alike", "malformed"),
    [
        ("[A-Z]{2}", ["NY/NJ", "KS/MO"], "NC/SC", "NC/"),
        ("[A-Z]{3}", ["OSL,TRF"], "CDG,ORY", "CDG,"),
        ("[A-Z]{3}", ["EGLL", "KJFK"], "LFPG", "LF"),
        ("[a-z]{3,9}", ["red;green", "tan;blue"], "black;white", "red;"),
        (r"\d{5}", ["K1A 0B1"], "M5V 3L9", "M5V"),
        (r"\d{4}-\d\d-\d\d", ["14/02/2003"], "28/09/1987", "28/09-1987"),
    ],
)
def test_rare_values_get_their_shape(source, rare, alike, malformed):
    best = infer([*Rule(source).sample(40, seed=0), *rare])[0].pattern
    assert not mistakes(best, [alike], [malformed])


def test_rare_values_are_named_if_their_shape_takes_a_counterexample():
    facts = [*Rule(r"\d{5}").sample(40, seed=0), "K1A 0B1"]
    assert patterns(facts, ["M5V 3L9"])[0] == r"(\d{5}|K1A 0B1)"


def test_values_beyond_the_sample_shape_the_rule():
    facts = [*(f"id-{n}" for n in range(1000, 4000)), "id-77777", "id-88888", "id-5", "id-6"]
    assert not mistakes(patterns(facts)[0], ["id-99999", "id-7"], ["xy-1000", "id-"])


def test_values_that_no_sample_stands_for_still_get_a_rule():
    rng = Random(0)
    patterns([f"{rng.randrange(999)}{chr(0x2190 + n)}x" for n in range(400)], ["x"])


@settings(max_examples=60)
@given(st.lists(st.text("aAbf019 -.,_^]\\\n\tßéÉ٣िİ€", max_size=7), min_size=1, max_size=12))
def test_any_strings_get_sound_rules(strings):
    facts = [*strings[::2], *strings[1::4]]
    assert patterns(facts, set(strings) - set(facts))
