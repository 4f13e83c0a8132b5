"""The FLoRE suite through its items: what is asked, and what replies earn."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from suite_items import preset

from reanalogy.errors import UserError
from reanalogy.suites.flore import SUITE, questions
from reanalogy.suites.flore.grammar import NORMAL, SWAPPED, Production, Step, derives
from reanalogy.suites.flore.items import induction_item, recognition_item
from reanalogy.suites.flore.questions import Examples, Membership, memberships
from reanalogy.suites.flore.replies import read_decision, read_grammar
from reanalogy.suites.flore.verifier import verify


def options(name="flore", **changes):
    return SUITE.options.parse(preset(f"suite={name}")[1] | changes, "suite.")


def prompts(items):
    return {(item.task, item.setting, item.id): item.prompt for item in items}


OPTIONS = options()
ROOT, CONTEXT, VANISH = Production("S", "bAC"), Production("bA", "a"), Production("C", "")
PATH = (Step("S", ROOT, 0), Step("bAC", CONTEXT, 0), Step("aC", VANISH, 1))
POSITIVE = Membership((ROOT, CONTEXT, VANISH), "a", PATH, 3)
NEGATIVE = Membership(POSITIVE.grammar, "aa")
EXAMPLES = Examples(
    (Production("S", "aSb"), Production("S", "ab")),
    inputs=["ab", "aabb"],
    tests=["aaabbb", "aaaabbbb"],
    negatives=["a", "abb", "ba", "abab"],
)


def judged(reply, prompt, question=POSITIVE, notation=NORMAL):
    return recognition_item(0, question, notation, prompt, "en", True).judge(reply)


def induced(reply, examples=EXAMPLES):
    return induction_item(0, examples, "en").judge(reply)


@pytest.fixture(scope="module")
def items():
    return list(SUITE.items(OPTIONS, 0, 12))


def test_the_oracle_earns_full_marks_everywhere(items):
    every = [*items, *SUITE.items(options("flore_paper"), 1, 4)]
    assert len({(item.task, item.setting) for item in every}) == 9 + 6
    metrics = set()
    for item in every:
        verdict = item.judge(item.oracle)
        assert verdict.answer is not None
        assert set(verdict.scores.values()) == {1}
        assert json.dumps([verdict.answer, item.details])
        metrics |= verdict.scores.keys()
    assert metrics | SUITE.means.keys() == SUITE.meanings.keys()


def test_the_baselines_earn_what_they_should(items):
    for item in items:
        scores = {name: item.judge(reply).scores for name, reply in item.baselines.items()}
        if item.task == "induction":
            assert scores["any_string"] == {"pass": 1, "generalization": 1, "rejection": 0}
            assert scores["list_inputs"] == {"pass": 1, "generalization": 0, "rejection": 1}
            assert scores["letter_pairs"]["pass"] == 1
        elif ", plain, " in item.setting:
            metric = "acc_positive" if item.details["derivable"] else "acc_negative"
            assert scores["always_yes"] == {metric: item.details["derivable"]}
            assert scores["always_no"] == {metric: not item.details["derivable"]}


def test_the_grammar_of_letter_pairs_allows_only_what_it_saw():
    reply = induction_item(0, EXAMPLES, "en").baselines["letter_pairs"]
    strings = ["ab", "aaab", "abbb", "a", "b", "", "abab", "abc"]
    assert list(filter(read_grammar(reply).accepts, strings)) == ["ab", "aaab", "abbb"]


@pytest.mark.parametrize(
    ("string", "reply"),
    [
        ("aacbb", "Yes"),
        ("ab", "Yes"),  # S may vanish between them
        ("aab", "Yes"),  # underivable, but it doesn't count letters
        ("cb", "Yes"),
        ("bb", "No"),  # the first letter
        ("aa", "No"),  # the last
        ("accb", "No"),  # a pair
        ("adb", "No"),  # it ignores the context-sensitive rule
    ],
)
def test_letter_pairs_answers_from_the_first_letter_the_last_and_the_pairs(string, reply):
    rules = [("S", "aSb"), ("S", "C"), ("C", "c"), ("C", ""), ("aC", "ad")]
    question = Membership(tuple(Production(*rule) for rule in rules), string)
    item = recognition_item(0, question, SWAPPED, "plain", "en", True)
    assert item.baselines["letter_pairs"] == reply


def test_positives_replay_and_negatives_are_proven(items):
    stream = memberships(0, (8, 10), 20)
    drawn = [(next(stream), next(stream)) for _ in range(40)]
    assert len({positive.grammar for positive, _ in drawn}) == 40
    assert any(len(positive.derivation) < positive.steps for positive, _ in drawn)
    for positive, negative in drawn:
        assert derives(positive.grammar, positive.derivation, positive.string)
        assert len(positive.derivation) <= positive.steps in {8, 9, 10}
        assert verify(negative.grammar, negative.string, 20).derivable is False
    for details in (item.details for item in items if item.task == "induction"):
        assert len({*details["inputs"], *details["tests"], *details["negatives"]}) == 5 + 10 + 10
        for near in details["negatives"]:
            assert verify(details["grammar"], near, 1).derivable is False


def test_a_limit_gives_a_balanced_part_of_a_larger_run(items):
    few = list(SUITE.items(options(n_recognition=10**9, n_induction=10**9), 0, 4))
    assert prompts(few).items() <= prompts(items).items()
    labels = Counter((item.setting, item.details["derivable"]) for item in few[:-4])
    assert set(labels.values()) == {2}
    assert len(labels) == 8 + 6  # path_only has no negatives


def test_another_seed_gives_other_items(items):
    assert next(iter(SUITE.items(OPTIONS, 1, 1))).prompt != items[0].prompt


def test_only_the_papers_preset_asks_differently_in_swapped_notation():
    def requests(options):
        both = [item for item in SUITE.items(options, 0, 1) if item.task == "recognition"]
        return {item.prompt.splitlines()[-1] for item in both if ", plain, " in item.setting}

    assert (len(requests(OPTIONS)), len(requests(options("flore_paper")))) == (1, 2)


@pytest.mark.parametrize(
    ("reply", "decision"),
    [
        ("**Yes**", True),
        ("No.", False),
        ("Yes, since no rule gets in the way.", True),
        ("No it can't.", False),
        ("No rule gives c at first, but B does. So yes.", True),
        ("Yes? Let me check.\n**Conclusion:** no", False),
        ("The answer is yes, with no doubt.", True),
        (r"$\boxed{\text{No}}$", False),
        ("分析如上。结论：yes（可以推导出）", True),
        ("结论：不能。", False),
        ("是", True),
        ("The grammar does not derive the string.", False),
        ("So the string can be derived.", True),
        ("是的，可以。", True),
        ("所以该文法不能生成这个字符串。", False),
        ("Yes we can derive it.", True),
        ("Answer: no\nWait, B gives c.\n**Yes**", True),
        ('Reply with "Yes" or "No".', None),
        ("Nothing in my eyes is known, and there is no way.", None),
        ("", None),
    ],
)
def test_decisions_are_read(reply, decision):
    assert read_decision(reply) is decision


STEPS = "(S, S -> bAC, 0)\n(bAC, bA -> a, 0)\n(aC, C -> ε, 1)"


@pytest.mark.parametrize(
    ("reply", "lcr"),
    [
        (f"Yes\n{STEPS}", 1),
        (f"Yes\n(S, S -> b, 0) Oops, again:\n{STEPS}", 1),
        ("**Yes**\n1. ('S', 'S→bAC', 0)\n2. `（bAC，bA→a，0）`\n" r"$(aC, C \to \epsilon, 1)$", 1),
        ("Yes", 0),
        ("Yes\n(S, S -> a, 0)", 0),  # an invented rule
        (f"Yes\n{STEPS.replace('1)', '0)')}", 0),  # the wrong position
        (f"Yes\n{STEPS.lower()}", 0),  # symbols confused
        ("Yes\n(S, S -> bAC, 0)\n(bAC, bA -> a, 0)", 0),  # unfinished
        ("Yes\n(S, S -> bAC, 0)\n(aC, C -> ε, 1)", 0),  # a step skipped
    ],
)
def test_derivations_are_replayed(reply, lcr):
    assert judged(reply, "with_path").scores == {"acc_positive": 1, "lcr": lcr, "lcr_all": lcr}


def test_lcr_counts_only_positives_answered_with_yes():
    assert judged(f"No\n{STEPS}", "with_path").scores == {"acc_positive": 0, "lcr_all": 0}
    assert judged(f"Yes\n{STEPS}", "with_path", NEGATIVE).scores == {"acc_negative": 0}


@pytest.mark.parametrize(
    ("reply", "notation", "lcr"),
    [
        ("1. S (start)\n2. **bAC** (rule: S → bAC)\n3. bA (C → ε)\n4. a (bA → a)", NORMAL, 1),
        ("1. S\n2. bAC (S -> bAC)\n3. a (bA -> a)", NORMAL, 0),  # two steps as one
        ("1. ε\n2. Bac (ε -> Bac)\n3. Ac (Ba -> A)\n4. A (c -> P)", SWAPPED, 1),
        ("1. ε\n2. Bac (ε -> Bac)\n3. Ac (Ba -> A)\n4. A (c -> ε)", SWAPPED, 0),
    ],
)
def test_numbered_derivations_are_replayed(reply, notation, lcr):
    assert judged(reply, "path_only", notation=notation).scores == {"lcr_all": lcr}


@pytest.mark.parametrize(
    ("reply", "scores"),
    [
        ("Sure!\n```\nS -> b\n```\nOr rather:\n```bnf\nS → 'a' S 'b'\n | \"ab\"\n```", [1, 1, 1]),
        ("1. **S** -> aS1 (the start)\n2. S1 -> Sb | b  # the rest\nS -> aS1 -> ab", [1, 1, 1]),
        ("<pair> ::= a <pair> b | epsilon", [1, 1, 1]),
        ("S -> ab | aaabbb", [0.5, 0.5, 1]),
        ("S -> AB\nA -> Aa | a\nB -> bB | ε", [1, 1, 0.5]),  # lets a and abb through
        ("S -> SS | aSb | ε", [1, 1, 0.75]),  # lets abab through
        ("S -> S | aX", [0, 0, 1]),
        ("I can't see a pattern.", [0, 0, 0]),
    ],
)
def test_grammars_are_scored(reply, scores):
    assert list(induced(reply).scores.values()) == scores


def test_a_grammar_too_costly_to_judge_is_unparsed():
    reply = "\n".join(f"S -> {'S' * n} | a | ε" for n in range(2, 150))
    verdict = induced(reply, EXAMPLES._replace(inputs=["a" * 20]))
    assert (verdict.answer, set(verdict.scores.values())) == (None, {0})


@pytest.mark.parametrize(
    "piece", ["", " ", "(a", "1. a", "(S, S -> ", "S -> a\n\n|x", "`", "9", "\ud800"]
)
def test_huge_replies_earn_nothing(piece):
    reply = piece * 200_000
    assert not any(judged(reply, "with_path").scores.values())
    assert induced(reply).scores["pass"] == 0


PIECES = [*"SAab是|ε'\"(),.<>\n 01\\", "->", "```", "Yes", "2. ", "(S, S -> bAC, 0)", "\nS -> "]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gets_a_verdict(reply):
    for verdict in (induced(reply), judged(reply, "with_path"), judged(reply, "path_only")):
        assert all(0 <= score <= 1 for score in verdict.scores.values())
        assert json.dumps(verdict.answer)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"min_steps": 11}, "min_steps is above max_steps"),
        ({"n_recognition": 3}, "suite.n_recognition=3.*multiple of 2"),
        ({"language": "fr"}, "suite.language=fr.*'en' or 'zh'"),
        ({"tasks": []}, "suite.tasks.*at least one"),
        ({"normal": [], "swapped": []}, "no prompt"),
        ({"tasks": "induction", "min_steps": 2, "max_steps": 2}, "Raise suite.max_steps"),
    ],
)
def test_bad_options_name_the_fix(changes, message, monkeypatch):
    monkeypatch.setattr(questions, "MAX_FAILED_GRAMMARS", 20)
    with pytest.raises(UserError, match=message):
        list(SUITE.items(options(**changes), 0, 1))


def test_a_revised_grammar_replaces_its_draft():
    assert read_grammar("S -> a\nAnd also:\nS -> b") is None
    revised = read_grammar("S -> a\nWait, that is wrong. Final grammar:\nS -> b")
    assert (revised.accepts("a"), revised.accepts("b")) == (False, True)
