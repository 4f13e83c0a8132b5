"""Two-digit addition in an unfamiliar base."""

import re
from collections.abc import Sequence
from random import Random
from string import ascii_uppercase, digits
from typing import Any

from reanalogy.suites.solver_learner.task import CodeTask, Question, code_format

DIGITS = digits + ascii_uppercase
SIGNATURE = "def solver(n1: str, n2: str) -> str:"

_BOX = re.compile(r"\\boxed *\{((?:[^{}]|\{(?:[^{}]|\{[^{}]{0,40}\}){0,80}\}){0,200})\}")
_STATED = re.compile(r"[Aa]nswer(?: is)?[:* ]{1,6}([0-9A-F]{1,8})\b(?! ?[+=])")
_NAMED_BASE = re.compile(r"(?:_|[₀-₉]|(?:in )?base)[^=]*")
_TYPESETTING = re.compile(r"\\[a-z]+|\\[,;! ]|[{}()$\s]|\b0x")


def add(n1: str, n2: str, base: int) -> str | None:
    """None if the numbers have digits that the base lacks."""
    if not set(n1 + n2) <= set(DIGITS[:base]):
        return None
    total, written = int(n1, base) + int(n2, base), ""
    while total:
        total, digit = divmod(total, base)
        written = DIGITS[digit] + written
    return written or "0"


class Addition(CodeTask):
    family = "arithmetic"
    introduction = "Each question is a sum of two numbers, written in one and the same base."
    answer_format = r"End your reply with the sum in that base, as \boxed{sum}."
    solver_format = code_format(
        SIGNATURE, "It takes the two numbers as strings and returns their sum as a string."
    )

    def __init__(self, base: int) -> None:
        self.base = base
        self.variant = f"base{base}"
        self.mapping = f"The base is {base}, with the digits {DIGITS[:base]}."
        self.solver = f"""{SIGNATURE}
    total, written = int(n1, {base}) + int(n2, {base}), ""
    while total:
        total, digit = divmod(total, {base})
        written = "{DIGITS[:base]}"[digit] + written
    return written or '0'"""

    def draw(self, random: Random) -> Question:
        known = DIGITS[: self.base]
        while True:
            n1, n2 = (random.choice(known[1:]) + random.choice(known) for _ in range(2))
            # As in Wu et al.'s sums, adding in decimal must not earn a mark in another base.
            if self.base == 10 or add(n1, n2, self.base) != add(n1, n2, 10):
                return n1, n2

    def answer(self, question: Question) -> str | None:
        n1, n2 = question
        return add(n1, n2, self.base)

    def determined_by(self, shots: Sequence[Question]) -> bool:
        return [self.base] == [
            base
            for base in range(2, len(DIGITS) + 1)
            if all(add(n1, n2, base) == add(n1, n2, self.base) for n1, n2 in shots)
        ]

    def conventional(self) -> "Addition":
        return Addition(10 if self.base <= 10 else 16)

    def show(self, question: Question) -> str:
        return "+".join(question)

    def write(self, answer: str) -> str:
        return rf"\boxed{{{answer}}}"

    def read(self, reply: str) -> str | None:
        boxes = _BOX.findall(reply) or _STATED.findall(reply)
        if not boxes:
            return None
        total = _NAMED_BASE.sub("", boxes[-1].rpartition("=")[2])
        return self.read_value(_TYPESETTING.sub("", total))

    def read_value(self, value: Any) -> str | None:
        if not isinstance(value, str | int):
            return None
        return str(value).strip().upper() or None


VARIANTS = [Addition(base) for base in (8, 9, 10, 11, 16)]
