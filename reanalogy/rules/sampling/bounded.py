"""Draw from an outline within a length limit: every choice leaves room for what must follow."""

from functools import cache
from random import Random

from reanalogy.rules.matching.automaton import STEPS
from reanalogy.rules.matching.budget import Budget
from reanalogy.rules.sampling.outline import counts, fitting
from reanalogy.rules.sampling.placeholders import Checks, around, placeholder, resolve
from reanalogy.rules.syntax import ast


def draw_bounded(outline: ast.Node, room: int, checks: Checks, rng: Random, n: int) -> list[str]:
    """Make `n` draws and return those that pass `checks`. Raise `OutOfSteps` if one won't end."""
    options, how_many = cache(fitting), cache(counts)
    has_placeholders = bool(checks) or ast.contains(outline, ast.Group)
    pieces: list[str] = []
    budget = Budget(STEPS)

    def write(node: ast.Node, room: int) -> int:
        """Draw the node, and return the room that is left."""
        budget.spend(1)
        match node:
            case ast.Literal(text):
                pieces.append(text)
            case ast.CharClass():
                pieces.append(rng.choice(node.pool))
            case ast.Repeat(ast.CharClass() as chars):
                length = rng.choice(how_many(node, room))
                pieces.extend(rng.choices(chars.pool, k=length))
                return room - length
            case ast.Repeat(body):
                return write_all((body,) * rng.choice(how_many(node, room)), room)
            case ast.Concat(items):
                return write_all(items, room)
            case ast.Alternation():
                return write(rng.choice(options(node, room)), room)
            case ast.Group(body):
                opening, closing = around(node)
                pieces.append(opening)
                room = write(body, room)
                pieces.append(closing)
                return room
            case _:
                pieces.append(placeholder(node, checks))
        return room - int(ast.min_length(node))

    def write_all(parts: tuple[ast.Node, ...], room: int) -> int:
        spare = room - int(sum(map(ast.min_length, parts)))
        for part in parts:
            allowed = spare + int(ast.min_length(part))
            if allowed or has_placeholders:  # otherwise there is nothing to write
                spare = write(part, allowed)
        return spare

    draws = []
    for _ in range(n):
        budget.left = STEPS
        write(outline, room)
        draws.append("".join(pieces))
        pieces.clear()
    return resolve(draws, checks, room)
