"""`reanalogy.infer`: regexes from examples, with the shipped model."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from reanalogy.induction.inferring import Examples, infer_rules
from reanalogy.rules import MAX_LENGTH, Rule, RuleError
from reanalogy.rules.errors import quoted

__all__ = ["InferredRule", "infer"]

MAX_STRINGS = 100_000
MAX_STRING_LENGTH = 1_000
_N_EXAMPLES = 3


@dataclass(frozen=True)
class InferredRule:
    pattern: str  # for `re.fullmatch`
    examples: tuple[str, ...]  # a few other strings that it matches


def infer(
    facts: Iterable[str], *, counterexamples: Iterable[str] = (), n: int = 3
) -> list[InferredRule]:
    """From one to `n` rules, best first. Each fully matches every fact, and no counterexample."""
    return infer_each([checked(facts, counterexamples)], n)[0]


def infer_each(sets: Sequence[Examples], n: int) -> list[list[InferredRule]]:
    if not isinstance(n, int) or n < 1:
        raise RuleError(f"Can't give {n!r} rules. Ask for at least 1.")
    from reanalogy.models.shipped import shipped_proposer

    found = infer_rules(shipped_proposer(), sets)
    return [
        [InferredRule(rule.pattern, _fresh(rule, facts)) for rule in rules[:n]]
        for (facts, _), rules in zip(sets, found, strict=True)
    ]


def checked(facts: Iterable[str], counterexamples: Iterable[str]) -> Examples:
    wanted, unwanted = _strings(facts, "examples"), _strings(counterexamples, "counterexamples")
    if not wanted:
        raise RuleError("There are no examples. Give at least one string to match.")
    if both := set(wanted) & set(unwanted):
        raise RuleError(f"{quoted(min(both))} is both to match and not to. Remove one of the two.")
    return wanted, unwanted


def _strings(given: Iterable[str], name: str) -> tuple[str, ...]:
    if isinstance(given, str | bytes | dict) or not isinstance(given, Iterable):
        raise RuleError(f"The {name} must be a list of strings, not {type(given).__name__}.")
    strings: dict[str, None] = {}
    for text in given:
        if not isinstance(text, str):
            raise RuleError(f"The {name} must be strings, not {type(text).__name__}.")
        if len(text) > MAX_STRING_LENGTH:
            raise RuleError(
                f"{quoted(text)} has over {MAX_STRING_LENGTH:,} characters. Shorten it."
            )
        if text.encode(errors="replace").decode() != text:
            raise RuleError(f"{quoted(text)} isn't valid Unicode. Convert it to UTF-8.")
        strings[text] = None
        if len(strings) > MAX_STRINGS:
            raise RuleError(f"There are over {MAX_STRINGS:,} different {name}. Give fewer.")
    return tuple(strings)


def _fresh(rule: Rule, facts: tuple[str, ...]) -> tuple[str, ...]:
    """Printable ones if it has any, since they are for people to read."""
    draws: list[str] = []
    with suppress(RuleError):
        draws = rule.sample(40, seed=0, max_length=max(MAX_LENGTH, 2 * max(map(len, facts))))
    new = [draw for draw in dict.fromkeys(draws) if draw and draw not in facts]
    return tuple(sorted(new, key=lambda draw: not draw.isprintable())[:_N_EXAMPLES])
