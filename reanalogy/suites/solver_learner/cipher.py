"""Decoding a word: sorting its letters, undoing a Caesar shift, or reading Morse code."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from string import ascii_lowercase
from typing import Any

from reanalogy.suites.answers import Claim, Weight, final_answer
from reanalogy.suites.data_files import read_yaml
from reanalogy.suites.markup import plain
from reanalogy.suites.solver_learner.replies import marked
from reanalogy.suites.solver_learner.task import Question, Task, code_format

SHIFT = 3
SIGNATURE = "def solver(message: str) -> str:"
WORDS = read_yaml("solver_learner/words.yaml")["cipher"]
_CODES = """
    .- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. --
    -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --..
"""
MORSE = dict(zip(ascii_lowercase, _CODES.split(), strict=True))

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
class Cipher(Task):
    family = "cipher"
    introduction = "Each question is a coded message, and the answer is its decoding."
    answer_format = "Put the decoding alone between START_DECODING and END_DECODING."
    answer_template = "START_DECODING {} END_DECODING"
    solver_format = code_format(SIGNATURE, "It takes a coded message and returns its decoding.")

    name: str
    mapping: str
    solver: str
    encode: Callable[[str], str]
    decode: Callable[[str], str]

    def draw(self, random: Random) -> Question:
        return (self.encode(random.choice(WORDS)),)

    def answer(self, question: Question) -> str:
        return self.decode(question[0])

    def conventional(self) -> "Cipher":
        return Cipher("cipher_none", "Nothing is coded.", _returning("message"), str, str)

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
    rotated = ascii_lowercase[by:] + ascii_lowercase[:by]
    return word.translate(str.maketrans(ascii_lowercase, rotated))


def _returning(expression: str) -> str:
    return f"{SIGNATURE}\n    return {expression}"


def caesar(shift: int) -> Cipher:
    return Cipher(
        "cipher_caesar" if shift == SHIFT else f"cipher_caesar{shift}",
        f"The code is a Caesar cipher: to decode a message, move each letter {shift} "
        f"{'places' if shift > 1 else 'place'} back in the alphabet, wrapping from a to z.",
        _returning(f"''.join(chr((ord(c) - 97 - {shift}) % 26 + 97) for c in message)"),
        encode=lambda word: shifted(word, shift),
        decode=lambda text: shifted(text, -shift),
    )


VARIANTS = [
    Cipher(
        "cipher_sorting",
        "To decode a message, sort its letters alphabetically.",
        _returning("''.join(sorted(message))"),
        encode=str,
        decode=lambda text: "".join(sorted(text)),
    ),
    caesar(SHIFT),
    Cipher(
        "cipher_morse",
        "The code is International Morse code, with a space between letters.",
        _returning(f"''.join({_LETTERS}[code] for code in message.split())"),
        encode=lambda word: " ".join(MORSE[letter] for letter in word),
        decode=lambda text: "".join(_LETTERS[code] for code in text.split()),
    ),
]
