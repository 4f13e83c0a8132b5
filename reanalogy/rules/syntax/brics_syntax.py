"""The brics dialect of KB13 and NL-RX-Turk, which has intersection and complement.

From loosest to tightest: `|`, `&`, concatenation, repeats, `~`.
"""

import re

from reanalogy.rules.errors import InvalidRule
from reanalogy.rules.syntax.anchors import word_boundary
from reanalogy.rules.syntax.charclass import ANYTHING, char_class, merged, spell_ranges
from reanalogy.rules.syntax.cursor import Cursor, bounds
from reanalogy.rules.syntax.tree import (
    Both,
    Node,
    Not,
    Repeat,
    Text,
    check_depth,
    children,
    concat,
    either,
)

_QUANTIFIER = re.compile(r"[*+?]|\{[0-9]{1,9}(?:,[0-9]{0,9})?\}")
_CLASS = re.compile(r"\[(\^?+)(\]?+(?:\\.|[^\]\\])*)\]", re.DOTALL)
_MEMBER = re.compile(r"\\?(.)(?:-\\?(.))?", re.DOTALL)
_LITERAL = re.compile(r"\\(.)|([^\\|&()\[*+?{])", re.DOTALL)


def parse(pattern: str) -> Node:
    parser = _Parser(pattern)
    tree = parser.union(0)
    if parser.peek():
        raise parser.error("unbalanced parenthesis")
    return tree


class _Parser(Cursor):
    def error(self, problem: str) -> InvalidRule:
        return InvalidRule(f"{problem} at position {self.position}")

    def union(self, depth: int) -> Node:
        options = [self._intersection(depth)]
        while self.skip("|"):
            options.append(self._intersection(depth))
        return either(options)

    def _intersection(self, depth: int) -> Node:
        operands = [self._sequence(depth)]
        while self.skip("&"):
            operands.append(self._sequence(depth))
        return Both(tuple(operands)) if len(operands) > 1 else operands[0]

    def _sequence(self, depth: int) -> Node:
        items = []
        while self.peek() not in ("", "|", "&", ")"):
            item = self._atom(depth)
            while quantifier := self.take(_QUANTIFIER):
                low, high = bounds(quantifier[0])
                if high is not None and high < low:
                    raise self.error("min repeat greater than max repeat")
                item = Repeat(item, low, high)
                check_depth(_stacked_repeats(item))
            items.append(item)
        return concat(items)

    def _atom(self, depth: int) -> Node:
        check_depth(depth)
        if self.skip("~"):
            return Not(self._atom(depth + 1))
        if self.skip("("):
            check_depth(depth + 1)
            body = self.union(depth + 1)
            if not self.skip(")"):
                raise self.error("missing )")
            return body
        if self.skip("."):
            return ANYTHING
        if self.skip(r"\b"):
            return word_boundary(wanted=True, ascii_only=True)
        if token := self.take(_CLASS):
            return self._class(token[2], negated=bool(token[1]))
        if token := self.take(_LITERAL):
            return Text(token[1] or token[2])
        raise self.error(f"unexpected '{self.peek()}'" if self.peek() else "unexpected end")

    def _class(self, members: str, negated: bool) -> Node:
        ranges = [(ord(first), ord(last or first)) for first, last in _MEMBER.findall(members)]
        if any(first > last for first, last in ranges):
            raise self.error("bad character range")
        source = spell_ranges(merged(ranges), negated=negated)
        return char_class(source, merged(ranges), negated=negated)


def _stacked_repeats(node: Node) -> int:
    """`a+?*` nests without any parentheses."""
    return isinstance(node, Repeat) + max(map(_stacked_repeats, children(node)), default=0)
