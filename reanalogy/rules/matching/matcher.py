"""Matching that always ends.

`re` can't be interrupted, so it gets only the texts on which it provably does little work. The
automaton gets the rest, and if that runs out of steps, the `regex` package with a time limit.
"""

import re
from functools import cached_property

from reanalogy.rules.errors import MatchTimeout
from reanalogy.rules.matching.automaton import Automaton
from reanalogy.rules.matching.backtracking import safe_length
from reanalogy.rules.matching.nfa import OutOfSteps
from reanalogy.rules.syntax.charclass import compile_quietly, spell_ranges
from reanalogy.rules.syntax.spelling import spell
from reanalogy.rules.syntax.tree import (
    Both,
    Node,
    Not,
    Repeat,
    children,
    has,
)

_SECONDS = 0.25
_UNROLLED_NODES = 5000  # `regex` writes out counted repeats, which no time limit covers


class Matcher:
    def __init__(self, tree: Node, compiled: re.Pattern[str] | None) -> None:
        self.tree = tree
        if compiled is None and not has(tree, Both, Not):
            compiled = compile_quietly(spell(tree, lambda chars: chars.source))
        self.compiled = compiled

    @cached_property
    def safe_length(self) -> int:
        """`compiled` may be run on texts up to this long."""
        return safe_length(self.tree) if self.compiled else -1

    def matches(self, text: str, *, whole: bool) -> bool:
        if self.compiled and len(text) <= self.safe_length:
            return (self.compiled.fullmatch if whole else self.compiled.match)(text) is not None
        try:
            return Automaton(self.tree, whole=whole).matches(text)
        except OutOfSteps:
            return self._matches_in_time(text, whole)

    def _matches_in_time(self, text: str, whole: bool) -> bool:
        import regex

        if self.compiled and _unrolled(self.tree) <= _UNROLLED_NODES:
            # Respelt, because `regex` has its own ideas about `{d}`, `[[:alpha:]]`, `\w` and `\s`.
            pattern = spell(self.tree, lambda chars: spell_ranges(chars.ranges))
            try:
                if len(pattern) <= 20 * _UNROLLED_NODES:
                    match = regex.fullmatch if whole else regex.match
                    return match(pattern, text, timeout=_SECONDS) is not None
            except (TimeoutError, RecursionError, regex.error):
                pass
        raise MatchTimeout(
            f"matching a text of {len(text):,} characters took too long; "
            "simplify the rule's nested repeats or backreferences"
        )


def _unrolled(node: Node) -> int:
    copies = node.low + 1 if isinstance(node, Repeat) else 1
    return 1 + copies * sum(map(_unrolled, children(node)))
