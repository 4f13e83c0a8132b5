"""Evaluate a constant expression from its syntax tree, without running it.

Only what people build patterns with is understood. Anything else is unknown, which is None.
"""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

_MAX_TEXT = 100_000  # `a = b + b`, line after line, would otherwise fill the memory
_PLAIN_FIELDS = re.compile(r"(?:[^{}]|\{\{|\}\}|\{\w*\})*+")  # no widths, no attributes

# A callable is a function of `re`, and a mapping is a module or a class.
Value = str | int | tuple["Value", ...] | Callable[..., Any] | Mapping[str, "Value"] | None
Scope = Mapping[str, Value]


def evaluate(node: ast.AST | None, scope: Scope) -> Value:
    value = _evaluate(node, scope)
    return None if isinstance(value, str) and len(value) > _MAX_TEXT else value


def flags_of(value: Value) -> re.RegexFlag:
    """Return the flags that can be written inline. Flags known only at run time count as none."""
    return (re.A | re.I | re.M | re.S | re.X) & value if isinstance(value, int) else re.NOFLAG


def _evaluate(node: ast.AST | None, scope: Scope) -> Value:
    match node:
        case ast.Constant(str() | int() as constant):
            return constant
        case ast.Constant(bytes() as raw):
            return raw.decode("latin-1")
        case ast.Name(name):
            return scope.get(name)
        case ast.Attribute(owner, name):
            members = evaluate(owner, scope)
            return members.get(name) if isinstance(members, Mapping) else None
        case ast.Tuple(items) | ast.List(items):
            return tuple(evaluate(item, scope) for item in items)
        case ast.JoinedStr(parts):
            return _join("", tuple(evaluate(part, scope) for part in parts))
        case ast.FormattedValue(inner, -1, None):
            value = evaluate(inner, scope)
            return str(value) if _is_scalar(value) else None
        case ast.BinOp(left, operator, right):
            return _operate(evaluate(left, scope), operator, evaluate(right, scope))
        case ast.Call():
            return _call(node, scope)
    return None


def _operate(left: Value, operator: ast.operator, right: Value) -> Value:
    match left, operator, right:
        case str(head), ast.Add(), str(tail):
            return head + tail
        case str(template), ast.Mod(), _ if not re.search("%[^sd]", template.replace("%%", "")):
            arguments = right if isinstance(right, tuple) else (right,)
            try:
                return template % arguments if all(map(_is_scalar, arguments)) else None
            except (TypeError, ValueError):
                return None
        case int(first), ast.Add(), int(second) if _is_scalar(first) and _is_scalar(second):
            return first + second
        case _, ast.BitOr() | ast.Add(), _:
            return flags_of(left) | flags_of(right) or None
    return None


def _call(call: ast.Call, scope: Scope) -> Value:
    match call:
        case ast.Call(function, [only], []) if evaluate(function, scope) is re.escape:
            text = evaluate(only, scope)
            return re.escape(text) if isinstance(text, str) else None
        case ast.Call(ast.Attribute(separator, "join"), [only], []):
            return _join(evaluate(separator, scope), evaluate(only, scope))
        case ast.Call(ast.Attribute(owner, "format"), arguments, keywords):
            template = evaluate(owner, scope)
            if not isinstance(template, str) or not _PLAIN_FIELDS.fullmatch(template):
                return None
            ordered = [evaluate(argument, scope) for argument in arguments]
            named = {str(keyword.arg): evaluate(keyword.value, scope) for keyword in keywords}
            if not all(map(_is_scalar, [*ordered, *named.values()])):
                return None
            try:
                return template.format(*ordered, **named)
            except (LookupError, ValueError):
                return None
    return None


def _join(separator: Value, parts: Value) -> str | None:
    if not isinstance(separator, str) or not isinstance(parts, tuple):
        return None
    texts = [part for part in parts if isinstance(part, str)]
    return separator.join(texts) if len(texts) == len(parts) else None


def _is_scalar(value: Value) -> bool:
    is_number = isinstance(value, int) and value.bit_length() < 64
    return isinstance(value, str) or (is_number and not isinstance(value, re.RegexFlag))
