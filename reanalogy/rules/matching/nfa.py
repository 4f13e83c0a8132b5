"""How a rule reads one character: the exact meaning of every construct, with no backtracking.

A thread is one way of being part-way through the rule: what is left to do, and the conditions
(lookaheads, mostly) that are still undecided. Reading a character turns a set of threads into
another. The end of the string is read as the character "".
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from reanalogy.rules.syntax.charclass import CharClass, char_class
from reanalogy.rules.syntax.tree import (
    EMPTY,
    Anchor,
    Atomic,
    Backref,
    Both,
    Concat,
    Conditional,
    Either,
    Group,
    Look,
    Node,
    Not,
    Repeat,
    Text,
    has,
    shortest,
)


class OutOfSteps(Exception):
    pass


class Budget:
    """Counts steps rather than seconds, so that the outcome doesn't depend on the machine."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfSteps


class Mark(IntEnum):
    FINISH = 0  # the string must end here
    COMMIT = 1  # an atomic group ends here
    IDLE = 2  # this iteration has read nothing so far


class Loop(NamedTuple):
    repeat: Repeat
    done: int


class Close(NamedTuple):
    group: int
    start: int


class Rewind(NamedTuple):
    position: int


class Inside(NamedTuple):
    """Part-way through an intersection or a complement."""

    operands: tuple[Condition, ...]


Task: TypeAlias = Node | str | Mark | Loop | Close | Rewind | Inside
Tasks: TypeAlias = tuple[Task, ...]


class Thread(NamedTuple):
    todo: Tasks
    captures: frozenset[tuple[int, int, int]] = frozenset()  # group, start, end
    conditions: frozenset[Condition] = frozenset()


Threads: TypeAlias = frozenset[Thread]
Condition: TypeAlias = tuple[bool, Threads]  # whether these threads must succeed, or must not


def begin(*todo: Task) -> Threads:
    return frozenset({Thread(todo)})


def succeeded(threads: Threads) -> bool:
    return any(not thread.todo and not thread.conditions for thread in threads)


def split_finished(threads: Threads) -> tuple[Threads, Threads]:
    """Those that ended just before the last character, and the others.

    The threads must have begun with a final `EMPTY`, which keeps those that ended just after it
    from looking finished already.
    """
    finished = frozenset(thread for thread in threads if not thread.todo)
    return finished, threads - finished


