"""Detect, while a rule is still being generated, that it can no longer match the facts.

Matching is bit-parallel: a set of positions in all the facts is one integer. A rule is read as a
sequence of items, so any `|` must be inside a group, as it is in the plain spelling.
"""

from functools import lru_cache
from typing import NamedTuple

import regex

from reanalogy.rules import InvalidRule
from reanalogy.rules.syntax import ast, python_parser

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


class PartialRule(NamedTuple):
    """The start of a rule, which may still match every fact."""

    matcher: "PrefixMatcher"
    reached: int  # the positions where its finished items can end
    rest: bytes = b""  # the unfinished item

    def extended(self, byte: int) -> "PartialRule | None":
        """Return the rule with one more byte, or None if it can no longer match."""
        rest = self.rest + bytes([byte])
        if not _FINISHED_ITEM.fullmatch(rest):
            return PartialRule(self.matcher, self.reached, rest)
        reached = self._through_rest()
        if not self.matcher.in_each(reached):
            return None
        return PartialRule(self.matcher, reached, rest[-1:])

    def fits(self) -> bool:
        """Return whether it matches every fact if it ends here."""
        return self.matcher.in_each(self._through_rest() & self.matcher.ends)

    def _through_rest(self) -> int:
        item = _parsed(self.rest)
        return self.matcher.after(item, self.reached) if item else 0


class PrefixMatcher:
    """Matches all facts at once. Each has a bit per character, one for its end, and a spare."""

    def __init__(self, facts: tuple[str, ...]) -> None:
        self._before: dict[str | ast.CharClass, int] = {}
        self._starts = self.ends = at = 0
        for fact in facts:
            for offset, char in enumerate(fact):
                self._before[char] = self._before.get(char, 0) | 1 << (at + offset)
            self._starts |= 1 << at
            self.ends |= 1 << (at + len(fact))
            at += len(fact) + 2
        self._alphabet = set("".join(facts))
        self._longest = max(map(len, facts))

    def empty_rule(self) -> PartialRule:
        return PartialRule(self, self._starts)

    def count_matches(self, tree: ast.Node) -> int:
        return (self.after(tree, self._starts) & self.ends).bit_count()

    def in_each(self, reached: int) -> bool:
        """Return whether every fact has a bit set. Adding ones then carries into its spare bit."""
        spares = self.ends << 1
        return (reached + spares - self._starts) & spares == spares

    def after(self, node: ast.Node, reached: int) -> int:
        """Return every position where the node could end. Assertions are assumed to hold."""
        match node:
            case ast.Literal(text):
                for char in text:
                    reached = (reached & self._before.get(char, 0)) << 1
            case ast.CharClass():
                if node not in self._before:
                    self._before[node] = sum(self._before[c] for c in self._alphabet if c in node)
                return (reached & self._before[node]) << 1
            case ast.Concat(items):
                for item in items:
                    reached = self.after(item, reached)
            case ast.Alternation(options):
                start, reached = reached, 0
                for option in options:
                    reached |= self.after(option, start)
            case ast.Repeat():
                return self._after_repeat(node, reached)
            case ast.Group(body) | ast.Atomic(body):
                return self.after(body, reached)
            case ast.Anchor() | ast.Lookaround():
                pass
            case _:
                return self.after(ast.ANY_TEXT, reached)
        return reached

    def _after_repeat(self, node: ast.Repeat, reached: int) -> int:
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
def _parsed(item: bytes) -> ast.Node | None:
    try:
        return python_parser.parse(item.decode())[0]
    except (InvalidRule, UnicodeDecodeError):
        return None
