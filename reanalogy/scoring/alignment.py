"""Aligning facts, to separate the substrings that they share from those that vary."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

Column = tuple[str, ...]  # one piece of each fact

MAX_SEARCHED = 256  # in longer text only shared ends are found, which keeps the work linear
MAX_CHANCE = 0.05  # a shared substring that luck gives more often than this is ignored
MAX_UNSHARED_MARKS = 2  # kinds of punctuation in only some facts; with more, it is free text


def align(facts: Sequence[str]) -> list[Column]:
    """Cut the facts into columns, left to right. Joined up again, they are the facts."""
    if not any(facts):
        return []
    if prefix := _shared_prefix(facts):
        return [(prefix,) * len(facts), *align([fact[len(prefix) :] for fact in facts])]
    if suffix := _shared_prefix([fact[::-1] for fact in facts])[::-1]:
        return [*align([fact[: -len(suffix)] for fact in facts]), (suffix,) * len(facts)]
    if anchor := _anchor(facts):
        before, shared, after = zip(*(fact.partition(anchor) for fact in facts), strict=True)
        return [*align(before), shared, *align(after)]
    return [tuple(facts)]


def varies(column: Column) -> bool:
    return len(set(column)) > 1


def is_free_text(pieces: Sequence[str]) -> bool:
    """Return whether the punctuation looks random, as under `.`, and not like separators."""
    marks = [set(re.findall(r"[^\w\s]", piece)) for piece in pieces]
    return len(set.union(*marks) - set.intersection(*marks)) > MAX_UNSHARED_MARKS


def _shared_prefix(facts: Sequence[str]) -> str:
    agreed = takewhile(lambda chars: not varies(chars), zip(*facts, strict=False))
    return "".join(chars[0] for chars in agreed)


def _anchor(facts: Sequence[str]) -> str | None:
    """Return the longest substring that all facts share, unless chance would explain it."""
    if max(map(len, facts)) > MAX_SEARCHED:
        return None
    shortest = min(facts, key=len)
    longest = ""
    for start in range(len(shortest)):
        for end in range(start + len(longest) + 1, len(shortest) + 1):
            if not all(shortest[start:end] in fact for fact in facts):
                break
            longest = shortest[start:end]
    if longest and _chance(longest, facts) < MAX_CHANCE:
        return longest
    if is_free_text(facts):
        return None
    # Among letters and digits, punctuation that every fact has is a separator. So is a space,
    # unless other white space shows it to be one draw of `\s`.
    separators = re.findall(r"[^\w\s]|_", shortest) + [" "] * "".join(facts).isprintable()
    return next((char for char in separators if all(char in fact for fact in facts)), None)


def _chance(shared: str, facts: Sequence[str]) -> float:
    """Return how many substrings this long random text of the facts' lengths would share."""
    alphabet = 95 if is_free_text(facts) else max(10, len(set("".join(facts))))
    at_one_place = alphabet ** -len(shared)
    fewest, *places = sorted(len(fact) - len(shared) + 1 for fact in facts)
    return fewest * math.prod(1 - (1 - at_one_place) ** count for count in places)
