"""The fastest sampler, which makes a whole batch of draws at once.

Each node is compiled to a function that returns its piece of every draw. Python's overhead is then
paid once a node and not once a character, and `bytes.translate` makes the random choices.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from statistics import fmean

from reanalogy.rules.sampling.outline import counts, fitting
from reanalogy.rules.sampling.placeholders import Checks, around, placeholder, resolve
from reanalogy.rules.syntax import ast

DrawBatch = Callable[[Random, int], Sequence[str]]


def compile_outline(outline: ast.Node, room: int, checks: Checks) -> DrawBatch | None:
    """Return a function that makes `n` draws, and keeps those that fit `room` and pass `checks`.

    Return None if a typical draw would be far too long.
    """
    if _mean_work(outline, room) > 2 * max(room, 16):
        return None
    draw = _compile(outline, room, checks)
    if checks or ast.contains(outline, ast.Group, ast.Backref):
        return lambda rng, n: resolve(draw(rng, n), checks, room)
    return lambda rng, n: [fact for fact in draw(rng, n) if len(fact) <= room]


def _compile(node: ast.Node, room: int, checks: Checks) -> DrawBatch:
    match node:
        case ast.Literal(text):
            return _constant(text)
        case ast.CharClass():
            return _characters(node.pool)
        case ast.Concat(items) if items:
            return _joined([_compile(item, room, checks) for item in items])
        case ast.Alternation():
            return _one_of([_compile(option, room, checks) for option in fitting(node, room)])
        case ast.Repeat(body) if (how_many := counts(node, room)) != range(1):
            if isinstance(body, ast.Literal):
                return _words([body.text * count for count in how_many])
            return _repeated(_compile(body, room, checks), how_many)
        case ast.Group(body):
            opening, closing = map(_constant, around(node))
            return _joined([opening, _compile(body, room, checks), closing])
    return _constant(placeholder(node, checks))


def _constant(text: str) -> DrawBatch:
    return lambda rng, n: [text] * n


def _joined(parts: list[DrawBatch]) -> DrawBatch:
    return lambda rng, n: [*map("".join, zip(*[part(rng, n) for part in parts]))]  # noqa: B905


def _words(words: list[str]) -> DrawBatch:
    pick = _numbers(range(len(words)))
    return lambda rng, n: [words[index] for index in pick(rng, n)]


def _one_of(parts: list[DrawBatch]) -> DrawBatch:
    pick = _numbers(range(len(parts)))

    def draw(rng: Random, n: int) -> Sequence[str]:
        picks = pick(rng, n)
        drawn = {i: iter(parts[i](rng, picks.count(i))) for i in dict.fromkeys(picks)}
        return [next(drawn[index]) for index in picks]

    return draw


def _repeated(body: DrawBatch, how_many: range) -> DrawBatch:
    """Compile a repeat, as one batch of all its iterations that is then cut into pieces."""
    count = _numbers(how_many)

    def draw(rng: Random, n: int) -> Sequence[str]:
        lengths = count(rng, n)
        parts, end = body(rng, sum(lengths)), 0
        if isinstance(parts, str):  # a class, the commonest body
            return [parts[end : (end := end + length)] for length in lengths]
        return ["".join(parts[end : (end := end + length)]) for length in lengths]

    return draw


@lru_cache(maxsize=16384)
def _characters(pool: Sequence[str]) -> Callable[[Random, int], str]:
    """Compile a class. The `n` draws are the characters of one string."""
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


def _mean_work(node: ast.Node, room: int) -> float:
    """Return roughly the mean length of a draw."""
    match node:
        case ast.Literal(text):
            return len(text)
        case ast.Concat(items):
            return sum(_mean_work(item, room) for item in items) or 1
        case ast.Alternation():
            return fmean([_mean_work(option, room) for option in fitting(node, room)])
        case ast.Repeat(body) if (choices := counts(node, room)) != range(1):
            return (choices[0] + choices[-1]) / 2 * _mean_work(body, room)
        case ast.Group(body):
            return _mean_work(body, room)
    return 1
