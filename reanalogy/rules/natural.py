"""Facts that look like people's values: words for letters, and numbers that resemble each other.

Uniform draws teach a model that three dates of one year come from a rule about that year.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

from reanalogy.rules.rule import MAX_LENGTH, Rule
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import Concat, Either, Node, Repeat, Text

Draw = Callable[[], str]

_CASES = {ascii_lowercase: str.lower, ascii_uppercase: str.upper}
_TOO_LONG = MAX_LENGTH + 1
_SEPARATORS = " -_./"


class NaturalRule(Rule):
    """`pattern` must be a plain spelling. The draws of one call are alike, as in a column."""

    def __init__(self, pattern: str, words: Sequence[str]) -> None:
        super().__init__(pattern)
        self._words = words

    def sample(
        self, n: int = 1, seed: int | Random | None = None, max_length: int = MAX_LENGTH
    ) -> list[str]:
        """Those of `n` draws that are short enough."""
        rng = seed if isinstance(seed, Random) else Random(seed)
        draw = _Column(self._words, rng).of(self._matcher.tree)
        return [fact for _ in range(n) if len(fact := draw()) <= min(max_length, MAX_LENGTH)]


class _Column:
    """Each node becomes a function that draws its part of a value. Its habits are chosen once."""

    def __init__(self, words: Sequence[str], rng: Random) -> None:
        self._words = words
        self._rng = rng

    def of(self, node: Node) -> Draw:
        match node:
            case Text(text):
                return lambda: text
            case CharClass():
                return lambda: self._rng.choice(node.pool)
            case Concat(items):
                parts = list(map(self.of, items))
                return lambda: "".join([part() for part in parts])
            case Either(options):
                choices = list(map(self.of, options))
                return lambda: self._rng.choice(choices)()
            case Repeat(CharClass() as chars, low, high):
                return self._run(chars, min(low, _TOO_LONG), min(high or _TOO_LONG, _TOO_LONG))
            case Repeat(body, low, high):
                return self._repeated(self.of(body), low, min(low + 3, high or low + 3))
        raise TypeError(f"a plain spelling has no {type(node).__name__}")

    def _repeated(self, part: Draw, low: int, high: int) -> Draw:
        def draw() -> str:
            text = ""
            for _ in range(min(self._rng.randint(low, high), _TOO_LONG)):
                if len(text := text + part()) > MAX_LENGTH:  # nested repeats could grow for ever
                    break
            return text

        return draw

    def _run(self, chars: CharClass, low: int, high: int) -> Draw:
        """Words and numbers, as far as the class allows them."""
        rng, (cases, has_digits, others) = self._rng, _contents(chars)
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
        return lambda: case(self._rng.choice(self._words))

    def _number(self, width: int) -> Draw:
        """Of `width` digits, or if that is 0, of a few. Leading digits vary least."""
        rng = self._rng
        if width:
            stem = "".join(rng.choices(digits, k=rng.choice([0, rng.randint(0, min(width, 4))])))
            free = width - len(stem)
            below = min(10, rng.randint(2, 14)) * 10**free // 10 or 1
            return lambda: (stem + str(rng.randrange(below)).zfill(free))[:width]
        least = rng.uniform(0, 3) * rng.random()
        most = least + rng.uniform(1, 4)
        return lambda: str(int(10 ** rng.uniform(least, most)) - 1)

    def _code(self, pool: Sequence[str], low: int, high: int) -> Draw:
        rng, most = self._rng, min(high, low + self._rng.choice([2, 8]))
        return lambda: "".join(rng.choices(pool, k=rng.randint(low, max(low, most))))


@lru_cache(maxsize=4096)
def _contents(chars: CharClass) -> tuple[list[Callable[[str], str]], bool, str]:
    """The cases that a word may have, whether a number may stand, and the remaining members."""
    pool = set(chars.pool)
    whole = [alphabet for alphabet in (*_CASES, digits) if pool.issuperset(alphabet)]
    cases: list[Callable[[str], str]] = [_CASES[each] for each in whole if each in _CASES]
    cases += [str.title, str.lower] * (len(cases) == 2)
    return cases, digits in whole, "".join(sorted(pool.difference(*whole)))
