"""The fast way to follow an outline: many draws at once.

Each node becomes a function that returns a column, its part of every draw. Python's overhead is
then paid once a node, not once a character, and `bytes.translate` does the choosing.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from random import Random
from statistics import fmean

from reanalogy.rules.charclass import CharClass
from reanalogy.rules.outline import counts
from reanalogy.rules.tree import Backref, Concat, Either, Group, Node, Repeat, Text, has, shortest

Column = Callable[[Random, int], Sequence[str]]

# Groups and backreferences leave marks to resolve later: surrogates, which no fact holds.
_OPEN, _CLOSE, _COPY, _MARKS_EACH = 0xD800, 0xDA00, 0xDC00, 0x200
_MARKED = re.compile(r"([\ud800-\udfff]?)([^\ud800-\udfff]*)")


def compile_outline(outline: Node, room: int) -> Column | None:
    """None if draws would so far outgrow `room` that making them is a waste."""
    if _mean_work(outline, room) > 8 * max(room, 16):
        return None
    draw = _column(outline, room)
    if has(outline, Group, Backref):
        return lambda rng, n: [_resolve(draft, room) for draft in draw(rng, n)]
    return draw


def _column(node: Node, room: int) -> Column:
    match node:
        case Text(text):
            return _constant(text)
        case CharClass():
            return _characters(node.pool)
        case Concat(items):
            return _joined([_column(item, room) for item in items]) if items else _constant("")
        case Either():
            return _one_of(_fitting(node, room), room)
        case Repeat(body) if counts(node, room) != range(1):
            return _repeated(body, counts(node, room), room)
        case Group(body, index):
            return _joined([_mark(_OPEN, index), _column(body, room), _mark(_CLOSE, index)])
        case Backref(index):
            return _mark(_COPY, index)
    return _constant("")


def _constant(text: str) -> Column:
    return lambda rng, n: [text] * n


def _joined(columns: list[Column]) -> Column:
    join = "".join
    return lambda rng, n: [*map(join, zip(*[column(rng, n) for column in columns]))]  # noqa: B905


def _one_of(options: list[Node], room: int) -> Column:
    pick = _numbers(range(len(options)))
    texts = [option.text for option in options if isinstance(option, Text)]
    if len(texts) == len(options):
        return lambda rng, n: [texts[index] for index in pick(rng, n)]
    columns = [_column(option, room) for option in options]

    def draw(rng: Random, n: int) -> Sequence[str]:
        picks = pick(rng, n)
        drawn = {i: iter(columns[i](rng, picks.count(i))) for i in dict.fromkeys(picks)}
        return [next(drawn[index]) for index in picks]

    return draw


def _repeated(body: Node, how_many: range, room: int) -> Column:
    if isinstance(body, Text):
        return _one_of([Text(body.text * count) for count in how_many], room)
    if isinstance(body, CharClass):
        return _runs(body.pool, how_many)
    count, inner, join = _numbers(how_many), _column(body, room), "".join

    def draw(rng: Random, n: int) -> Sequence[str]:
        cuts = [0, *accumulate(count(rng, n))]
        parts = inner(rng, cuts[-1])
        return [join(parts[start:end]) for start, end in pairwise(cuts)]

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
    stretch = len(fair) - 8

    def draw(rng: Random, n: int) -> bytes:
        size = n * 256 // stretch + 4
        drawn = rng.getrandbits(8 * size).to_bytes(size).translate(table, unfair)
        return drawn[:n] if len(drawn) >= n else drawn + draw(rng, n - len(drawn))

    return draw


def _mark(kind: int, group: int) -> Column:
    return _constant(chr(kind + group % _MARKS_EACH))


def _resolve(draft: str, room: int) -> str:
    text = ""
    starts: dict[int, int] = {}
    captured: dict[int, str] = {}
    for mark, following in _MARKED.findall(draft):
        if mark and len(text) <= room:  # copies of copies could grow without bound
            group = ord(mark) % _MARKS_EACH
            kind = ord(mark) - group
            if kind == _OPEN:
                starts[group] = len(text)
            elif kind == _CLOSE:
                captured[group] = text[starts[group] :]
            else:
                text += captured.get(group, "")
        text += following
    return text


def _fitting(node: Either, room: int) -> list[Node]:
    return [option for option in node.options if shortest(option) <= room]


def _mean_work(node: Node, room: int) -> float:
    match node:
        case Text(text):
            return len(text)
        case Concat(items):
            return sum(_mean_work(item, room) for item in items) or 1
        case Either():
            return fmean([_mean_work(option, room) for option in _fitting(node, room)])
        case Repeat(body) if (choices := counts(node, room)) != range(1):
            return (choices[0] + choices[-1]) / 2 * _mean_work(body, room)
        case Group(body):
            return _mean_work(body, room)
    return 1
