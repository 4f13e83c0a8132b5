"""Following an outline within a length limit: every choice leaves room for what must follow."""

from functools import cache
from random import Random

from reanalogy.rules.matching.automaton import STEPS
from reanalogy.rules.matching.nfa import Budget
from reanalogy.rules.sampling.marks import CLOSE, OPEN, Checks, mark, mark_for, settled
from reanalogy.rules.sampling.outline import counts, fitting
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import Concat, Either, Group, Node, Repeat, Text, has, shortest


def draw_fitted(outline: Node, room: int, checks: Checks, rng: Random, n: int) -> list[str]:
    """Make `n` draws and return those that pass `checks`. Raises `OutOfSteps` if one won't end."""
    least, options, how_many = cache(shortest), cache(fitting), cache(counts)
    marked = bool(checks) or has(outline, Group)
    pieces: list[str] = []
    budget = Budget(STEPS)

    def write(node: Node, room: int) -> int:
        """Returns the room that is left."""
        budget.spend(1)
        match node:
            case Text(text):
                pieces.append(text)
            case CharClass():
                pieces.append(rng.choice(node.pool))
            case Repeat(CharClass() as chars):
                length = rng.choice(how_many(node, room))
                pieces.extend(rng.choices(chars.pool, k=length))
                return room - length
            case Repeat(body):
                return write_all((body,) * rng.choice(how_many(node, room)), room)
            case Concat(items):
                return write_all(items, room)
            case Either():
                return write(rng.choice(options(node, room)), room)
            case Group(body, index):
                pieces.append(mark(OPEN, index))
                room = write(body, room)
                pieces.append(mark(CLOSE, index))
                return room
            case _:
                pieces.append(mark_for(node, checks))
        return room - int(least(node))

    def write_all(parts: tuple[Node, ...], room: int) -> int:
        spare = room - int(sum(map(least, parts)))
        for part in parts:
            allowed = spare + int(least(part))
            if allowed or marked:  # otherwise there is nothing to write
                spare = write(part, allowed)
        return spare

    drafts = []
    for _ in range(n):
        budget.left = STEPS
        write(outline, room)
        drafts.append("".join(pieces))
        pieces.clear()
    return settled(drafts, checks, room)
