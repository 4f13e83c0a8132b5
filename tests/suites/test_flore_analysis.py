"""FLoRE's error types and grammar types, from samples as they are stored."""

import json

import pytest

from reanalogy.reporting.results import Results
from reanalogy.suites.flore.breakdowns import BY_DERIVATION, BY_GRAMMAR, ERROR_TYPES
from reanalogy.suites.suite import Judged

STEPS = ["(S, S -> bAC, 0)", "(bAC, bA -> a, 0)", "(aC, C -> ε, 1)"]
DETAILS = {"grammar": [["S", "bAC"], ["bA", "a"], ["C", ""]], "string": "a", "derivation": STEPS}
PATH = "\n".join(STEPS)
NUMBERED = "1. S\n2. bAC (S -> bAC)\n3. aC (bA -> a)\n4. a (C -> ε)"
SWAPPED = "(ε, ε -> Bac, 0)\n(Bac, Ba -> A, 0)\n(Ac, c -> P, 1)"


@pytest.mark.parametrize(
    ("setting", "reply", "errors"),
    [
        ("normal, with_path", PATH, "replays"),
        ("normal, with_path", "Yes", "no derivation"),
        ("normal, with_path", PATH.lower(), "symbol confusion"),
        ("normal, with_path", PATH.replace("(aC", "(AC"), "symbol confusion"),
        ("normal, with_path", "(S, S -> a, 0)", "rule fabrication"),
        ("normal, with_path", "(s, s -> bac, 0)\n(bac, bac -> a, 0)", "fabrication, confusion"),
        ("normal, with_path", PATH.replace("a, 0)", "a, 1)"), "rule application"),
        ("normal, with_path", PATH.replace("ε, 1)", "ε, 9)"), "rule application"),
        ("normal, with_path", f"{STEPS[0]}\n{STEPS[2]}", "rule application"),
        ("normal, with_path", "\n".join(STEPS[:2]), "other string"),
        ("normal, path_only", NUMBERED, "replays"),
        ("normal, path_only", NUMBERED.lower(), "symbol confusion"),
        ("normal, path_only", NUMBERED.replace("3. aC", "3. aCC"), "rule application"),
        ("swapped, with_path", SWAPPED, "replays"),
        ("swapped, with_path", SWAPPED.replace("P", "ε"), "symbol confusion"),
        ("swapped, with_path", SWAPPED.replace("ε", "S"), "symbol confusion"),
        ("swapped, with_path", SWAPPED.lower(), "symbol confusion"),
    ],
)
def test_error_types(setting, reply, errors):
    scores = {"lcr": 0} if "with_path" in setting else {"lcr_all": 0}
    found = ERROR_TYPES.kinds_of(Judged(f"{setting}, en", DETAILS, reply, scores))
    names = errors.split(", ")
    assert found == {kind for kind in ERROR_TYPES.kinds if kind.endswith(tuple(names))} != set()


@pytest.mark.parametrize(
    ("rules", "types"),
    [
        ([["S", "aS"], ["bA", "cc"]], {"neither"}),
        ([["S", "Sa"], ["bA", "cc"]], {"left-recursive"}),
        ([["S", "aS"], ["bA", "b"]], {"shrinking context-sensitive"}),
        ([["D", "DD"], ["bA", "b"]], {"left-recursive", "shrinking context-sensitive"}),
    ],
)
def test_grammar_types(rules, types):
    assert BY_GRAMMAR.kinds_of(Judged("", {"grammar": rules}, "", {})) == types


def test_only_the_rules_that_a_derivation_uses_count():
    def types(steps):
        return BY_DERIVATION.kinds_of(Judged("", DETAILS | {"derivation": steps}, "", {}))

    assert types(STEPS) == {"context-sensitive", "shrinking context-sensitive"}
    assert types([STEPS[0], STEPS[2]]) == {"neither"}
    assert not types([])


def test_samples_in_the_releases_format_are_broken_down(tmp_path):
    left_recursive = DETAILS | {"grammar": [["S", "Sa"]]}
    right, wrong = ({"acc_positive": 1, "lcr": n, "lcr_all": n} for n in (1, 0))
    replies = [
        (f"<think>(S, S -> b, 0)</think>Yes\n{PATH}", DETAILS, right),
        (f"<think>{PATH}</think>Yes", DETAILS, wrong),
        ("No", left_recursive, {"acc_positive": 0, "lcr_all": 0}),  # it gave no derivation to judge
        (f"Yes\n{PATH}", {}, right),
    ]
    same = {"model": "m", "task": "recognition", "setting": "normal, with_path, en", "prompt": "?"}
    same |= {"cluster": None, "answer": True, "verdict": "parsed", "format_version": 1}
    lines = [
        json.dumps(same | {"id": str(n), "reply": reply, "details": details, "scores": scores})
        for n, (reply, details, scores) in enumerate(replies)
    ]
    (tmp_path / "samples.jsonl").write_text("\n".join(lines))
    (tmp_path / "results.csv").write_text("suite,format_version\nflore,1\n")
    Results.load(tmp_path).write(tmp_path / "out")

    def values(name):
        line = (tmp_path / f"out/tables/flore_{name}.md").read_text("utf-8").splitlines()[2]
        return [cell.strip().partition(" (")[0] for cell in line.split("|")[3:-1]]

    assert values("error_types") == ["2", "0.50", "0.00", "0.00", "0.00", "0.00", "0.50"]
    assert values("by_grammar_type") == ["m", "0.00", "0.50", ""]
