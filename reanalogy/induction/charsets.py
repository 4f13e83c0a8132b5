"""The character classes that could match a column, and what each costs in bits."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Set
from functools import lru_cache

from reanalogy.rules.syntax.charclass import ASCII, char_class
from reanalogy.rules.syntax.plain import literal
from reanalogy.rules.syntax.printer import format_members
from reanalogy.rules.syntax.ranges import ranges_of

_ALPHABETS = {"0": string.digits, "a": string.ascii_lowercase, "A": string.ascii_uppercase}
_WORD = frozenset(string.ascii_letters + string.digits + "_")
_PUNCTUATION = frozenset(string.punctuation + " ")
_SPACES = frozenset(string.whitespace)
_LETTER = r"[^\W\d_]"  # of any script
_MIXTURES = {  # narrowest first
    base: frozenset(re.findall(f"[{base}]", ASCII))
    for base in (r"\da-f", r"\dA-F", r"\dA-Fa-f", r"\da-z", r"\dA-Z", "A-Za-z", r"\dA-Za-z")
}
_MAX_SYMBOLS = 7  # words with more kinds of punctuation may have any

# The cost in bits of a class's parts.
_ALPHABET = 1.5
_HEXADECIMAL = 4.5
_PART_OF_ALPHABET = 7.0
_SYMBOL = 5.0
_SYMBOLS_AMONG_DIGITS = 8.0  # they separate numbers, and are seldom drawn along with digits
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
    """Replace each digit with `0`, each capital with `A`, and each other letter with `a`."""
    return text.translate(_KINDS)


def short_shape(text: str) -> str:
    """Return the text's shape, with each run of one kind as a single character."""
    return re.sub(r"(?s)(.)\1+", r"\1", shape(text))


class Charset:
    """A character class, with its own cost in `bits` and a code for the text that it matches."""

    def __init__(self, source: str) -> None:
        self.node = char_class(source)
        members = frozenset(re.findall(source, string.printable))
        self.bits = _class_bits(members) + _SYMBOL * sum(not char.isascii() for char in source)
        self._sizes = Counter(shape("".join(members)))
        # People's text is far from uniform, so a digit or letter that is never seen proves little.
        if self._sizes["0"]:
            self._sizes["0"] = 10
        else:
            self._sizes.update({k: math.isqrt(26 * self._sizes[k]) - self._sizes[k] for k in "aA"})
        self._size = max(1, self._sizes.total())

    def text_bits(self, kinds: Counter[str]) -> float:
        """Return the cost of text with these counts of each kind of character."""
        nats = math.lgamma(self._size / 2 + sum(kinds.values())) - math.lgamma(self._size / 2)
        for kind, n in kinds.items():
            size = self._sizes.get(kind) or 1
            nats += n * math.log(size) + math.lgamma(size / 2) - math.lgamma(size / 2 + n)
        return nats / math.log(2)


charset = lru_cache(maxsize=4096)(Charset)


@lru_cache(maxsize=4096)
def usual(chars: frozenset[str], any_script: bool) -> list[Charset]:
    """Return the narrowest classes that people write, and wide ones if there is punctuation."""
    letters, symbols = _letters_and_symbols(chars)
    sources = []
    if symbols or not chars:
        sources.append(r"[\s\S]" if "\n" in chars else ".")
        if not any(map(str.isspace, chars)):
            sources.append(r"\S")
        if not letters and "_" not in symbols:
            sources.append(r"\W")
    if chars and len(symbols - _SPACES) <= (_MAX_SYMBOLS if letters else 2 * _MAX_SYMBOLS):
        spaces = r"\s" if symbols & _SPACES - {" "} else ""
        symbols -= _SPACES if spaces else set()
        if any_script or not all(char.isascii() or char.isdecimal() for char in letters):
            sources.append(_of_any_script(letters, spaces, symbols))
        else:
            sources += [_bracketed(base + spaces, symbols) for base in _bases(letters)]
    return list(map(charset, sources))


