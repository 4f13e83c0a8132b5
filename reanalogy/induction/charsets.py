"""The character classes that could hold a column, and what each costs in bits."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from reanalogy.rules.charclass import ASCII, CharClass, char_class, ranges_of
from reanalogy.rules.plain import literal
from reanalogy.scoring.classes import WORD
from reanalogy.terminal import visible

_LETTER = r"[^\W\d_]"  # of any script
_ALPHABETS = {"0": string.digits, "a": string.ascii_lowercase, "A": string.ascii_uppercase}
_MARKS = frozenset(string.punctuation + " ")
_SPACES = frozenset(string.whitespace)
_BASES = {
    base: frozenset(re.findall(f"[{base}]", ASCII))
    for base in [
        r"\d",
        r"\da-f",
        r"\dA-F",
        r"a-z",
        r"A-Z",
        r"\dA-Fa-f",
        r"\da-z",
        r"\dA-Z",
        r"A-Za-z",
        r"\dA-Za-z",
    ]
}
_MOST_MARKS = 7  # text with more kinds of punctuation may have any

MARK_BITS = 5.0
DIGIT_MARK = 8.0
PARTIAL = 5.0
WIDE = 6.0
HEX = 4.5
ALPHABET = 1.5
UNDER = 1.5
_CONCENTRATION = 0.5


class _Kinds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        if char.isdecimal():
            self[code] = "0"
        elif char.isalnum() or _is_combining(char):
            self[code] = "A" if char.isupper() else "a"
        else:
            self[code] = char
        return self[code]


_KINDS = _Kinds()


def shape(text: str) -> str:
    """The text with each digit as `0`, each capital as `A`, and each other letter as `a`."""
    return text.translate(_KINDS)


class Charset:
    """A character class, as a code for text."""

    def __init__(self, source: str) -> None:
        self.node: CharClass = char_class(source)
        members = frozenset(re.findall(source, ASCII))
        self.bits = _price(members) + MARK_BITS * sum(not char.isascii() for char in source)
        self._sizes = Counter(shape("".join(members & (_MARKS | _SPACES | set(WORD)))))
        # People's numbers are far from uniform, so a digit that is never seen proves little.
        self._sizes["0"] = 10 * bool(self._sizes["0"])
        for kind in "aA":
            if self._sizes[kind] and not self._sizes["0"]:
                self._sizes[kind] = math.isqrt(26 * self._sizes[kind])
        self._size = max(1, self._sizes.total())

    def text_bits(self, kinds: Counter[str]) -> float:
        """The cost of text with these counts of each kind of character. It learns their mix."""
        prior = _CONCENTRATION * self._size
        nats = math.lgamma(prior + kinds.total()) - math.lgamma(prior)
        for kind, n in kinds.items():
            size = self._sizes[kind] or 1
            prior = _CONCENTRATION * size
            nats += n * math.log(size) + math.lgamma(prior) - math.lgamma(prior + n)
        return nats / math.log(2)


charset = lru_cache(maxsize=4096)(Charset)


@lru_cache(maxsize=4096)
def usual_charsets(chars: frozenset[str], any_script: bool) -> list[Charset]:
    """The narrowest of the classes that people write, and a wide one if there is punctuation."""
    letters, marks = _letters_and_marks(chars)
    sources = []
    if marks or not chars:
        sources.append(r"[\s\S]" if "\n" in chars else ".")
        sources += [r"\S"] * (not any(map(str.isspace, chars)))
        sources += [r"\W"] * (not letters and "_" not in marks)
    if chars and len(marks - _SPACES) <= (_MOST_MARKS if letters else 2 * _MOST_MARKS):
        if any_script or not all(map(str.isascii, letters)):
            sources.append(_any_script(letters, marks))
        else:
            sources += [_bracketed(base, marks) for base in _bases(letters)]
    return list(map(charset, sources))


def tight_charsets(chars: frozenset[str]) -> Iterator[Charset]:
    """Classes that leave out letters or digits that the column lacks."""
    letters, marks = _letters_and_marks(chars)
    if not chars or not all(map(str.isascii, letters)) or len(marks) > 2 * _MOST_MARKS:
        return
    seen = [sorted(letters & set(alphabet)) for alphabet in _ALPHABETS.values()]
    spans = {chr(c) for some in seen if some for c in range(ord(some[0]), ord(some[-1]) + 1)}
    no_zero = {c for kind in shape("".join(letters)) for c in _ALPHABETS[kind]} - ({"0"} - letters)
    for members in (no_zero, spans, letters):
        yield charset(_bracketed(_spelt(members), marks, exact=True))


def all_but(kind: str) -> Charset:
    return charset(f"[^{_spelt(set(_ALPHABETS.get(kind, kind)))}]")


def _letters_and_marks(chars: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    letters = frozenset(char for char in chars if shape(char) in _ALPHABETS)
    return letters, chars - letters


def _bases(letters: frozenset[str]) -> list[str]:
    """The narrowest that hold the letters and digits, with `\\w` if they are of several kinds."""
    if not letters:
        return [""]
    bases = [base for base, members in _BASES.items() if letters <= members]
    if len(set(shape("".join(letters)))) > 1:
        return [*bases[:2], r"\w"]
    return [base for base in bases if base in (r"\d", "a-z", "A-Z")]


def _any_script(letters: frozenset[str], marks: frozenset[str]) -> str:
    # `\w` leaves out combining marks, such as the vowel signs of Indic scripts.
    pages = {ord(char) & ~0x7F for char in letters if _is_combining(char)}
    signs = {chr(c) for page in pages for c in range(page, page + 0x80) if _is_combining(chr(c))}
    if any(map(str.isdecimal, letters)):
        return _bracketed(r"\w", marks | signs)
    return f"(?:{_LETTER}|{_bracketed('', marks | signs)})" if marks or signs else _LETTER


def _bracketed(base: str, marks: frozenset[str], *, exact: bool = False) -> str:
    if marks & _SPACES - {" "} and not exact:
        base, marks = base + r"\s", marks - _SPACES
    members = base + _spelt(marks - ({"-", "_"} if base.startswith(r"\w") else {"-"}))
    members += "-" * ("-" in marks)
    if len(base) + len(marks) == 1:
        return literal(base + "".join(marks))
    return members if members in (r"\d", r"\w", r"\s") else f"[{members}]"


def _spelt(members: set[str] | frozenset[str]) -> str:
    spelling = ""
    for first, last in ranges_of(members):
        run = [visible(re.sub(r"[\\\[\]^]", r"\\\g<0>", chr(c))) for c in range(first, last + 1)]
        is_range = len(run) > 2 and chr(first) not in _MARKS
        spelling += f"{run[0]}-{run[-1]}" if is_range else "".join(run)
    return spelling.replace("0-9", r"\d")


def _price(members: frozenset[str]) -> float:
    """The cost of stating a class: little for whole alphabets, and more for single characters."""
    if len(members) > 90 or members >= _MARKS - {"_"}:
        return WIDE + 3 * min(2, len((_MARKS | set(WORD)) - members))
    bits = 0.0
    for alphabet in _ALPHABETS.values():
        held = members.intersection(alphabet)
        if len(held) == len(alphabet):
            bits += ALPHABET
        elif held and held == set(alphabet[:6]) and members.issuperset(string.digits):
            bits += HEX
        elif held:
            bits += PARTIAL + sum(4 if first == last else 6 for first, last in ranges_of(held))
    marks = members & _MARKS
    if members.issuperset(WORD):
        bits, marks = bits - UNDER, marks - {"_"}
    if members >= _SPACES:
        bits, marks = bits + 3, marks - _SPACES
    among_digits = not members.isdisjoint(string.digits) and members.isdisjoint(
        string.ascii_letters
    )
    return bits + MARK_BITS * len(marks) + DIGIT_MARK * (among_digits and bool(marks))


def _is_combining(char: str) -> bool:
    return unicodedata.category(char).startswith("M")
