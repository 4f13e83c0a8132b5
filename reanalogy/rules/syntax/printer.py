"""Print a syntax tree, or a piece of one, as a pattern."""

from collections.abc import Callable

from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.ranges import Ranges, ranges_of
from reanalogy.utils.terminal import visible


def to_pattern(tree: ast.Node, members: Callable[[ast.CharClass], Ranges] | None = None) -> str:
    """Print a tree without intersection or complement so that `re` and `regex` read it alike.

    Classes keep their source, unless `members` gives the ranges to print for each.
    """
    groups = sorted(node.index for node in ast.walk(tree) if isinstance(node, ast.Group))
    number = {index: position for position, index in enumerate(groups, 1)}

    def show(node: ast.Node) -> str:
        match node:
            case ast.Literal(text):
                return "".join(format_ranges(ranges_of(char)) for char in text)
            case ast.CharClass():
                return format_ranges(members(node)) if members else node.source
            case ast.Concat(items):
                return "".join(map(show, items))
            case ast.Alternation(options):
                return f"(?:{'|'.join(map(show, options))})"
            case ast.Repeat(body, low, high, greedy):
                return f"(?:{show(body)}){format_bounds(low, high)}{'' if greedy else '?'}"
            case ast.Group(body, index):
                return f"(?P<g{number[index]}>{show(body)})"
            case ast.Backref(index, _, ignore_case):
                return f"(?{'i' if ignore_case else ''}:(?P=g{number[index]}))"
            case ast.Conditional(index, yes, no):
                return f"(?({number[index]}){show(yes)}|{show(no)})"
            case ast.Lookaround(body):
                return format_lookaround(node, show(body))
            case ast.Anchor(body):
                return show(body)
            case ast.Atomic(body):
                return f"(?>{show(body)})"
        raise TypeError(f"{type(node).__name__} can't be written in Python's syntax")

    return show(tree)


def format_bounds(low: int, high: int | None) -> str:
    return f"{{{low}}}" if low == high else f"{{{low},{'' if high is None else high}}}"


def quantifier(low: int, high: int | None) -> str:
    """Return the shortest quantifier for these bounds, which is empty for exactly one."""
    signs = {(1, 1): "", (0, 1): "?", (0, None): "*", (1, None): "+"}
    return signs.get((low, high), format_bounds(low, high))


def escape(char: str, special: str) -> str:
    """Put a backslash before a `special` character, and print an invisible one as its code."""
    return f"\\{char}" if char in special else visible(char)


def format_members(ranges: Ranges, special: str = r"\[]^", max_listed: float = 2) -> str:
    """Print the inside of a class. A range of up to `max_listed` characters is written out."""
    members = ""
    for first, last in ranges:
        if last - first < max_listed:
            members += "".join(escape(chr(code), special) for code in range(first, last + 1))
        else:
            members += f"{escape(chr(first), special)}-{escape(chr(last), special)}"
    return members


def format_lookaround(look: ast.Lookaround, body: str) -> str:
    return f"(?{'' if look.ahead else '<'}{'=' if look.positive else '!'}{body})"


def format_ranges(ranges: Ranges, *, negated: bool = False) -> str:
    """Print the ranges as a class that every regex engine reads in the same way."""
    if not ranges:
        return r"[\s\S]" if negated else r"[^\s\S]"
    members = "".join(_code(a) if a == b else f"{_code(a)}-{_code(b)}" for a, b in ranges)
    if negated:
        return f"[^{members}]"
    return members if len(ranges) == 1 and ranges[0][0] == ranges[0][1] else f"[{members}]"


def _code(code: int) -> str:
    if code > 0x7F:
        return f"\\U{code:08x}"
    return chr(code) if chr(code).isalnum() else f"\\x{code:02x}"