def tight(chars: frozenset[str]) -> list[Charset]:
    """Return classes that omit unseen characters: zero, the alphabets' ends, or all of them."""
    letters, symbols = _letters_and_symbols(chars)
    if not letters or not all(map(str.isascii, letters)) or len(symbols) > 2 * _MAX_SYMBOLS:
        return []
    alphabets, spans = set(), set()
    for alphabet in _ALPHABETS.values():
        if seen := [at for at, char in enumerate(alphabet) if char in letters]:
            alphabets |= set(alphabet) - {"0"}
            spans |= set(alphabet[seen[0] : seen[-1] + 1])
    return [exactly(members | chars) for members in (alphabets, spans, set())]


def exactly(chars: Set[str]) -> Charset:
    letters, symbols = _letters_and_symbols(frozenset(chars))
    return charset(literal(*chars) if len(chars) == 1 else _bracketed(_members(letters), symbols))


def all_but(kind: str) -> Charset:
    """Return the class of every character except one kind, as `shape` names it."""
    return charset(f"[^{_members(set(_ALPHABETS.get(kind, kind)))}]")


def _letters_and_symbols(chars: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    letters = frozenset(char for char in chars if _KINDS[ord(char)] in _ALPHABETS)
    return letters, chars - letters


def _bases(letters: frozenset[str]) -> list[str]:
    kinds = set(shape("".join(letters)))
    if len(kinds) < 2:
        return [{"": "", "0": r"\d", "a": "a-z", "A": "A-Z"}["".join(kinds)]]
    return [*[base for base, members in _MIXTURES.items() if letters <= members][:2], r"\w"]


def _of_any_script(letters: frozenset[str], spaces: str, symbols: frozenset[str]) -> str:
    # `\w` leaves out combining marks, such as the vowel signs of Indic scripts.
    pages = {ord(char) & ~0x7F for char in letters if _is_combining(char)}
    symbols |= {chr(c) for page in pages for c in range(page, page + 0x80) if _is_combining(chr(c))}
    if any(map(str.isdecimal, letters)):
        return _bracketed(r"\w" + spaces, symbols)
    return f"(?:{_LETTER}|{_bracketed(spaces, symbols)})" if symbols or spaces else _LETTER


@lru_cache(maxsize=4096)
def _bracketed(base: str, symbols: frozenset[str]) -> str:
    if not base and len(symbols) == 1:
        return literal(*symbols)
    members = base + _members(symbols - ({"-", "_"} if base.startswith(r"\w") else {"-"}))
    if "-" in symbols:
        members += "-"
    return members if members in (r"\d", r"\w", r"\s") else f"[{members}]"


def _members(chars: Set[str]) -> str:
    """Print the inside of a class. Punctuation is listed, and never printed as a range."""
    return "".join(
        format_members(((first, last),), max_listed=math.inf if chr(first) in _PUNCTUATION else 2)
        for first, last in ranges_of(chars)
    ).replace("0-9", r"\d")


def _class_bits(members: frozenset[str]) -> float:
    """Return the cost of a class: little for whole alphabets, and more for single characters."""
    if len(members & _PUNCTUATION) > 27:  # a wide class is encoded by what it leaves out
        return _WIDE + _LEFT_OUT * min(2, len(set(string.printable) - members - {"\n"}))
    bits = sum(_alphabet_bits(members, alphabet) for alphabet in _ALPHABETS.values())
    symbols = members & _PUNCTUATION
    if members >= _WORD:
        bits, symbols = bits - _ALPHABET, symbols - {"_"}
    if members >= _SPACES:
        bits, symbols = bits + 2 * _ALPHABET, symbols - _SPACES
    if symbols and set(shape("".join(members - symbols))) == {"0"}:
        bits += _SYMBOLS_AMONG_DIGITS
    return bits + _SYMBOL * len(symbols)


def _alphabet_bits(members: frozenset[str], alphabet: str) -> float:
    held = members.intersection(alphabet)
    if len(held) in (0, len(alphabet)):
        return _ALPHABET if held else 0
    if held == set(alphabet[:6]) and members.issuperset(string.digits):
        return _HEXADECIMAL
    return _PART_OF_ALPHABET + sum(4 if first == last else 6 for first, last in ranges_of(held))


def _is_combining(char: str) -> bool:
    return unicodedata.category(char).startswith("M")
