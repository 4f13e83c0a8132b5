"""The fast way to follow an outline: many draws at once.

Each node becomes a function that returns a column, its part of every draw. Python's overhead is
then paid once a node, not once a character, and `bytes.translate` does the choosing.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from random import Random
from statistics import fmean

from reanalogy.rules.sampling.marks import CLOSE, OPEN, Checks, mark, mark_for, settled
from reanalogy.rules.sampling.outline import counts, fitting
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import Backref, Concat, Either, Group, Node, Repeat, Text, has

Column = Callable[[Random, int], Sequence[str]]


def compile_outline(outline: Node, room: int, checks: Checks) -> Column | None:
    """A function that makes `n` draws and returns those that fit `room` and pass `checks`.

    None if draws would so far outgrow the room that making them is a waste.
    """
    if _mean_work(outline, room) > 2 * max(room, 16):
        return None
    draw = _Compiler(room, checks).column(outline)
    if checks or has(outline, Group, Backref):
        return lambda rng, n: settled(draw(rng, n), checks, room)
    return lambda rng, n: [fact for fact in draw(rng, n) if len(fact) <= room]


class _Compiler:
    def __init__(self, room: int, checks: Checks) -> None:
        self._room = room
        self._checks = checks

    def column(self, node: Node) -> Column:
        match node:
            case Text(text):
                return _constant(text)
            case CharClass():
                return _characters(node.pool)
            case Concat(items) if items:
                return _joined([self.column(item) for item in items])
            case Either():
                options = fitting(node, self._room)
                texts = [option.text for option in options if isinstance(option, Text)]
                if len(texts) == len(options):
                    return _words(texts)
                return _one_of([self.column(option) for option in options])
            case Repeat(body) if (how_many := counts(node, self._room)) != range(1):
                if isinstance(body, CharClass):
                    return _runs(body.pool, how_many)
                if isinstance(body, Text):
                    return _words([body.text * count for count in how_many])
                return _repeated(self.column(body), how_many)
            case Group(body, index):
                opening, closing = _constant(mark(OPEN, index)), _constant(mark(CLOSE, index))
                return _joined([opening, self.column(body), closing])
        return _constant(mark_for(node, self._checks))


def _constant(text: str) -> Column:
    return lambda rng, n: [text] * n


def _joined(columns: list[Column]) -> Column:
    return lambda rng, n: [*map("".join, zip(*[column(rng, n) for column in columns]))]  # noqa: B905


def _words(words: list[str]) -> Column:
    pick = _numbers(range(len(words)))
    return lambda rng, n: [words[index] for index in pick(rng, n)]


def _one_of(columns: list[Column]) -> Column:
    pick = _numbers(range(len(columns)))

    def draw(rng: Random, n: int) -> Sequence[str]:
        picks = pick(rng, n)
        drawn = {i: iter(columns[i](rng, picks.count(i))) for i in dict.fromkeys(picks)}
        return [next(drawn[index]) for index in picks]

    return draw


def _repeated(body: Column, how_many: range) -> Column:
    count = _numbers(how_many)

    def draw(rng: Random, n: int) -> Sequence[str]:
        cuts = [0, *accumulate(count(rng, n))]
        parts = body(rng, cuts[-1])
        return ["".join(parts[start:end]) for start, end in pairwise(cuts)]

    return draw


@lru_cache(maxsize=16384)
def _runs(pool: Sequence[str], how_many: range) -> Column:
    """Repeats of a class, the commonest node of all: one long draw, cut into pieces."""
    count, characters = _numbers(how_many), _characters(pool)

    def draw(rng: Random, n: int) -> Sequence[str]:
        lengths = count(rng, n)
        text, end = characters(rng, sum(lengths)), 0
        return [text[end : (end := end + length)] for length in lengths]

    return draw


@lru_cache(maxsize=16384)
def _characters(pool: Sequence[str]) -> Callable[[Random, int], str]:
    """A string serves as a column of single characters."""
    if isinstance(pool, str) and max(pool) <= "\xff":
        pick = _bytes(pool.encode("latin-1"))
        return lambda rng, n: pick(rng, n).decode("latin-1")
    return lambda rng, n: "".join(rng.choices(pool, k=n))


@lru_cache(maxsize=4096)
def _numbers(choices: range) -> Callable[[Random, int], Sequence[int]]:
    if choices.stop <= 256:
        return _bytes(bytes(choices))
    return lambda rng, n: rng.choices(choices, k=n)


def _bytes(choices: bytes) -> Callable[[Random, int], bytes]:
    if len(choices) == 1:
        return lambda rng, n: choices * n
    fair = choices * (256 // len(choices))
    table = fair.ljust(256)
    unfair = bytes(range(len(fair), 256))  # thrown away, so that every choice is as likely
    usable = len(fair) - 8  # a little pessimistic, so that one round nearly always does

    def draw(rng: Random, n: int) -> bytes:
        size = n * 256 // usable + 4
        drawn = rng.getrandbits(8 * size).to_bytes(size).translate(table, unfair)
        return drawn[:n] if len(drawn) >= n else drawn + draw(rng, n - len(drawn))

    return draw


def _mean_work(node: Node, room: int) -> float:
    """Roughly, the mean length of a draw."""
    match node:
        case Text(text):
            return len(text)
        case Concat(items):
            return sum(_mean_work(item, room) for item in items) or 1
        case Either():
            return fmean([_mean_work(option, room) for option in fitting(node, room)])
        case Repeat(body) if (choices := counts(node, room)) != range(1):
            return (choices[0] + choices[-1]) / 2 * _mean_work(body, room)
        case Group(body):
            return _mean_work(body, room)
    return 1
