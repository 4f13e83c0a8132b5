"""`reanalogy.infer`: regexes from examples, with the shipped model. It needs no torch."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse, islice
from typing import get_args

from reanalogy.induction.inferring import Examples, infer_rules
from reanalogy.induction.outliers import outliers as find_outliers
from reanalogy.rules import MAX_LENGTH, Rule, RuleError
from reanalogy.rules.dialects.export import Syntax, to_syntax
from reanalogy.rules.errors import quoted

MAX_STRINGS = 100_000  # different ones
MAX_STRINGS_WITH_REPEATS = 10_000_000
MAX_STRING_LENGTH = 1_000
SYNTAXES = get_args(Syntax)
_N_EXAMPLES = 3


@dataclass(frozen=True)
class InferredRule:
    pattern: str  # by default, for `re.fullmatch`
    examples: tuple[str, ...]  # a few other strings that it matches
    outliers: tuple[str, ...] = ()  # the facts that were left out, and that it needn't match


def infer(
    facts: Iterable[str],
    *,
    counterexamples: Iterable[str] = (),
    n: int = 3,
    outliers: bool = False,
    syntax: Syntax = "python",
    anchored: bool = False,
) -> list[InferredRule]:
    """Return up to `n` rules, best first. Each fully matches every fact, and no counterexample.

    Keep repeated facts, since how often each occurs counts. With `outliers`, a few odd ones may
    be left out, and each rule lists them. `syntax` is "python", "javascript" or "pcre". With
    `anchored`, a pattern matches only whole strings even in a search.
    """
    sets = [checked(facts, counterexamples)]
    return infer_each(sets, n, outliers=outliers, syntax=syntax, anchored=anchored)[0]


def infer_each(
    sets: Sequence[Examples], n: int, *, outliers: bool, syntax: Syntax, anchored: bool
) -> list[list[InferredRule]]:
    """Run `infer` on several sets from `checked` at once, which is faster."""
    if not isinstance(n, int) or n < 1:
        raise RuleError(f"Can't give {n!r} rules. Ask for at least 1.")
    if syntax not in SYNTAXES:
        raise RuleError(f"There is no syntax {syntax!r}. Choose from {', '.join(SYNTAXES)}.")
    from reanalogy.models.shipped import shipped_proposer  # `import reanalogy` needs no NumPy

    dropped = [find_outliers(facts) if outliers else () for facts, _ in sets]
    kept = [
        (tuple(filterfalse(set(left_out).__contains__, facts)), counterexamples)
        for (facts, counterexamples), left_out in zip(sets, dropped, strict=True)
    ]
    results: list[list[InferredRule]] = [[] for _ in sets]
    for index, rules in enumerate(infer_rules(shipped_proposer(), kept)):
        facts, counterexamples = sets[index]
        for rule in rules[:n]:
            examples = _new_examples(rule, facts)
            texts = (*facts, *counterexamples, *examples)
            pattern = to_syntax(rule.pattern, syntax, anchored=anchored, texts=texts)
            results[index].append(InferredRule(pattern, examples, dropped[index]))
    return results


def checked(facts: Iterable[str], counterexamples: Iterable[str]) -> Examples:
    """Validate the input. Return the facts with their repeats, and the counterexamples without."""
    wanted, unwanted = _strings(facts, "examples"), _strings(counterexamples, "counterexamples")
    if not wanted:
        raise RuleError("There are no examples. Give at least one string to match.")
    if both := set(unwanted).intersection(wanted):
        raise RuleError(f"{quoted(min(both))} is both to match and not to. Remove one of the two.")
    return wanted, tuple(dict.fromkeys(unwanted))


def _strings(given: Iterable[str], name: str) -> tuple[str, ...]:
    if isinstance(given, str | bytes | dict) or not isinstance(given, Iterable):
        raise RuleError(f"The {name} must be a list of strings, not {type(given).__name__}.")
    strings = tuple(islice(given, MAX_STRINGS_WITH_REPEATS + 1))
    if len(strings) > MAX_STRINGS_WITH_REPEATS:
        raise RuleError(f"There are over {MAX_STRINGS_WITH_REPEATS:,} {name}. Give fewer.")
    for kind in dict.fromkeys(map(type, strings)):
        if not issubclass(kind, str):
            raise RuleError(f"The {name} must be strings, not {kind.__name__}.")
    if len(different := dict.fromkeys(strings)) > MAX_STRINGS:
        raise RuleError(f"There are over {MAX_STRINGS:,} different {name}. Give fewer.")
    for text in different:
        if len(text) > MAX_STRING_LENGTH:
            raise RuleError(
                f"{quoted(text)} has over {MAX_STRING_LENGTH:,} characters. Shorten it."
            )
        if text.encode(errors="replace").decode() != text:
            raise RuleError(f"{quoted(text)} isn't valid Unicode. Convert it to UTF-8.")
    return strings


def _new_examples(rule: Rule, facts: tuple[str, ...]) -> tuple[str, ...]:
    """Draw other strings that the rule matches, printable ones first."""
    draws: list[str] = []
    with suppress(RuleError):
        draws = rule.sample(40, seed=0, max_length=max(MAX_LENGTH, 2 * max(map(len, facts))))
    known = set(draws).intersection(facts)
    new = [draw for draw in dict.fromkeys(draws) if draw and draw not in known]
    return tuple(sorted(new, key=lambda draw: not draw.isprintable())[:_N_EXAMPLES])
