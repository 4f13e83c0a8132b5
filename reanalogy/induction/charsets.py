"""The character classes that could hold a column, and what each costs in bits."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Set
from functools import lru_cache

from reanalogy.rules.syntax.charclass import ASCII, char_class, ranges_of
from reanalogy.rules.syntax.plain import literal
from reanalogy.utils.terminal import visible

_ALPHABETS = {"0": string.digits, "a": string.ascii_lowercase, "A": string.ascii_uppercase}
_WORD = frozenset(string.ascii_letters + string.digits + "_")
_MARKS = frozenset(string.punctuation + " ")
_SPACES = frozenset(string.whitespace)
_LETTER = r"[^\W\d_]"  # of any script
_MIXTURES = {  # narrowest first
    base: frozenset(re.findall(f"[{base}]", ASCII))
    for base in (r"\da-f", r"\dA-F", r"\dA-Fa-f", r"\da-z", r"\dA-Z", "A-Za-z", r"\dA-Za-z")
}
_MOST_MARKS = 7  # words with more kinds of punctuation may have any

# The bits that it takes to state a class.
_ALPHABET = 1.5
_HEXADECIMAL = 4.5
_PART_OF_ALPHABET = 7.0
_MARK = 5.0
_MARKS_AMONG_DIGITS = 8.0  # they separate numbers, and are seldom drawn along with digits
_WIDE = 6.0
_LEFT_OUT = 2.5


class _Kinds(dict[int, str]):
    """A table for `str.translate` that fills itself."""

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


def squeezed(text: str) -> str:
    """The text's shape, with each run of one kind as a single character."""
    return re.sub(r"(?s)(.)\1+", r"\1", shape(text))


class Charset:
    """A character class, as a code for text."""

    def __init__(self, source: str) -> None:
        self.node = char_class(source)
        members = frozenset(re.findall(source, string.printable))
        self.bits = _price(members) + _MARK * sum(not char.isascii() for char in source)
        self._sizes = Counter(shape("".join(members)))
        # People's text is far from uniform, so a digit or letter that is never seen proves little.
        if self._sizes["0"]:
            self._sizes["0"] = 10
        else:
            self._sizes.update({k: math.isqrt(26 * self._sizes[k]) - self._sizes[k] for k in "aA"})
        self._size = max(1, self._sizes.total())

    def text_bits(self, kinds: Counter[str]) -> float:
        """The cost of text with these counts of each kind of character. It learns their mix."""
        nats = math.lgamma(self._size / 2 + sum(kinds.values())) - math.lgamma(self._size / 2)
        for kind, n in kinds.items():
            size = self._sizes.get(kind) or 1
            nats += n * math.log(size) + math.lgamma(size / 2) - math.lgamma(size / 2 + n)
        return nats / math.log(2)


charset = lru_cache(maxsize=4096)(Charset)


@lru_cache(maxsize=4096)
def usual_charsets(chars: frozenset[str], any_script: bool) -> list[Charset]:
    """The narrowest of the classes that people write, and wide ones if there is punctuation."""
    letters, marks = _letters_and_marks(chars)
    sources = []
    if marks or not chars:
        sources.append(r"[\s\S]" if "\n" in chars else ".")
        if not any(map(str.isspace, chars)):
            sources.append(r"\S")
        if not letters and "_" not in marks:
            sources.append(r"\W")
    if chars and len(marks - _SPACES) <= (_MOST_MARKS if letters else 2 * _MOST_MARKS):
        spaces = r"\s" if marks & _SPACES - {" "} else ""
        marks -= _SPACES if spaces else set()
        if any_script or not all(char.isascii() or char.isdecimal() for char in letters):
            sources.append(_of_any_script(letters, spaces, marks))
        else:
            sources += [_bracketed(base + spaces, marks) for base in _bases(letters)]
    return list(map(charset, sources))


