"""FLoRE's verifier and chart, against the paper's examples and brute force."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reanalogy.suites.flore.grammar import NORMAL, SWAPPED, Production, derives
from reanalogy.suites.flore.replies import read_derivation
from reanalogy.suites.flore.verifier import ContextFree, verify


def grammar_of(text):
    rules = (rule.split(">") for rule in text.split())
    return tuple(Production(left, right) for left, rights in rules for right in rights.split("|"))


TABLE_3 = grammar_of("S>SAE|ab E>Cb|CC|EE bA>a C>")
B_1 = grammar_of("S>EBS|aD E>C|Aes|eBc B>bcd|ada||BB dSA>E D> A>")
B_2 = grammar_of("S>BEd B>bcd|ada E>b|CB|Aes|eBc||EE bA>A A>")
STRINGS = ["".join(letters) for n in range(4) for letters in product("ab", repeat=n)]


def brute_force(grammar, depth):
    """The fewest steps to every form within `depth`, and whether there are no other forms."""
    steps, frontier = {"S": 0}, {"S"}
    for count in range(1, depth + 1):
        frontier = {
            form[:i] + right + form[i + len(left) :]
            for form in frontier
            for left, right in grammar
            for i in range(len(form))
            if form.startswith(left, i)
        } - steps.keys()
        steps |= dict.fromkeys(frontier, count)
    return steps, not frontier


def grammars(lefts):
    rights = st.text("SABab", max_size=3)
    roots = st.builds(Production, st.just("S"), rights)
    others = st.lists(st.builds(Production, lefts, rights), min_size=2, max_size=5)
    return st.builds(lambda root, rest: (root, *rest), roots, others)


NONTERMINALS = st.sampled_from("SAB")
CONTEXTS = st.text("SABab", min_size=2, max_size=3).filter(lambda left: not left.islower())


@pytest.mark.parametrize(
    ("grammar", "string", "steps"),
    [
        (TABLE_3, "aab", 5),
        (TABLE_3, "aabb", 8),
        (TABLE_3, "aabbb", 11),
        (B_1, "esadaa", 6),
        (B_2, "bcdebcdcd", 4),
    ],
)
def test_the_papers_strings_derive(grammar, string, steps):
    derivable, derivation = verify(grammar, string, 20, max_forms=50_000)
    assert (derivable, len(derivation)) == (True, steps)
    assert derives(grammar, derivation, string)


def test_a_search_that_stops_short_says_unknown():
    assert verify(TABLE_3, "aabbb", 10, max_forms=50_000).derivable is None
    assert verify(TABLE_3, "aabb", 20, max_forms=3).derivable is None


def test_negatives_are_proven_by_relaxation_or_by_exhaustion():
    assert verify(B_2, "bcdebcd", 1).derivable is False
    needs_context = grammar_of("S>aA|c bA>b")
    assert verify(needs_context, "ab", 1).derivable is None
    assert verify(needs_context, "ab", 2).derivable is False


@settings(max_examples=150)
@given(grammars(NONTERMINALS | CONTEXTS))
def test_the_verifier_agrees_with_brute_force(grammar):
    steps, complete = brute_force(grammar, 5)
    for string in STRINGS:
        derivable, derivation = verify(grammar, string, 5, max_forms=10**6)
        assert (len(derivation) if derivable else None) == steps.get(string)
        assert not derivable or derives(grammar, derivation, string)
        assert not complete or derivable is not None
        if verify(grammar, string, 2).derivable is False:
            assert string not in steps


@settings(max_examples=100)
@given(grammars(NONTERMINALS))
def test_the_chart_agrees_with_the_enumerated_language(grammar):
    words = {"a": {"a"}, "b": {"b"}, "S": set(), "A": set(), "B": set()}
    size = 0
    while size < (size := sum(map(len, words.values()))):
        for left, right in grammar:
            joined = map("".join, product(*(words[symbol] for symbol in right)))
            words[left] |= {word for word in joined if len(word) <= 3}
    choices = {name: [tuple(right) for left, right in grammar if left == name] for name in "SAB"}
    assert set(filter(ContextFree("S", choices).accepts, STRINGS)) == words["S"]


def test_swapped_notation_is_that_of_table_3():
    written = "ε -> εae | AB\ne -> cB | cc | ee\nBa -> A\nc -> P"
    assert (SWAPPED.write_grammar(TABLE_3), SWAPPED.write("aab")) == (written, "AAB")
    assert [SWAPPED.read(text) for text in ("εae", "P", "s")] == ["SAE", "", "?"]


def test_the_fabricated_derivation_of_b_1_does_not_replay():
    reply = "1. S 2. EBS (S → EBS) 3. AesB (E → Aes) 4. adaB (A → ada) 5. esadaa (B → ε)"
    path = read_derivation(reply, NORMAL)
    assert len(path) == 4
    assert not derives(B_1, path, "esadaa")