class Reader:
    """Reads `char`, which stands at `position`.

    Lookbehinds are answered from `behind`, the threads of each that end here. Rules with
    backreferences need the `text` read so far, and answer lookbehinds by reading it again.
    """

    def __init__(self, char: str, position: int, text: str, budget: Budget) -> None:
        self.behind: dict[Node, Threads] = {}
        self._char = char
        self._position = position
        self._text = text
        self._budget = budget

    def read(self, threads: Iterable[Thread]) -> Threads:
        pending: list[Thread] = []
        for thread in threads:
            conditions = [(wanted, self.read(inner)) for wanted, inner in thread.conditions]
            pending += _provided(Thread(thread.todo, thread.captures), conditions)
        seen: set[Thread] = set()
        after: set[Thread] = set()
        while pending:
            thread = pending.pop()
            if thread not in seen:
                seen.add(thread)
                self._budget.spend(1 + len(thread.todo) // 16)
                if thread.todo:
                    pending += self._expand(thread, after)
                else:
                    after.add(thread)
        return frozenset(after)

    def _expand(self, thread: Thread, after: set[Thread]) -> Iterable[Thread]:
        """Do the first task. Threads that read the character go to `after`; others are returned."""
        todo, captures, conditions = thread
        task, rest = todo[0], todo[1:]
        onward = Thread(rest, captures, conditions)

        def then(*tasks: Task) -> list[Thread]:
            return [Thread(tasks + rest, captures, conditions)]

        def advance(*tasks: Task) -> None:
            moved = tuple(task for task in rest if task is not Mark.IDLE)
            after.add(Thread(tasks + moved, captures, conditions))

        match task:
            case CharClass():
                if self._char in task:
                    advance()
            case Text(text) | (str() as text):
                if text[0] == self._char:
                    advance(*filter(None, [text[1:]]))
            case Loop(repeat, done):
                if done < repeat.low:
                    return then(repeat.body, Loop(repeat, done + 1))
                if done == repeat.high:
                    return [onward]
                again = repeat.body, Mark.IDLE, Loop(repeat, done + (repeat.high is not None))
                return self._choose([again, ()] if repeat.greedy else [(), again], onward)
            case Repeat():
                return then(Loop(task, 0))
            case Concat(items):
                return then(*items)
            case Either(options):
                return self._choose([(option,) for option in options], onward)
            case Mark.FINISH:
                if not self._char:
                    advance()
            case Mark.IDLE:  # like `re`, leave a loop after an empty iteration
                return [Thread(rest[1:], captures, conditions)]
            case Mark.COMMIT:
                return [onward]
            case Atomic(body):
                return then(body, Mark.COMMIT)
            case Anchor(body):
                return then(body)
            case Look(body, True, True) if has(body, Group):  # its captures are needed afterwards
                return then(body, Mark.COMMIT, Rewind(self._position))
            case Look(body, True, wanted):
                return _provided(onward, [(wanted, self.read([Thread((body,), captures)]))])
            case Look(body, False, wanted):
                return self._look_behind(body, wanted, onward)
            case Rewind(position):
                for again_read in self._reread(Thread(rest, captures), position):
                    after.update(_provided(again_read, conditions))
            case Group(body, index):
                return then(body, Close(index, self._position))
            case Close(index, start):
                kept = {capture for capture in captures if capture[0] != index}
                span = index, start, self._position
                return [Thread(rest, frozenset({*kept, span}), conditions)]
            case Backref(index, _, ignore_case):
                for text in (self._text[a:b] for group, a, b in captures if group == index):
                    return then(*map(_caseless, text)) if ignore_case else then(*text)
            case Conditional(index, yes, no):
                return then(yes if any(capture[0] == index for capture in captures) else no)
            case Both(operands):
                return then(Inside(tuple((True, begin(part, EMPTY)) for part in operands)))
            case Not(body):
                return then(Inside(((False, begin(body, EMPTY)),)))
            case Inside(operands):
                read = [(wanted, *split_finished(self.read(inner))) for wanted, inner in operands]
                if self._char and all(going or not wanted for wanted, _, going in read):
                    advance(Inside(tuple((wanted, going) for wanted, _, going in read)))
                return _provided(onward, [(wanted, ended) for wanted, ended, _ in read])
        return ()

    def _choose(self, options: Sequence[Tasks], thread: Thread) -> Iterator[Thread]:
        """In an atomic group, an option counts only if no earlier one gets to the group's end."""
        rest, captures, conditions = thread
        earlier: list[Condition] = []
        for option in options:
            yield from _provided(Thread(option + rest, captures, conditions), earlier)
            if Mark.COMMIT in rest:
                attempt = Thread(option + rest[: rest.index(Mark.COMMIT)], captures)
                earlier.append((False, self.read([attempt])))
                self._budget.spend(len(earlier))

    def _look_behind(self, body: Node, wanted: bool, thread: Thread) -> Iterable[Thread]:
        if body in self.behind:
            return _provided(thread, [(wanted, self.behind[body])])
        start = self._position - int(shortest(body))
        found = self._reread(Thread((body,), thread.captures), start) if start >= 0 else frozenset()
        if not wanted:
            return _provided(thread, [(False, found)])
        return [Thread(thread.todo, f.captures, f.conditions | thread.conditions) for f in found]

    def _reread(self, thread: Thread, start: int) -> Threads:
        threads = frozenset({thread})
        for position in range(start, self._position):
            threads = Reader(self._text[position], position, self._text, self._budget).read(threads)
        return self.read(threads)


def _provided(thread: Thread, conditions: Iterable[Condition]) -> list[Thread]:
    """The thread with those conditions that are still open; nothing if one has failed."""
    undecided = set()
    for wanted, threads in conditions:
        if threads and not succeeded(threads):
            undecided.add((wanted, threads))
        elif bool(threads) != wanted:
            return []
    if undecided:
        return [Thread(thread.todo, thread.captures, thread.conditions | undecided)]
    return [thread]


def _caseless(char: str) -> CharClass:
    return char_class(f"(?i:{re.escape(char)})")
