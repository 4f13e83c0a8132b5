"""The baselines, which need no model: copy, mutate, template and charset."""

import random
import re
import string
from collections.abc import Sequence
from itertools import pairwise

from reanalogy.rules.syntax.plain import literal
from reanalogy.scoring.alignment import Column, align, varies
from reanalogy.scoring.classes import class_members, generalise, run

MAX_OPEN_ENDS = 4  # each multiplies the ways in which `re` can backtrack

_KINDS = {
    r"\d": string.digits,
    "a-z": string.ascii_lowercase,
    "A-Z": string.ascii_uppercase,
    r"\s": string.whitespace,
}


def copy(facts: Sequence[str], rng: random.Random) -> str:
    """Repeat a fact."""
    return rng.choice(facts)


def mutate(facts: Sequence[str], rng: random.Random) -> str:
    """Change one character, where the facts vary most, to a similar one seen in that place."""
    columns = _columns(facts)
    varying = [column for column in columns if varies(column)] or columns
    column = max(varying, key=lambda column: (len(set(column)), len(set("".join(column)))))
    kinds: dict[str, list[str]] = {}
    for char in sorted(set("".join(column))):
        kinds.setdefault(_kind(char), []).append(char)
    alike = max(kinds.values(), key=len)
    if len(alike) == 1:
        alike = sorted(set("".join(column)))

    before = columns[: next(i for i, other in enumerate(columns) if other is column)]
    places = [
        (fact, sum(len(other[row]) for other in before) + offset)
        for row, fact in enumerate(facts)
        for offset, char in enumerate(column[row])
        if char in alike
    ]
    rng.shuffle(places)
    rng.shuffle(alike)
    mutants = (fact[:at] + char + fact[at + 1 :] for fact, at in places for char in alike)
    return next((mutant for mutant in mutants if mutant not in facts), facts[0])


def template(facts: Sequence[str]) -> str:
    """Return a Python regex that keeps the facts' shared text and has classes for the rest."""
    columns = _columns(list(dict.fromkeys(facts)))
    open_ends = [at for at, pair in enumerate(pairwise(columns)) if _is_open_ended(*pair)]
    if len(open_ends) > MAX_OPEN_ENDS:
        rest = open_ends[MAX_OPEN_ENDS]
        columns[rest:] = [tuple(map("".join, zip(*columns[rest:], strict=True)))]
    return "".join(run(part).pattern if varies(part) else literal(part[0]) for part in columns)


def charset(facts: Sequence[str]) -> str:
    """Return a regex with no structure: one repeated class of the kinds of characters seen."""
    seen = set("".join(facts))
    kinds = [kind for kind, members in _KINDS.items() if seen.intersection(members)]
    others = seen.difference(*_KINDS.values())
    return f"[{''.join(kinds)}{class_members(others)}]+"


def _columns(facts: Sequence[str]) -> list[Column]:
    """Cut the facts into shared text and stretches of one character class."""
    columns: list[Column] = []
    for column in align(facts):
        columns += [part.column for part in generalise(column)] if varies(column) else [column]
    return columns


def _is_open_ended(column: Column, following: Column) -> bool:
    """Return whether a column's class could match into the next, so that `re` must backtrack."""
    if len(set(map(len, column))) == 1:
        return False
    pattern = run(column).pattern
    return any(re.fullmatch(pattern, piece[0]) for piece in following if piece)


def _kind(char: str) -> str:
    for kind in (str.isdigit, str.islower, str.isupper, str.isspace):
        if kind(char):
            return kind.__name__
    return "other"
