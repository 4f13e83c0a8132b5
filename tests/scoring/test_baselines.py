"""The baselines do what their names say, and `template` is sound on any facts."""

import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reanalogy.corpus.building import split_of
from reanalogy.scoring import Grid, Results, make_episodes, sweep, template
from reanalogy.scoring.baselines import charset, mutate
from reanalogy.scoring.metrics import read_rule
from reanalogy.scoring.retrieval import Retrieval

PYPI = Path(__file__).parents[3] / "shared/data/corpora/pypi-uniquePatterns.json"
AWKWARD = st.text("ab01AF_ \n\t\x00\x1c-^]\\[.{}&|~#é٣²\u2028\ud800😀", max_size=12)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        (["2024-01-05", "1999-12-31", "2007-06-18"], r"\d{4}-\d{2}-\d{2}"),
        (["v1.20", "v33.4", "v5.678"], r"v\d+\.\d+"),
        (["#0fa3c1", "#b7e902", "#41d8fe"], r"#[\da-f]{6}"),
        (["QX1234", "LM987", "ZT56"], r"[A-Z]{2}\d+"),
        (["ann@mail.org", "bert@post.org", "jo@x.org"], r"[a-z]+@[a-z]+\.org"),
        (["x!%&=?<hr>", "~;7<hr>q@*({|"], r".+<hr>.*"),
        (["1/2 3:45.6", "78/90 12:3.45", "9/87 6:54.321"], r"\d+/\d+ \d+:\d+\.\d+"),
        (["cat", "cats"], "cats?"),
        (["λόγος", "мир"], r"\w+"),
        (["a+b (c)\n"], r"a\+b \(c\)\n"),
    ],
)
def test_template_keeps_what_is_shared_and_generalises_the_rest(facts, expected):
    assert template(facts) == expected


@pytest.mark.filterwarnings("error")
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(AWKWARD, AWKWARD), min_size=1, max_size=5), AWKWARD)
def test_template_matches_every_fact(ends, middle):
    facts = [start + middle + end for start, end in ends]
    pattern = template(facts)
    assert pattern.isprintable()
    assert all(re.fullmatch(pattern, fact) for fact in facts)


@pytest.mark.parametrize("n_fields", [20, 2000])
def test_template_of_long_facts_cannot_backtrack_without_end(n_fields):
    rng = random.Random(0)
    facts = [
        "key:".join("".join(rng.choices("!%&=?<>~", k=rng.randint(2, 9))) for _ in range(n_fields))
        for _ in range(8)
    ]
    pattern = template(facts)
    assert 1 <= pattern.count("+") <= 5
    assert all(re.fullmatch(pattern, fact) for fact in facts)


def test_mutate_changes_one_character_where_the_facts_vary():
    facts = ["id-17.png", "id-420.png", "id-9.png"]
    for seed in range(30):
        mutant = mutate(facts, random.Random(seed))
        assert re.fullmatch(r"id-\d+\.png", mutant)
        (source,) = (fact for fact in facts if len(fact) == len(mutant))
        assert sum(a != b for a, b in zip(source, mutant, strict=True)) == 1


@pytest.mark.parametrize("facts", [["a"], ["a", "b"], ["a", "aa"], ["é\n"]])
def test_mutate_answers_even_with_nothing_to_go_on(facts):
    assert len(mutate(facts, random.Random(0))) in map(len, facts)


@pytest.mark.slow
@pytest.mark.skipif(not PYPI.exists(), reason="needs the pypi patterns in ../shared")
def test_the_baselines_are_no_straw_men_on_real_rules():
    patterns = [json.loads(line)["pattern"] for line in PYPI.read_bytes().splitlines()[::20]]
    rules = (read_rule(text, "python") for text in patterns if len(str(text)) <= 64)
    val = [rule.pattern for rule in rules if rule and split_of(rule) == "val"]
    episodes = make_episodes(val, "python", n_rules=200, seed=0)
    samples = sweep(None, episodes, Grid(("direct",), (1,), (5,)), batch_size=64)
    rows = {row["method"]: row for row in Results(samples).rows}
    assert rows["mutate"]["n_rules"] == 200
    assert rows["mutate"]["novel_fact_score"] >= 0.85
    assert rows["template"]["rule_score"] >= 0.68
    assert rows["template"]["rule_fits"] == 1


@pytest.mark.parametrize(
    ("facts", "expected"),
    [(["AB-12", "Q-7"], r"[\dA-Z\-]+"), (["a b", "c\n"], r"[a-z\s]+"), (["^]é"], r"[\]\^é]+")],
)
def test_charset_has_the_kinds_of_characters_and_no_structure(facts, expected):
    assert charset(facts) == expected


@pytest.mark.filterwarnings("error")
@given(st.lists(AWKWARD.filter(bool), min_size=1, max_size=4))
def test_charset_matches_its_facts_in_any_order(facts):
    assert re.fullmatch(charset(facts), "".join(facts)[::-1])


def test_retrieval_takes_the_tightest_rule_that_matches_every_fact():
    known = [".*", r"v\d+\.\d+", r"v[\d.]+", r"v1\.\d+", r"\w+", "("]
    episodes = make_episodes([r"v[2-9]\.\d\d", r"a\n\d+"], "python", n_rules=None, seed=0)
    samples = sweep(Retrieval(known), episodes, Grid(("retrieval",), (2,), (2, 5)), batch_size=4)
    found = {(sample.rule, sample.inferred_rule) for sample in samples}
    assert found == {(r"v[2-9]\.\d\d", r"v\d+\.\d+"), (r"a\n\d+", None)}


def test_a_method_of_your_own_may_share_a_baselines_name(episodes):
    mine = Retrieval([".*"])
    mine.name, grid = "mine", Grid(("direct",), (2,), (2,))
    samples = sweep(mine, episodes, grid, batch_size=8) + sweep(None, episodes, grid, batch_size=8)
    assert Results(samples).rows[0]["model"] == "mine"  # the baselines come last
