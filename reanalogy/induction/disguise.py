"""People's examples, redrawn as the uniform draws that the model expects.

Three dates of one year look, to a model of uniform draws, like a rule about that year; and two
names look like a choice between them. So numbers, and the words that vary, are drawn afresh.
"""

import math
import re
from collections.abc import Sequence
from random import Random
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

N_DRAWS = 20

_LETTERS = r"[^\W\d_]+"
_HEX = r"(?:(?<![^\W_])|(?<=0x))[0-9a-f]+(?:[-:][0-9a-f]+)*(?![^\W_])"
_NUMBER = re.compile(r"(?!0x)[0-9]+")
_DOTTED = re.compile(r"[0-9]+(?:\.[0-9]+){2,}")
_PIECE = re.compile(rf"{_NUMBER.pattern}|0x|{_LETTERS}")

_BY_FREQUENCY = "etaoinsrhldcumpgfbywvkxjqz"  # in English words
_ANY_WIDTH = range(1, 11)


def look_drawn(examples: Sequence[str]) -> bool:
    """Whether the examples are random already, going by odd characters and unwordlike letters."""
    marks = [set(re.findall(r"[^\w \t]", example)) for example in examples]
    strays = set.union(*marks) - set.intersection(*marks)
    if len(strays) > 6 or not "".join(strays).isprintable():
        return True
    words = {w for text in examples for w in re.findall(_LETTERS, text)} - _shared_words(examples)
    letters = re.findall("[a-z]", "".join(words))
    # In words, each letter is about a tenth rarer than the one before it.
    wordlike = sum(math.log(2.8 * 0.9 ** _BY_FREQUENCY.index(letter)) for letter in letters)
    return wordlike < -2.5 and not set(letters) <= set("abcdef")


def disguised(examples: Sequence[str], rng: Random) -> tuple[str, ...]:
    disguise = _Disguise(examples, rng)
    count = max(N_DRAWS, len(examples))
    return tuple(dict.fromkeys(disguise.of(examples[n % len(examples)]) for n in range(count)))


class _Disguise:
    def __init__(self, examples: Sequence[str], rng: Random) -> None:
        self._rng = rng
        self._kept = _shared_words(examples)
        varying = {w for text in examples for w in re.findall(_LETTERS, text)} - self._kept
        self._beyond_ascii = not "".join(varying).isascii()
        codes = [code for text in examples for code in re.findall(_HEX, text, re.IGNORECASE)]
        codes = [code for code in codes if self._is_hexadecimal(code)]
        self._hex_shapes = set(map(_shape, codes))
        spelt = "".join(codes)
        self._hex_digits = digits + "abcdef" * (spelt != spelt.upper())
        self._hex_digits += "ABCDEF" * (spelt != spelt.lower())
        numbers = [_NUMBER.findall(self._without_codes(text)) for text in examples]
        # The widths seen at each place, where the examples' numbers line up.
        self._widths = [set(map(len, place)) for place in zip(*numbers, strict=False)]
        if len(set(map(len, numbers))) > 1:
            self._widths = self._widths[:1]

    def of(self, example: str) -> str:
        masked = self._without_codes(example)
        text = "".join(
            self._draw(self._hex_digits, 1) if new != old else old
            for old, new in zip(example, masked, strict=True)
        )
        places = {number.start(): n for n, number in enumerate(_NUMBER.finditer(masked))}
        for piece in reversed(list(_PIECE.finditer(masked))):
            place = places.get(piece.start())
            new = self._word(piece) if place is None else self._number(piece, place)
            text = text[: piece.start()] + new + text[piece.end() :]
        return text

    def _is_hexadecimal(self, code: str) -> bool:
        words = re.findall(_LETTERS, code)
        mixed = len(words) > 2 or any(word.islower() for word in set(words) - self._kept)
        mixed |= len(set(words) - self._kept) > 1
        return len(code) >= 6 and mixed and any(map(str.isdigit, code))

    def _without_codes(self, text: str) -> str:
        def masked(code: re.Match[str]) -> str:
            return _shape(code[0]) if _shape(code[0]) in self._hex_shapes else code[0]

        return re.sub(_HEX, masked, text, flags=re.IGNORECASE)

    def _word(self, piece: re.Match[str]) -> str:
        word, before, after = piece[0], *_neighbours(piece)
        if word in self._kept or word == "0x" or after.startswith("://"):
            return word
        # Short words, and capitals that run into digits, are codes of a fixed length.
        is_code = (
            word.isupper() and (before[-1:] + after[:1]).strip(digits) != before[-1:] + after[:1]
        )
        fixed = is_code or len(word) < (3 if before.endswith(".") else 4)
        length = len(word) if fixed else self._rng.choice(_ANY_WIDTH)
        if self._beyond_ascii:
            return self._draw(ascii_letters + digits + "_", length)
        if word.islower() or word.isupper():
            return self._draw(ascii_lowercase if word.islower() else ascii_uppercase, length)
        if word.istitle():
            return self._draw(ascii_lowercase, length + (not fixed)).title()
        return self._draw(ascii_letters, length)

    def _number(self, piece: re.Match[str], place: int) -> str:
        seen = self._widths[place] if place < len(self._widths) else {len(piece[0])}
        before, after = _neighbours(piece)
        widths: Sequence[int] = [len(piece[0])]
        dotted = [
            d[0] for d in _DOTTED.finditer(piece.string) if d.start() <= piece.start() < d.end()
        ]
        if dotted and dotted[0].count(".") == 3 and max(seen) <= 3:  # an address
            widths = range(1, 4)
        elif dotted and re.search(r"\b\d\b", dotted[0]):  # a version
            widths = _ANY_WIDTH
        elif max(seen) <= 2 and (re.match(r"[:/]\d", after) or re.search(r"\d[:/]$", before)):
            widths = range(min(seen), 3)  # part of a time or a date
        elif len(seen) > 1 and min(seen) <= 4:  # a count
            widths = range(1, 4) if re.match(r",\d{3}", after) else _ANY_WIDTH
        return self._draw(digits, self._rng.choice(widths))

    def _draw(self, alphabet: str, length: int) -> str:
        return "".join(self._rng.choices(alphabet, k=length))


def _shared_words(examples: Sequence[str]) -> set[str]:
    """Those in every example. Of a single example, capitals and short words are taken as fixed."""
    shared = set.intersection(*(set(re.findall(_LETTERS, text)) for text in examples))
    return shared if len(examples) > 1 else {w for w in shared if w == w.upper() or len(w) < 3}


def _shape(code: str) -> str:
    return re.sub(r"\w", "\0", code)


def _neighbours(piece: re.Match[str]) -> tuple[str, str]:
    return piece.string[: piece.start()][-2:], piece.string[piece.end() :][:4]
