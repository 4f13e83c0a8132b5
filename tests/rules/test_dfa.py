"""`DfaRule` and its DFA, against `Rule` and its matcher."""

import itertools
import pickle
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest
from brics_patterns import RARELY_MATCHED, generated

from reanalogy import Rule, RuleError
from reanalogy.rules import NoMatch, OnlyLongerMatches
from reanalogy.rules import dfa as dfa_module
from reanalogy.rules.dfa import DfaRule, compile_nfa, draw_guided
from reanalogy.rules.matching import derivatives
from reanalogy.rules.matching.automaton import Automaton
from reanalogy.rules.matching.budget import OutOfSteps
from reanalogy.rules.matching.derivatives import compile_dfa
from reanalogy.rules.sampling import sampler
from reanalogy.rules.syntax import brics_parser

CORPORA = Path(__file__).resolve().parents[3] / "shared" / "data" / "corpora"

TEXTS = ["".join(chars) for n in range(5) for chars in itertools.product("ab1 ", repeat=n)]


def assert_serves_as_rule_does(pattern, max_length=64):
    rule, fast = Rule(pattern, "brics"), DfaRule(pattern, "brics")
    try:
        facts = fast.sample(4, 0, max_length)
    except RuleError as error:
        with pytest.raises(type(error)):
            rule.sample(4, 0, max_length)
    else:
        assert len(facts) == 4
        assert all(rule.matches(fact) and len(fact) <= max_length for fact in facts), pattern


def test_the_dfa_agrees_with_the_matcher():
    compared = 0
    for pattern in generated(300):
        tree = brics_parser.parse(pattern)
        with suppress(OutOfSteps):
            dfa, automaton = compile_dfa(tree), Automaton(tree)
            assert [*filter(dfa.matches, TEXTS)] == [*filter(automaton.matches, TEXTS)], pattern
            compared += 1
    assert compared >= 295


@pytest.mark.parametrize("max_length", [3, 64])
def test_draws_match_and_refusals_are_those_of_rule(max_length):
    for pattern in generated(100):
        assert_serves_as_rule_does(f"({pattern})&(.*[b1].*)", max_length)


@pytest.mark.parametrize("name", ["kb13.txt", "nl-rx-turk.txt"])
def test_draws_match_on_the_corpora(name):
    if not (CORPORA / name).exists():
        pytest.skip(f"needs {name} in ../shared/data/corpora")
    for pattern in Random(0).sample((CORPORA / name).read_text("utf-8").splitlines(), 50):
        assert_serves_as_rule_does(pattern)


@pytest.mark.parametrize("pattern", RARELY_MATCHED)
def test_rare_matches_are_drawn_without_the_slow_automaton(pattern, monkeypatch):
    monkeypatch.delattr(sampler, "Automaton")
    facts = DfaRule(pattern, "brics").sample(12, seed=0)
    assert len(set(facts)) > 6
    assert all(map(Rule(pattern, "brics").matches, facts))


def test_a_guided_choice_is_uniform_over_those_that_can_match():
    outline = brics_parser.parse("[a-d]|x{1,4}|y")
    dfa, rng = compile_dfa(brics_parser.parse("~(a|xx|y)")), Random(0)
    start = compile_nfa(outline, 3, dfa)
    drawn = Counter(draw_guided(start, 3, dfa, rng) for _ in range(6000))
    assert drawn == pytest.approx({"b": 1000, "c": 1000, "d": 1000, "x": 1500, "xxx": 1500}, 0.1)


@pytest.mark.parametrize(
    ("pattern", "max_length"),
    [
        pytest.param("a*&~(a{0,12})", 64, id="long repeats"),
        pytest.param("~([ -~]*)", 64, id="unprintable characters"),
        pytest.param("[^ -~]+&..", 64, id="a class beyond ASCII"),
        pytest.param("(.*é.*)&(.*a)", 64, id="a literal beyond ASCII"),
        pytest.param("[ab]{260}&(aaaaaaaa.*)", 300, id="long facts"),
    ],
)
def test_it_falls_back_on_the_sampler_of_rule(pattern, max_length):
    facts = DfaRule(pattern, "brics").sample(2, 0, max_length)
    assert facts == Rule(pattern, "brics").sample(2, 0, max_length)


@pytest.mark.parametrize("compiler", [derivatives, dfa_module])
def test_it_falls_back_when_an_automaton_is_too_large(compiler, monkeypatch):
    monkeypatch.setattr(compiler, "_STEPS", 10)
    pattern = "(.*dog.*)&([a-z]+)&(.*s)"
    assert DfaRule(pattern, "brics").sample(2, 0) == Rule(pattern, "brics").sample(2, 0)


def test_an_exponential_dfa_is_given_up():
    with pytest.raises(OutOfSteps):
        compile_dfa(brics_parser.parse(".*a.{20}"))


@pytest.mark.parametrize(
    ("pattern", "error"), [("a&b", NoMatch), ("a{65}&.*", OnlyLongerMatches), ("~(.*)", NoMatch)]
)
def test_a_rule_without_facts_is_refused(pattern, error):
    with pytest.raises(error):
        DfaRule(pattern, "brics").sample()


def test_a_python_rule_draws_as_rule_does():
    pattern = r"(?=.*\d{3})(\w)\w+\1"
    assert DfaRule(pattern).sample(5, seed=0) == Rule(pattern).sample(5, seed=0)


def test_pickling_keeps_the_class():
    assert type(pickle.loads(pickle.dumps(DfaRule("a&.", "brics")))) is DfaRule
