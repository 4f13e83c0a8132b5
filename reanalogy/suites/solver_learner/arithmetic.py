"""Addition in an unfamiliar base, of numbers with two digits, or more in a base below 8."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from string import ascii_uppercase, digits
from typing import Any

from numpy import base_repr

from reanalogy.suites.answers import Claim, final_answer
from reanalogy.suites.markup import plain
from reanalogy.suites.solver_learner.task import Question, Task, code_format

DIGITS = digits + ascii_uppercase
SIGNATURE = "def solver(n1: str, n2: str) -> str:"

_BOX = re.compile(r"⟦([^⟦⟧]{0,200})⟧")
_NUMBER = r"(?:0x(?=\w))?[0-9A-Z][0-9A-Za-z]{0,7}"
_BASE = r"(?:\)?_\(?(?:base ?)?| ?\(?(?:in )?(?:base[ -]?|(?=decimal)))(\d+|decimal)\)?"
_STATED = re.compile(
    rf"(?:\b(?i:answer)(?: in base[ -]?\d+)?(?: is|:| is:)\s{{1,3}}|\A\s*)"
    rf"((?=[A-Z]*\d|[A-F]+\b){_NUMBER})(?={_BASE}|[.,;]?(?:\n|$)|[.,;] | \(| or\b)(?!_?\d)"
)
_EQUATION = re.compile(rf"\w\w ?\+ ?\w{{2,8}} ?= ?({_NUMBER})(?=(?:{_BASE})?\.?(?:\n\D*)?\Z)")
_SUM = re.compile(r"\(?(?:0x)?([0-9A-Z]+)\)?", re.IGNORECASE)


def add(n1: str, n2: str, base: int) -> str | None:
    """Return the sum in `base`, or None if the numbers have digits that the base lacks."""
    if not set(n1 + n2) <= set(DIGITS[:base]):
        return None
    return base_repr(int(n1, base) + int(n2, base), base)


class Addition(Task):
    family = "arithmetic"
    introduction = "Each question is a sum of two numbers, written in one and the same base."
    answer_format = r"End your reply with the sum in that base, inside \boxed{}."
    answer_template = r"\boxed{{{}}}"
    solver_format = code_format(
        SIGNATURE, "It takes the two numbers as strings and returns their sum as a string."
    )

    def __init__(self, base: int) -> None:
        self.base = base
        # Enough digits for the thousand different sums that may be asked for.
        self.n_digits = next(n for n in count(2) if (base - 1) * base ** (n - 1) > 50)
        self.name = f"arithmetic_base{base}"
        self.mapping = f"The base is {base}, with the digits {DIGITS[:base]}."
        self.solver = f"""{SIGNATURE}
    total, written = int(n1, {base}) + int(n2, {base}), ""
    while total:
        total, digit = divmod(total, {base})
        written = "{DIGITS[:base]}"[digit] + written
    return written or '0'"""

    def draw(self, random: Random) -> Question:
        known = DIGITS[: self.base]
        places = [known[1:], *[known] * (self.n_digits - 1)]  # no leading zero
        while True:
            n1, n2 = ("".join(map(random.choice, places)) for _ in range(2))
            # As in Wu et al.'s sums, adding in decimal must not be right in another base.
            if self.base == 10 or add(n1, n2, self.base) != add(n1, n2, 10):
                return n1, n2

    def answer(self, question: Question) -> str | None:
        n1, n2 = question
        return add(n1, n2, self.base)

    def determined_by(self, shots: Sequence[Question]) -> bool:
        sums = [(n1, n2, add(n1, n2, self.base)) for n1, n2 in shots]
        others = (base for base in range(2, 37) if base != self.base)
        return not any(all(add(a, b, base) == total for a, b, total in sums) for base in others)

    def conventional(self) -> "Addition":
        return Addition(10 if self.base <= 10 else 16)

    def read(self, reply: str) -> str | None:
        """Read a boxed or stated answer, or else a final equation. Prefer the task's own base."""
        text = plain(reply, boxes=True)
        found = [*_BOX.finditer(text), *_STATED.finditer(text)]
        claims = [claim for match in found for claim in self._claims(match)]
        claims = claims or [c for match in _EQUATION.finditer(text) for c in self._claims(match)]
        own = [claim for claim, base in claims if base in (None, self.base)]
        return final_answer(text, own or [claim for claim, _ in claims])

    def _claims(self, match: re.Match[str]) -> Iterator[tuple[Claim, int | None]]:
        """Yield each number in the match, with any base that it names. It may be an equation."""
        if match[1].strip() in ("", "sum", "result", "answer", "..."):
            return
        after = re.match(_BASE, match.string[match.end() : match.end() + 30])
        sides = [side for side in match[1].split("=") if "+" not in side]
        start = match.start() if match.re is _BOX else match.start(1)
        if not sides:
            yield Claim(start, match.end(), None), None
        for side in sides:
            named = re.search(_BASE, side) or after
            base = (10 if named[1] == "decimal" else int(named[1][:9])) if named else None
            number = _SUM.fullmatch(re.sub(rf"{_BASE}|(?i:answer|sum):|[ .]", "", side))
            end = match.end() + (after.end() if after else 0)
            yield Claim(start, end, number and number[1].upper()), base

    def read_value(self, value: Any) -> str | None:
        if not isinstance(value, str | int):
            return None
        return str(value).strip().upper() or None


VARIANTS = [Addition(base) for base in (8, 9, 10, 11, 16)]
