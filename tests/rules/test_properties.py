"""The engine against `re`, on generated patterns."""

import itertools
import re
from contextlib import suppress

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from reanalogy import Rule, RuleError
from reanalogy.rules import GaveUp
from reanalogy.rules.matching.automaton import Automaton
from reanalogy.rules.syntax import python_parser

TEXTS = ["".join(chars) for n in range(4) for chars in itertools.product("aB1-\n", repeat=n)]
ATOMS = [*"aB1-.", "[a1]", "[^a]", r"\w", r"\W", r"\d", r"\n", "(?i:b)", ""]
ASSERTIONS = ["^", "$", r"\Z", r"\b", r"\B", r"\1"]
GROUPS = ["(", "(", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?m:", "(?s:"]
REPEATS = ["*", "+", "?", "{2}", "{0,2}", "{2,}", "*?", "+?", "??", "*+", "?+"]


def grown(parts):
    return st.one_of(
        st.builds("{}{}".format, parts, parts),
        st.builds("{}{}{}".format, parts, parts, parts),
        st.builds("(?:{}|{})".format, parts, parts),
        st.builds("(?:{}){}".format, parts, st.sampled_from(REPEATS)),
        st.builds("{}{})".format, st.sampled_from(GROUPS), parts),
        st.builds("({})?(?(1){}|{})".format, parts, parts, parts),
    )


patterns = st.recursive(st.sampled_from(ATOMS * 2 + ASSERTIONS), grown, max_leaves=7)


def language(pattern):
    try:
        compiled = re.compile(pattern)
        return [text for text in TEXTS if compiled.fullmatch(text)]
    except (re.error, SystemError):  # `re` has a bug with captures in possessive repeats
        assume(False)


@settings(max_examples=400)
@given(patterns)
def test_draws_match_and_refusals_are_true(pattern):
    matches = language(pattern)
    try:
        facts = Rule(pattern).sample(8, seed=0, max_length=8)
    except RuleError as error:
        assert not matches or (isinstance(error, GaveUp) and r"\1" in pattern)
    else:
        assert len(facts) == 8
        assert all(re.fullmatch(pattern, fact) and len(fact) <= 8 for fact in facts)


@settings(max_examples=400)
@given(patterns)
def test_normal_form_matches_the_same_ascii(pattern):
    assert language(pattern) == language(Rule(pattern).normal_form)


@settings(max_examples=300)
@given(patterns, st.booleans())
def test_automaton_agrees_with_re(pattern, whole):
    """The patterns and texts are so small that running out of steps is a failure."""
    language(pattern)
    tree, compiled = python_parser.parse(pattern)[0], re.compile(pattern)
    automaton, match = Automaton(tree, whole=whole), compiled.fullmatch if whole else compiled.match
    try:
        expected = list(filter(match, TEXTS))
    except SystemError:  # the same bug in `re`
        assume(False)
    assert list(filter(automaton.matches, TEXTS)) == expected


@settings(max_examples=500)
@given(
    st.text(r"ab\()[]{}|*+?^$.,-12&~<=!P#:x ", max_size=12), st.sampled_from(["python", "brics"])
)
def test_any_text_gives_facts_or_a_rule_error(pattern, dialect):
    with suppress(RuleError):
        rule = Rule(pattern, dialect)
        assert all(map(rule.matches, rule.sample(3, seed=0)))


@settings(max_examples=300)
@given(patterns)
def test_the_plain_spelling_means_the_same_but_for_assertions(pattern):
    matches, rule = language(pattern), Rule(pattern)
    assume(rule.plain_spelling is not None)
    assert set(matches) <= set(language(rule.plain_spelling))
    if not rule.features & {"anchor", "lookaround", "atomic"}:
        assert matches == language(rule.plain_spelling)
