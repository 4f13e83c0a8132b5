"""Scores by the two kinds of grammar that the paper's appendix B.3 finds hard."""

from collections.abc import Iterable

from reanalogy.suites.flore.grammar import Production
from reanalogy.suites.flore.notation import NORMAL
from reanalogy.suites.suite import Breakdown, Judged

LEFT_RECURSIVE, NEITHER = "left-recursive", "neither"
CONTEXT_SENSITIVE, SHRINKING = "context-sensitive", "shrinking context-sensitive"


def _of_grammar(judged: Judged) -> set[str]:
    """Each is drawn with a context-sensitive rule, so only one that shrinks sets it apart."""
    types = _types(Production(*rule) for rule in judged.details["grammar"])
    return types - {CONTEXT_SENSITIVE} or {NEITHER}


def _of_derivation(judged: Judged) -> set[str]:
    rules = [step.split(", ")[1].split(" -> ") for step in judged.details.get("derivation", ())]
    types = _types(Production(*map(NORMAL.read, rule)) for rule in rules)
    return (types or {NEITHER}) if rules else set()


def _types(rules: Iterable[Production]) -> set[str]:
    types = set()
    for left, right in rules:
        if len(left) > 1:
            types |= (
                {CONTEXT_SENSITIVE, SHRINKING} if len(right) < len(left) else {CONTEXT_SENSITIVE}
            )
        elif right.startswith(left):
            types.add(LEFT_RECURSIVE)
    return types


BY_GRAMMAR = Breakdown(
    "by grammar type",
    "The paper's appendix B.3, by the rules that the true grammar has. It may have both types.",
    (LEFT_RECURSIVE, SHRINKING, NEITHER),
    _of_grammar,
    metrics=("acc", "lcr_all", "pass", "generalization", "rejection"),
)
BY_DERIVATION = Breakdown(
    "by rules used",
    "The positives, by the rules that their shortest known derivation uses.",
    (LEFT_RECURSIVE, CONTEXT_SENSITIVE, SHRINKING, NEITHER),
    _of_derivation,
    metrics=("acc_positive", "lcr_all"),
)
