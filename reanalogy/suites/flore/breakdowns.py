"""The report's tables of error types and grammar types, after the paper's appendices B.2, B.3."""

from collections.abc import Iterable, Iterator, Sequence

from reanalogy.suites.flore.grammar import NORMAL, START, SWAPPED, Grammar, Production, Step
from reanalogy.suites.flore.replies import read_derivation
from reanalogy.suites.suite import Breakdown, Judged

REPLAYS, MISSING = "replays", "no derivation"
CONFUSION, FABRICATION, APPLICATION = "symbol confusion", "rule fabrication", "rule application"
OTHER_STRING = "other string"
LEFT_RECURSIVE, NEITHER = "left-recursive", "neither"
CONTEXT_SENSITIVE, SHRINKING = "context-sensitive", "shrinking context-sensitive"


def _error_types(judged: Judged) -> set[str]:
    """Classify the derivation of a positive answered with yes, or asked for its steps alone."""
    if "lcr" not in judged.scores and "path_only" not in judged.setting:
        return set()
    swapped = judged.setting.startswith(SWAPPED.name)
    if not (derivation := read_derivation(judged.reply, SWAPPED if swapped else NORMAL)):
        return {MISSING}
    grammar = tuple(Production(*rule) for rule in judged.details["grammar"])
    return set(_errors(grammar, derivation, judged.details["string"], swapped)) or {REPLAYS}


def _errors(grammar: Grammar, steps: Iterable[Step], string: str, swapped: bool) -> Iterator[str]:
    """Check each step on the string that it claims, so that one error causes no others."""
    reached: str | None = START  # None after a step that can't be carried out
    for step in steps:
        meant = None
        if step.production not in grammar:
            meant = _rule_meant(step.production, grammar, swapped)
            yield CONFUSION if meant else FABRICATION
            step = step._replace(production=meant or step.production)
        left = step.production.left
        there = step.form[step.position :][: len(left)] if step.position >= 0 else ""
        if step.position >= 0 or not meant:  # a numbered step has no position for a miscased rule
            yield from _mismatch(there, left, APPLICATION)
        yield from _mismatch(reached, step.form, APPLICATION)
        reached = step.result if there.lower() == left.lower() else None
    yield from _mismatch(reached, string, OTHER_STRING)


def _rule_meant(written: Production, grammar: Grammar, swapped: bool) -> Production | None:
    """Return a rule that differs only in case, or in the symbol for the empty string."""
    left, right = written.left.lower(), written.right.lower()
    # In swapped notation, ε reads as the start symbol, and p as a nonterminal.
    rights = {right, ""} if swapped and written.right in (START, "P") else {right}
    alike = (rule for rule in grammar if rule.left.lower() == left and rule.right.lower() in rights)
    return next(alike, None)


def _mismatch(found: str | None, expected: str, error: str) -> Iterator[str]:
    if found is not None and found != expected:
        yield CONFUSION if found.lower() == expected.lower() else error


def _grammar_types(judged: Judged) -> set[str]:
    # Every grammar has a context-sensitive rule, so only a shrinking one sets it apart.
    return set(_rule_types(judged.details["grammar"])) - {CONTEXT_SENSITIVE} or {NEITHER}


def _derivation_types(judged: Judged) -> set[str]:
    rules = [step.split(", ")[1].split(" -> ") for step in judged.details.get("derivation", ())]
    types = set(_rule_types((left, NORMAL.read(right)) for left, right in rules))
    return (types or {NEITHER}) if rules else set()


def _rule_types(rules: Iterable[Sequence[str]]) -> Iterator[str]:
    for left, right in rules:
        if len(left) > 1:
            yield CONTEXT_SENSITIVE
            if len(right) < len(left):
                yield SHRINKING
        elif right.startswith(left):
            yield LEFT_RECURSIVE


ERROR_TYPES = Breakdown(
    "error types",
    "The paper's appendix B.2: the share of derivations with each error. One may have several.",
    (REPLAYS, CONFUSION, FABRICATION, APPLICATION, OTHER_STRING, MISSING),
    _error_types,
)
BY_GRAMMAR = Breakdown(
    "by grammar type",
    "The paper's appendix B.3, by the rules that the true grammar has. It may have both types.",
    (LEFT_RECURSIVE, SHRINKING, NEITHER),
    _grammar_types,
    metrics=("acc", "lcr_all", "pass", "generalization", "rejection"),
)
BY_DERIVATION = Breakdown(
    "by rules used",
    "The positives, by the rules that their shortest known derivation uses.",
    (LEFT_RECURSIVE, CONTEXT_SENSITIVE, SHRINKING, NEITHER),
    _derivation_types,
    metrics=("acc_positive", "lcr_all"),
)
