"""The paper's three accuracies for one reply."""

from reanalogy.suites.suite import Verdict
from reanalogy.suites.symbolic.experiments import Problem
from reanalogy.suites.symbolic.puzzle import Parts
from reanalogy.suites.symbolic.replies import read_decision, read_parts, says_more_than_its_decision

MEANINGS = {
    "validation_accuracy": "Share of right answers to the yes-or-no question; chance is 0.5.",
    "partial_accuracy": (
        "Parts put right, over the parts that needed it plus any changed or added needlessly; "
        "only items with something to put right count."
    ),
    "full_accuracy": "Share of those items with every part right and nothing spurious.",
}


def judge(problem: Problem, reply: str) -> Verdict:
    flaw = problem.flaw
    if not flaw:
        parts = read_parts(problem, reply)
        return Verdict(parts or None, _accuracies(problem, parts))

    decision = read_decision(flaw.label, reply)
    parts = read_parts(problem, reply) if decision == flaw.found else {}
    # Its corrections may be there, in a form that we can't read.
    unread = decision == flaw.found and problem.needed and not parts
    is_read = decision and not (unread and says_more_than_its_decision(reply))
    answer = {"decision": decision, "parts": parts} if is_read else None
    if not problem.needed:
        return Verdict(answer, {"validation_accuracy": float(decision == flaw.absent)})
    scores = {"validation_accuracy": float(decision == flaw.found)}
    return Verdict(answer, scores | _accuracies(problem, parts))


def _accuracies(problem: Problem, parts: Parts) -> dict[str, float]:
    shown, truth, needed = problem.shown, problem.truth, problem.needed
    if not problem.asks_for_results:
        # Rules that the reply leaves out stand, and those the prompt says nothing of are ignored.
        unknowable = problem.puzzle.rules.keys() - truth.keys() - shown.keys()
        parts = shown | {key: value for key, value in parts.items() if key not in unknowable}
    edited = {key for key in shown.keys() | parts.keys() if parts.get(key) != shown.get(key)}
    right = sum(parts.get(key) == value for key, value in needed.items())
    at_stake = len(edited | needed.keys())
    return {"partial_accuracy": right / at_stake, "full_accuracy": float(right == at_stake)}
