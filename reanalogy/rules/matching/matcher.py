"""Matching that always terminates.

`re` can't be interrupted, so it gets only the texts on which it provably does little work. The
automaton gets the rest, and if that runs out of steps, the `regex` package with a time limit.
Under a shared budget there is no such last resort.
"""

import re
from functools import cached_property

from reanalogy.rules.errors import MatchTimeout
from reanalogy.rules.matching.automaton import Automaton
from reanalogy.rules.matching.backtracking import safe_length
from reanalogy.rules.matching.budget import OutOfSteps, shared
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import compile_quietly
from reanalogy.rules.syntax.printer import to_pattern

_SECONDS = 0.25
_UNROLLED_NODES = 5000  # `regex` unrolls counted repeats, which no time limit covers


class Matcher:
    def __init__(self, tree: ast.Node, compiled: re.Pattern[str] | None) -> None:
        self.tree = tree
        if compiled is None and not ast.contains(tree, ast.Intersection, ast.Complement):
            compiled = compile_quietly(to_pattern(tree))
        self.compiled = compiled

    @cached_property
    def safe_length(self) -> int:
        """The length of the longest text that `compiled` may be run on."""
        return safe_length(self.tree) if self.compiled else -1

    def matches(self, text: str, *, whole: bool) -> bool:
        if self.compiled and len(text) <= self.safe_length:
            return (self.compiled.fullmatch if whole else self.compiled.match)(text) is not None
        automata = budget.automata if (budget := shared.get()) else {}
        if (self, whole) not in automata:
            automata[self, whole] = Automaton(self.tree, whole=whole)
        try:
            return automata[self, whole].matches(text)
        except OutOfSteps:
            return self._timed_match(text, whole)

    def confirms(self, text: str) -> bool:
        """Return whether `re` accepts a draw, or True if it is too long to ask `re` safely."""
        return len(text) > self.safe_length or self.matches(text, whole=True)

    def _timed_match(self, text: str, whole: bool) -> bool:
        import regex

        if not shared.get() and self.compiled and _unrolled_size(self.tree) <= _UNROLLED_NODES:
            # Reprinted, because `regex` reads `{d}`, `[[:alpha:]]`, `\w` and `\s` differently.
            pattern = to_pattern(self.tree, lambda chars: chars.ranges)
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


def _unrolled_size(node: ast.Node) -> int:
    copies = node.low + 1 if isinstance(node, ast.Repeat) else 1
    return 1 + copies * sum(map(_unrolled_size, ast.children(node)))
