"""Telling, while a rule is still being written, that it can no longer fit the facts.

A set of places in all the facts is one integer, so following a class through them is one shift.
A rule is taken to be a sequence of items: any `|` must stand in a group, as in the plain spelling.
"""

from functools import lru_cache
from typing import NamedTuple

import regex

from reanalogy.rules import InvalidRule
from reanalogy.rules.syntax import python_syntax
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import (
    ANY_TEXT,
    Anchor,
    Atomic,
    Concat,
    Either,
    Group,
    Look,
    Node,
    Repeat,
    Text,
)

# A whole atom and its quantifier, followed by one byte that can't belong to them.
_FINISHED_ITEM = regex.compile(
    rb"""(?(DEFINE)
        (?<escape> \\ (?: x.. | u.... | [^xu] ) )
        (?<class>  \[ \^?+ \]?+ (?: \\. | [^\]] )*+ \] )
        (?<group>  \( (?: \\. | (?&class) | (?&group) | [^()\[] )*+ \) )
    )
    (?: (?&escape) | (?&class) | (?&group) | [^\\\[(] ) [\x80-\xbf]*+
    (?: [?*+] | \{ [^}]* \} )*+
    [^{]""",
    regex.VERBOSE | regex.DOTALL,
)


class Draft(NamedTuple):
    """The start of a rule, which may yet fit every fact."""

    places: "PrefixMatcher"
    reached: int  # by its finished items
    rest: bytes = b""

    def extended(self, byte: int) -> "Draft | None":
        rest = self.rest + bytes([byte])
        if not _FINISHED_ITEM.fullmatch(rest):
            return Draft(self.places, self.reached, rest)
        reached = self._through_rest()
        return Draft(self.places, reached, rest[-1:]) if self.places.in_each(reached) else None

    def fits(self) -> bool:
        """Whether it may end here."""
        return self.places.in_each(self._through_rest() & self.places.ends)

    def _through_rest(self) -> int:
        item = _parsed(self.rest)
        return self.places.after(item, self.reached) if item else 0


class PrefixMatcher:
    """A fact has a bit for the place before each character, one for its end, and one to spare."""

    def __init__(self, facts: tuple[str, ...]) -> None:
        self._before: dict[str | CharClass, int] = {}
        self._starts = self.ends = at = 0
        for fact in facts:
            for offset, char in enumerate(fact):
                self._before[char] = self._before.get(char, 0) | 1 << (at + offset)
            self._starts |= 1 << at
            self.ends |= 1 << (at + len(fact))
            at += len(fact) + 2
        self._alphabet = set("".join(facts))
        self._longest = max(map(len, facts))

    def blank(self) -> Draft:
        return Draft(self, self._starts)

    def in_each(self, reached: int) -> bool:
        """Adding ones to a fact's bits carries into its spare bit, unless none was set."""
        spares = self.ends << 1
        return (reached + spares - self._starts) & spares == spares

    def after(self, node: Node, reached: int) -> int:
        """Every place where the node could end; assertions are taken to hold."""
        match node:
            case Text(text):
                for char in text:
                    reached = (reached & self._before.get(char, 0)) << 1
            case CharClass():
                if node not in self._before:
                    self._before[node] = sum(self._before[c] for c in self._alphabet if c in node)
                return (reached & self._before[node]) << 1
            case Concat(items):
                for item in items:
                    reached = self.after(item, reached)
            case Either(options):
                start, reached = reached, 0
                for option in options:
                    reached |= self.after(option, start)
            case Repeat():
                return self._after_repeat(node, reached)
            case Group(body) | Atomic(body):
                return self.after(body, reached)
            case Anchor() | Look():
                pass
            case _:
                return self.after(ANY_TEXT, reached)
        return reached

    def _after_repeat(self, node: Repeat, reached: int) -> int:
        for _ in range(min(node.low, self._longest + 1)):
            before, reached = reached, self.after(node.body, reached)
            if reached == before:
                break
        new = reached
        for _ in range(self._longest if node.high is None else node.high - node.low):
            if not (new := self.after(node.body, new) & ~reached):
                break
            reached |= new
        return reached


@lru_cache(maxsize=16384)
def _parsed(item: bytes) -> Node | None:
    try:
        return python_syntax.parse(item.decode())[0]
    except (InvalidRule, UnicodeDecodeError):
        return None
