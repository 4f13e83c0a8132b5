"""The parser for the brics dialect of KB13 and NL-RX-Turk, which has intersection and complement.

From lowest precedence to highest: `|`, `&`, concatenation, repeats, `~`.
"""

import re

from reanalogy.rules.errors import InvalidRule
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.anchors import word_boundary
from reanalogy.rules.syntax.charclass import ANYTHING, char_class
from reanalogy.rules.syntax.printer import format_ranges
from reanalogy.rules.syntax.ranges import merged
from reanalogy.rules.syntax.scanner import Scanner, bounds

_QUANTIFIER = re.compile(r"[*+?]|\{[0-9]{1,9}(?:,[0-9]{0,9})?\}")
_CLASS = re.compile(r"\[(\^?+)(\]?+(?:\\.|[^\]\\])*)\]", re.DOTALL)
_MEMBER = re.compile(r"\\?(.)(?:-\\?(.))?", re.DOTALL)
_LITERAL = re.compile(r"\\(.)|([^\\|&()\[*+?{])", re.DOTALL)


def parse(pattern: str) -> ast.Node:
    parser = _Parser(pattern)
    tree = parser.union(0)
    if parser.peek():
        raise parser.error("unbalanced parenthesis")
    return tree


class _Parser(Scanner):
    def error(self, problem: str) -> InvalidRule:
        return InvalidRule(f"{problem} at position {self.position}")

    def union(self, depth: int) -> ast.Node:
        options = [self._intersection(depth)]
        while self.skip("|"):
            options.append(self._intersection(depth))
        return ast.alternation(options)

    def _intersection(self, depth: int) -> ast.Node:
        operands = [self._sequence(depth)]
        while self.skip("&"):
            operands.append(self._sequence(depth))
        return ast.Intersection(tuple(operands)) if len(operands) > 1 else operands[0]

    def _sequence(self, depth: int) -> ast.Node:
        items = []
        while self.peek() not in ("", "|", "&", ")"):
            item = self._atom(depth)
            while quantifier := self.take(_QUANTIFIER):
                low, high = bounds(quantifier[0])
                if high is not None and high < low:
                    raise self.error("min repeat greater than max repeat")
                item = ast.Repeat(item, low, high)
                ast.check_depth(_stacked_repeats(item))
            items.append(item)
        return ast.concat(items)

    def _atom(self, depth: int) -> ast.Node:
        ast.check_depth(depth)
        if self.skip("~"):
            return ast.Complement(self._atom(depth + 1))
        if self.skip("("):
            ast.check_depth(depth + 1)
            body = self.union(depth + 1)
            if not self.skip(")"):
                raise self.error("missing )")
            return body
        if self.skip("."):
            return ANYTHING
        if self.skip(r"\b"):
            return word_boundary(positive=True, ascii_only=True)
        if token := self.take(_CLASS):
            return self._class(token[2], negated=bool(token[1]))
        if token := self.take(_LITERAL):
            return ast.Literal(token[1] or token[2])
        raise self.error(f"unexpected '{self.peek()}'" if self.peek() else "unexpected end")

    def _class(self, members: str, negated: bool) -> ast.Node:
        ranges = [(ord(first), ord(last or first)) for first, last in _MEMBER.findall(members)]
        if any(first > last for first, last in ranges):
            raise self.error("bad character range")
        source = format_ranges(merged(ranges), negated=negated)
        return char_class(source, merged(ranges), negated=negated)


def _stacked_repeats(node: ast.Node) -> int:
    """Return how deeply repeats nest, which `a+?*` does without any parentheses."""
    inner = max(map(_stacked_repeats, ast.children(node)), default=0)
    return inner + 1 if isinstance(node, ast.Repeat) else inner