def tight_charsets(chars: frozenset[str]) -> list[Charset]:
    """Classes without some of what the column lacks: zero, the alphabet's ends, or all of it."""
    letters, marks = _letters_and_marks(chars)
    if not letters or not all(map(str.isascii, letters)) or len(marks) > 2 * _MOST_MARKS:
        return []
    whole, spans = set(), set()
    for alphabet in _ALPHABETS.values():
        if seen := [at for at, char in enumerate(alphabet) if char in letters]:
            whole |= set(alphabet) - {"0"}
            spans |= set(alphabet[seen[0] : seen[-1] + 1])
    return [exactly(members | chars) for members in (whole, spans, set())]


def exactly(chars: Set[str]) -> Charset:
    letters, marks = _letters_and_marks(frozenset(chars))
    return charset(literal(*chars) if len(chars) == 1 else _bracketed(_spelt(letters), marks))


def all_but(kind: str) -> Charset:
    """Every character but those of one kind, as `shape` names it."""
    return charset(f"[^{_spelt(set(_ALPHABETS.get(kind, kind)))}]")


def _letters_and_marks(chars: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    letters = frozenset(char for char in chars if _KINDS[ord(char)] in _ALPHABETS)
    return letters, chars - letters


def _bases(letters: frozenset[str]) -> list[str]:
    kinds = set(shape("".join(letters)))
    if len(kinds) < 2:
        return [{"": "", "0": r"\d", "a": "a-z", "A": "A-Z"}["".join(kinds)]]
    return [*[base for base, members in _MIXTURES.items() if letters <= members][:2], r"\w"]


def _of_any_script(letters: frozenset[str], spaces: str, marks: frozenset[str]) -> str:
    # `\w` leaves out combining marks, such as the vowel signs of Indic scripts.
    pages = {ord(char) & ~0x7F for char in letters if _is_combining(char)}
    marks |= {chr(c) for page in pages for c in range(page, page + 0x80) if _is_combining(chr(c))}
    if any(map(str.isdecimal, letters)):
        return _bracketed(r"\w" + spaces, marks)
    return f"(?:{_LETTER}|{_bracketed(spaces, marks)})" if marks or spaces else _LETTER


@lru_cache(maxsize=4096)
def _bracketed(base: str, marks: frozenset[str]) -> str:
    if not base and len(marks) == 1:
        return literal(*marks)
    members = base + _spelt(marks - ({"-", "_"} if base.startswith(r"\w") else {"-"}))
    if "-" in marks:
        members += "-"
    return members if members in (r"\d", r"\w", r"\s") else f"[{members}]"


def _spelt(members: Set[str]) -> str:
    spelling = ""
    for first, last in ranges_of(members):
        run = [visible(re.sub(r"[\\\[\]^]", r"\\\g<0>", chr(c))) for c in range(first, last + 1)]
        is_range = len(run) > 2 and chr(first) not in _MARKS
        spelling += f"{run[0]}-{run[-1]}" if is_range else "".join(run)
    return spelling.replace("0-9", r"\d")


def _price(members: frozenset[str]) -> float:
    """The cost of stating a class: little for whole alphabets, and more for single characters."""
    if len(members & _MARKS) > 27:  # a wide class is stated by what it leaves out
        return _WIDE + _LEFT_OUT * min(2, len(set(string.printable) - members - {"\n"}))
    bits = sum(_alphabet_price(members, alphabet) for alphabet in _ALPHABETS.values())
    marks = members & _MARKS
    if members >= _WORD:
        bits, marks = bits - _ALPHABET, marks - {"_"}
    if members >= _SPACES:
        bits, marks = bits + 2 * _ALPHABET, marks - _SPACES
    if marks and set(shape("".join(members - marks))) == {"0"}:
        bits += _MARKS_AMONG_DIGITS
    return bits + _MARK * len(marks)


def _alphabet_price(members: frozenset[str], alphabet: str) -> float:
    held = members.intersection(alphabet)
    if len(held) in (0, len(alphabet)):
        return _ALPHABET if held else 0
    if held == set(alphabet[:6]) and members.issuperset(string.digits):
        return _HEXADECIMAL
    return _PART_OF_ALPHABET + sum(4 if first == last else 6 for first, last in ranges_of(held))


def _is_combining(char: str) -> bool:
    return unicodedata.category(char).startswith("M")
