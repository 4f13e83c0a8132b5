"""Why a derivation doesn't replay: the error types of the paper's appendix B.2."""

from collections.abc import Iterator

from reanalogy.suites.flore.grammar import START, Derivation, Grammar, Production
from reanalogy.suites.flore.notation import NORMAL, SWAPPED, Notation
from reanalogy.suites.flore.replies import read_derivation
from reanalogy.suites.suite import Breakdown, Judged

REPLAYS, MISSING = "replays", "no derivation"
CONFUSION, FABRICATION, APPLICATION = "symbol confusion", "rule fabrication", "rule application"
OTHER_STRING = "other string"


def _error_types(judged: Judged) -> set[str]:
    """Of a positive answered with yes, or asked for its steps alone."""
    if "lcr" not in judged.scores and "path_only" not in judged.setting:
        return set()
    notation = SWAPPED if judged.setting.startswith(SWAPPED.name) else NORMAL
    if not (derivation := read_derivation(judged.reply, notation)):
        return {MISSING}
    grammar = tuple(Production(*rule) for rule in judged.details["grammar"])
    return set(_errors(grammar, derivation, judged.details["string"], notation)) or {REPLAYS}


def _errors(grammar: Grammar, steps: Derivation, string: str, notation: Notation) -> Iterator[str]:
    """Each step is checked on the string that it claims, so one error brings on no others."""
    reached: str | None = START  # None after a step that can't be carried out
    for step in steps:
        meant = None
        if step.production not in grammar:
            meant = _rule_meant(step.production, grammar, notation)
            yield CONFUSION if meant else FABRICATION
            step = step._replace(production=meant or step.production)
        left = step.production.left
        there = step.form[step.position :][: len(left)] if step.position >= 0 else ""
        if step.position >= 0 or not meant:  # a numbered step finds no place for a misspelt rule
            yield from _mismatch(there, left, APPLICATION)
        yield from _mismatch(reached, step.form, APPLICATION)
        reached = step.result if there.lower() == left.lower() else None
    yield from _mismatch(reached, string, OTHER_STRING)


def _rule_meant(written: Production, grammar: Grammar, notation: Notation) -> Production | None:
    """The rule that it is but for case, or but for a misspelt empty string."""
    left, right = written.left.lower(), written.right.lower()
    # In swapped notation, ε reads as the start symbol, and p as a nonterminal.
    rights = {right, ""} if notation is SWAPPED and written.right in (START, "P") else {right}
    alike = (rule for rule in grammar if rule.left.lower() == left and rule.right.lower() in rights)
    return next(alike, None)


def _mismatch(found: str | None, expected: str, error: str) -> Iterator[str]:
    if found is not None and found != expected:
        yield CONFUSION if found.lower() == expected.lower() else error


ERROR_TYPES = Breakdown(
    "error types",
    "The paper's appendix B.2: the share of derivations with each error. One may have several.",
    (REPLAYS, CONFUSION, FABRICATION, APPLICATION, OTHER_STRING, MISSING),
    _error_types,
)
