"""An NFA simulation that gives every construct its exact meaning, with no backtracking.

A thread is one way of being part-way through the rule: its remaining tasks, and the conditions
(mostly lookaheads) that are still undecided. Reading a character turns one set of threads into
another. The end of the string is read as the character "".
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from reanalogy.rules.matching.budget import Budget
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import CharClass, char_class


class Marker(IntEnum):
    FINISH = 0  # the string must end here
    COMMIT = 1  # an atomic group ends here
    IDLE = 2  # this iteration has read nothing so far


class Loop(NamedTuple):
    repeat: ast.Repeat
    done: int


class Close(NamedTuple):
    group: int
    start: int


class Rewind(NamedTuple):
    position: int


class Inside(NamedTuple):
    """The state of an intersection or a complement that has been partly read."""

    operands: tuple[Condition, ...]


Task: TypeAlias = ast.Node | str | Marker | Loop | Close | Rewind | Inside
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
    """Return the threads that ended just before the last character, and the others.

    The threads must have started with a final `EMPTY`, so that a thread which ends just after that
    character doesn't look finished yet.
    """
    finished = frozenset(thread for thread in threads if not thread.todo)
    return finished, threads - finished


@dataclass
class Reader:
    """Advances threads over `char`, which is at `position` in the text.

    `behind` maps each lookbehind to its threads that end here. A rule with backreferences needs
    the `text` read so far, and evaluates its lookbehinds by reading that text again.
    """

    char: str
    position: int
    text: str
    budget: Budget
    behind: dict[ast.Node, Threads] = field(default_factory=dict)

    def read(self, threads: Iterable[Thread]) -> Threads:
        pending: list[Thread] = []
        for thread in threads:
            conditions = [(wanted, self.read(inner)) for wanted, inner in thread.conditions]
            pending += _guarded(Thread(thread.todo, thread.captures), conditions)
        seen: set[Thread] = set()
        after: set[Thread] = set()
        while pending:
            thread = pending.pop()
            if thread not in seen:
                seen.add(thread)
                self.budget.spend(1 + len(thread.todo) // 16)
                if thread.todo:
                    pending += self._expand(thread, after)
                else:
                    after.add(thread)
        return frozenset(after)

    def _expand(self, thread: Thread, after: set[Thread]) -> Iterable[Thread]:
        """Do the first task. Add threads that consume the character to `after`; return the rest."""
        todo, captures, conditions = thread
        task, rest = todo[0], todo[1:]
        onward = Thread(rest, captures, conditions)

        def then(*tasks: Task) -> list[Thread]:
            return [Thread(tasks + rest, captures, conditions)]

        def advance(*tasks: Task) -> None:
            moved = tuple(task for task in rest if task is not Marker.IDLE)
            after.add(Thread(tasks + moved, captures, conditions))

        match task:
            case CharClass():
                if self.char in task:
                    advance()
            case ast.Literal(text) | (str() as text):
                if text == self.char:
                    advance()
                elif text[0] == self.char:
                    advance(text[1:])
            case Loop(repeat, done):
                if done < repeat.low:
                    return then(repeat.body, Loop(repeat, done + 1))
                if done == repeat.high:
                    return [onward]
                again = repeat.body, Marker.IDLE, Loop(repeat, done + (repeat.high is not None))
                return self._choose([again, ()] if repeat.greedy else [(), again], onward)
            case ast.Repeat():
                return then(Loop(task, 0))
            case ast.Concat(items):
                return then(*items)
            case ast.Alternation(options):
                return self._choose([(option,) for option in options], onward)
            case Marker.FINISH:
                if not self.char:
                    advance()
            case Marker.IDLE:  # like `re`, leave a loop after an empty iteration
                return [Thread(rest[1:], captures, conditions)]
            case Marker.COMMIT:
                return [onward]
            case ast.Atomic(body):
                return then(body, Marker.COMMIT)
            case ast.Anchor(body):
                return then(body)
            case ast.Lookaround(body, True, True) if ast.contains(body, ast.Group):
                # Its captures are needed afterwards, so match it and then rewind.
                return then(body, Marker.COMMIT, Rewind(self.position))
            case ast.Lookaround(body, True, wanted):
                return _guarded(onward, [(wanted, self.read([Thread((body,), captures)]))])
            case ast.Lookaround(body, False, wanted):
                return self._look_behind(body, wanted, onward)
            case Rewind(position):
                for reread in self._reread(Thread(rest, captures), position):
                    after.update(_guarded(reread, conditions))
            case ast.Group(body, index):
                return then(body, Close(index, self.position))
            case Close(index, start):
                kept = {capture for capture in captures if capture[0] != index}
                span = index, start, self.position
                return [Thread(rest, frozenset({*kept, span}), conditions)]
            case ast.Backref(index, _, ignore_case):
                for text in (self.text[a:b] for group, a, b in captures if group == index):
                    any_case = (char_class(f"(?i:{re.escape(char)})") for char in text)
                    return then(*any_case) if ignore_case else then(*text)
            case ast.Conditional(index, yes, no):
                return then(yes if any(capture[0] == index for capture in captures) else no)
            case ast.Intersection(operands):
                return then(Inside(tuple((True, begin(part, ast.EMPTY)) for part in operands)))
            case ast.Complement(body):
                return then(Inside(((False, begin(body, ast.EMPTY)),)))
            case Inside(operands):
                read = [(wanted, *split_finished(self.read(inner))) for wanted, inner in operands]
                if self.char and all(live or not wanted for wanted, _, live in read):
                    advance(Inside(tuple((wanted, live) for wanted, _, live in read)))
                return _guarded(onward, [(wanted, ended) for wanted, ended, _ in read])
        return ()

    def _choose(self, options: Sequence[Tasks], thread: Thread) -> Iterator[Thread]:
        """Branch on the options. In an atomic group, one counts only if all earlier ones fail."""
        rest, captures, conditions = thread
        earlier: list[Condition] = []
        for option in options:
            yield from _guarded(Thread(option + rest, captures, conditions), earlier)
            if Marker.COMMIT in rest:
                attempt = Thread(option + rest[: rest.index(Marker.COMMIT)], captures)
                earlier.append((False, self.read([attempt])))
                self.budget.spend(len(earlier))

    def _look_behind(self, body: ast.Node, wanted: bool, thread: Thread) -> Iterable[Thread]:
        if body in self.behind:
            return _guarded(thread, [(wanted, self.behind[body])])
        start = self.position - int(ast.min_length(body))
        found = self._reread(Thread((body,), thread.captures), start) if start >= 0 else frozenset()
        if not wanted:
            return _guarded(thread, [(False, found)])
        return [Thread(thread.todo, f.captures, f.conditions | thread.conditions) for f in found]

    def _reread(self, thread: Thread, start: int) -> Threads:
        threads = frozenset({thread})
        for position in range(start, self.position):
            threads = Reader(self.text[position], position, self.text, self.budget).read(threads)
        return self.read(threads)


def _guarded(thread: Thread, conditions: Iterable[Condition]) -> list[Thread]:
    """Return the thread with the undecided conditions added, or no thread if one has failed."""
    undecided = set()
    for wanted, threads in conditions:
        if threads and not succeeded(threads):
            undecided.add((wanted, threads))
        elif bool(threads) != wanted:
            return []
    if undecided:
        return [Thread(thread.todo, thread.captures, thread.conditions | undecided)]
    return [thread]
