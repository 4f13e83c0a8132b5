"""Decoding a word: sorting its letters, undoing a Caesar shift, or reading Morse code."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from string import ascii_lowercase
from typing import Any

from reanalogy.suites.answers import Claim, Weight, final_answer
from reanalogy.suites.markup import plain
from reanalogy.suites.solver_learner.replies import marked
from reanalogy.suites.solver_learner.task import CodeTask, Question, code_format
from reanalogy.suites.solver_learner.vocabulary import MORSE, WORDS

SHIFT = 3
SIGNATURE = "def solver(message: str) -> str:"

_WORD = r"([a-z]+|[a-z](?:[ ,-]{1,2}[a-z])+)"  # Morse code's letters are often written apart
_DECODING = re.compile(rf"\W*(?:[^:\n]{{1,40}}:\W*)?{_WORD}(?: \([^()]*\))?\W*", re.I)
_STATED = re.compile(
    r"⟦([a-z]+)⟧|\A\W*([a-z]+)\W*\Z"
    r"|(?:answer|decoding|decoded (?:message|word))(?: is:?|:)\s+"
    r"[\"']?([a-z]+)[\"']?(?=\.(?!\w)|\n|$)",
    re.IGNORECASE,
)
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
        text = plain(reply, boxes=True)
        claims = []
        for claim in marked(text, "DECODING"):
            word = _DECODING.fullmatch(claim.value[:1000]) if claim.value else None
            claims.append(claim._replace(value=word and re.sub("[ ,-]", "", word[1].lower())))
        weight = Weight.MENTION if claims else Weight.CONCLUSION
        for said in _STATED.finditer(text):
            if not any(claim.start < said.end() <= claim.end for claim in claims[-9:]):
                at = said.lastindex or 0
                claims.append(Claim(said.start(at), said.end(), said[at].lower(), weight))
        return final_answer(text, claims)

    def read_value(self, value: Any) -> str | None:
        if not isinstance(value, str):
            return None
        return "".join(value.lower().split()) or None


def shifted(word: str, by: int) -> str:
    return word.translate(
        str.maketrans(ascii_lowercase, ascii_lowercase[by:] + ascii_lowercase[:by])
    )


def _returning(expression: str) -> str:
    return f"{SIGNATURE}\n    return {expression}"


def caesar(shift: int) -> Cipher:
    return Cipher(
        "caesar" if shift == SHIFT else f"caesar{shift}",
        f"The code is a Caesar cipher: to decode a message, move each letter {shift} "
        f"place{'s' * (shift > 1)} back in the alphabet, wrapping from a to z.",
        _returning(f"''.join(chr((ord(c) - 97 - {shift}) % 26 + 97) for c in message)"),
        encode=lambda word: shifted(word, shift),
        decode=lambda text: shifted(text, -shift),
    )


VARIANTS = [
    Cipher(
        "sorting",
        "To decode a message, sort its letters alphabetically.",
        _returning("''.join(sorted(message))"),
        encode=str,
        decode=lambda text: "".join(sorted(text)),
    ),
    caesar(SHIFT),
    Cipher(
        "morse",
        "The code is International Morse code, with a space between letters.",
        _returning(f"''.join({_LETTERS}[code] for code in message.split())"),
        encode=lambda word: " ".join(MORSE[letter] for letter in word),
        decode=lambda text: "".join(_LETTERS[code] for code in text.split()),
    ),
]
