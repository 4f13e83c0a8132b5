"""Facts that look like people's values: words for letters, and numbers that resemble each other.

Uniform draws teach a model that three dates of one year come from a rule about that year.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

from reanalogy.rules.rule import MAX_LENGTH, Rule
from reanalogy.rules.syntax import ast

Draw = Callable[[], str]

_CASES = {ascii_lowercase: str.lower, ascii_uppercase: str.upper}
_TOO_LONG = MAX_LENGTH + 1
_SEPARATORS = " -_./"


class NaturalRule(Rule):
    """A rule whose draws in one call resemble a real column. `pattern` must be a plain spelling."""

    def __init__(self, pattern: str, words: Sequence[str]) -> None:
        super().__init__(pattern)
        self._words = words

    def _draw(self, n: int, rng: Random, max_length: int) -> list[str]:
        """Make `n` draws, and return the ones that are short enough."""
        draw = _Column(self._words, rng).compile(self.tree)
        return [fact for _ in range(n) if len(fact := draw()) <= min(max_length, MAX_LENGTH)]


@dataclass
class _Column:
    """Compiles each node to a function that draws it. The style of the values is chosen once."""

    words: Sequence[str]
    rng: Random

    def compile(self, node: ast.Node) -> Draw:
        match node:
            case ast.Literal(text):
                return lambda: text
            case ast.CharClass():
                return lambda: self.rng.choice(node.pool)
            case ast.Concat(items):
                parts = list(map(self.compile, items))
                return lambda: "".join([part() for part in parts])
            case ast.Alternation(options):
                choices = list(map(self.compile, options))
                return lambda: self.rng.choice(choices)()
            case ast.Repeat(ast.CharClass() as chars, low, high):
                return self._run(chars, min(low, _TOO_LONG), min(high or _TOO_LONG, _TOO_LONG))
            case ast.Repeat(body, low, high):
                return self._repeated(self.compile(body), low, min(low + 3, high or low + 3))
        raise TypeError(f"a plain spelling has no {type(node).__name__}")

    def _repeated(self, part: Draw, low: int, high: int) -> Draw:
        def draw() -> str:
            text = ""
            for _ in range(min(self.rng.randint(low, high), _TOO_LONG)):
                text += part()
                if len(text) > MAX_LENGTH:  # nested repeats could grow for ever
                    break
            return text

        return draw

    def _run(self, chars: ast.CharClass, low: int, high: int) -> Draw:
        """Compile a repeated class to words and numbers, as far as the class allows them."""
        rng, (cases, has_digits, others) = self.rng, _contents(chars)
        pieces = list(map(self._word, cases))
        if has_digits and (pieces or not others):
            pieces.append(self._number(low if low == high else 0))
        if not pieces or (others.isalpha() and not cases):  # as in hexadecimal
            return self._code(chars.pool, low, high)
        usual = [char for char in _SEPARATORS if char in others]
        gaps = ["", *usual, *rng.choices(others, k=2)] if others else [""]

        def draw() -> str:
            if not low and rng.random() < 0.15:
                return ""
            text = rng.choice(pieces)()
            while len(text) < low or (len(pieces) + len(gaps) > 2 and rng.random() < 0.45):
                text += rng.choice(gaps) + rng.choice(pieces)()
            return text[:high]

        return draw

    def _word(self, case: Callable[[str], str]) -> Draw:
        return lambda: case(self.rng.choice(self.words))

    def _number(self, width: int) -> Draw:
        """Compile a number of `width` digits, or a few if 0. Leading digits vary least."""
        rng = self.rng
        if width:
            stem = "".join(rng.choices(digits, k=rng.choice([0, rng.randint(0, min(width, 4))])))
            free = width - len(stem)
            below = min(10, rng.randint(2, 14)) * 10**free // 10 or 1
            return lambda: (stem + str(rng.randrange(below)).zfill(free))[:width]
        least = rng.uniform(0, 3) * rng.random()
        most = least + rng.uniform(1, 4)
        return lambda: str(int(10 ** rng.uniform(least, most)) - 1)

    def _code(self, pool: Sequence[str], low: int, high: int) -> Draw:
        rng, most = self.rng, min(high, low + self.rng.choice([2, 8]))
        return lambda: "".join(rng.choices(pool, k=rng.randint(low, max(low, most))))


@lru_cache(maxsize=4096)
def _contents(chars: ast.CharClass) -> tuple[list[Callable[[str], str]], bool, str]:
    """Return a class's letter cases, whether it has all digits, and its other members."""
    pool = set(chars.pool)
    complete = [alphabet for alphabet in (*_CASES, digits) if pool.issuperset(alphabet)]
    cases: list[Callable[[str], str]] = [_CASES[each] for each in complete if each in _CASES]
    if len(cases) == 2:
        cases += [str.title, str.lower]
    return cases, digits in complete, "".join(sorted(pool.difference(*complete)))
