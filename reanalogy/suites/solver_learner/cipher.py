"""Decoding a word: sorting its letters, undoing a Caesar shift, or reading Morse code."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from string import ascii_lowercase
from typing import Any

from reanalogy.suites.solver_learner.replies import marked
from reanalogy.suites.solver_learner.task import CodeTask, Question, code_format
from reanalogy.suites.solver_learner.vocabulary import MORSE, WORDS

SHIFT = 3
SIGNATURE = "def solver(message: str) -> str:"

_DECORATION = re.compile(r"""```\w*\n|[*`"':.<>/]""")
_LETTERS = {code: letter for letter, code in MORSE.items()}


@dataclass
class Cipher(CodeTask):
    family = "cipher"
    introduction = "Each question is a coded message, and the answer is its decoding."
    answer_format = "Put the decoding alone between START_DECODING and END_DECODING."
    solver_format = code_format(SIGNATURE, "It takes a coded message and returns its decoding.")

    variant: str
    mapping: str
    solver: str
    encode: Callable[[str], str]
    decode: Callable[[str], str]

    def draw(self, random: Random) -> Question:
        return (self.encode(random.choice(WORDS)),)

    def answer(self, question: Question) -> str:
        return self.decode(question[0])

    def determined_by(self, shots: Sequence[Question]) -> bool:
        # One word fixes a shift, or names Morse code; sorting must not look like less.
        return any(self.decode(text) not in (text, text[::-1]) for (text,) in shots)

    def conventional(self) -> "Cipher":
        return Cipher("none", "Nothing is coded.", _returning("message"), str, str)

    def write(self, answer: str) -> str:
        return f"START_DECODING {answer} END_DECODING"

    def read(self, reply: str) -> str | None:
        blocks = marked(reply, "DECODING")
        return self.read_value(_DECORATION.sub("", blocks[-1])) if blocks else None

    def read_value(self, value: Any) -> str | None:
        if not isinstance(value, str):
            return None
        # Morse code has no case, and its letters are often written apart.
        return "".join(value.lower().split()) or None


def shifted(word: str, by: int) -> str:
    return word.translate(
        str.maketrans(ascii_lowercase, ascii_lowercase[by:] + ascii_lowercase[:by])
    )


def _returning(expression: str) -> str:
    return f"{SIGNATURE}\n    return {expression}"


VARIANTS = [
    Cipher(
        "sorting",
        "To decode a message, sort its letters alphabetically.",
        _returning("''.join(sorted(message))"),
        encode=str,
        decode=lambda text: "".join(sorted(text)),
    ),
    Cipher(
        "caesar",
        f"The code is a Caesar cipher: to decode a message, move each letter {SHIFT} places back "
        "in the alphabet, wrapping from a to z.",
        _returning(f"''.join(chr((ord(c) - 97 - {SHIFT}) % 26 + 97) for c in message)"),
        encode=lambda word: shifted(word, SHIFT),
        decode=lambda text: shifted(text, -SHIFT),
    ),
    Cipher(
        "morse",
        "The code is International Morse code, with a space between letters.",
        _returning(f"''.join({_LETTERS}[code] for code in message.split())"),
        encode=lambda word: " ".join(MORSE[letter] for letter in word),
        decode=lambda text: "".join(_LETTERS[code] for code in text.split()),
    ),
]
