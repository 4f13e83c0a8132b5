"""Find the regexes in one Python module: calls into `re`, and Pygments' lexer tables.

Statements are followed in order, noting what each name holds, so aliases and constants need no
special cases. Nothing is run: `evaluate` folds the expressions that people build patterns with.
"""

import ast
import re
from collections import ChainMap, deque
from collections.abc import Callable, Mapping
from typing import Any

# A callable is a function of `re`, a mapping is a module or a class, and None is unknown.
Value = str | int | tuple["Value", ...] | Callable[..., Any] | Mapping[str, "Value"] | None

# The functions that take a pattern first, and which positional argument is their flags.
_FLAGS_POSITION = {
    **dict.fromkeys(["match", "fullmatch", "search", "findall", "finditer"], 2),
    **{"compile": 1, "split": 3, "sub": 4, "subn": 4},
}
_RE_MEMBERS: dict[str, Value] = {
    name: getattr(re, name) for name in [*_FLAGS_POSITION, "escape", *re.RegexFlag.__members__]
}
_RE_MODULES = ("re", "regex")
_MAX_TEXT = 100_000  # `a = b + b`, line after line, would otherwise fill the memory
_PLAIN_FIELDS = re.compile(r"(?:[^{}]|\{\{|\}\}|\{\w*\})*+")  # no widths, no attributes

_Scope = ChainMap[str, Value]
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def find_regexes(source: bytes) -> list[tuple[str, int]]:
    """Return each pattern, with its flags inline, and its line. Bytes let `coding:` be honoured."""
    finder = _Finder(source.splitlines())
    finder.visit(ast.parse(source), ChainMap())
    while finder.functions:
        finder.visit_function(*finder.functions.popleft())
    return sorted(finder.found, key=lambda found: found[1])


class _Finder:
    def __init__(self, lines: list[bytes]) -> None:
        self._lines = lines
        self._re_names = {*_RE_MODULES, "RegexLexer"}  # and each alias of `re` or its functions
        self.found: list[tuple[str, int]] = []
        # Bodies wait until their surroundings are done: they may use names defined below them.
        self.functions: deque[tuple[_Function, _Scope]] = deque()

    def visit(self, node: ast.AST, scope: _Scope) -> None:
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store):  # a loop variable, say: no longer a constant
                scope[node.id] = None
        elif isinstance(node, ast.Call):
            self._call(node, scope)
            self._children(node, scope)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            self._assignment(node, scope)
        elif isinstance(node, _Function):
            self._function(node, scope)
        elif isinstance(node, ast.ClassDef):
            self._class(node, scope)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self._import(node, scope)
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            inner = scope.new_child()
            for loop in node.generators:  # its variables are bound before the rest reads them
                self.visit(loop.target, inner)
            self._children(node, inner)
        elif not isinstance(node, ast.Constant):
            self._children(node, scope)

    def visit_function(self, node: _Function, scope: _Scope) -> None:
        text = b"\n".join(self._lines[node.lineno - 1 : node.end_lineno]).decode(errors="replace")
        if not any(re.search(rf"{name}\b(?<!\w{name})", text) for name in self._re_names):
            return  # walking every body would add 60% to the time
        for statement in node.body if isinstance(node.body, list) else [node.body]:
            self.visit(statement, scope)

    def _children(self, node: ast.AST, scope: _Scope) -> None:
        for child in ast.iter_child_nodes(node):
            self.visit(child, scope)

    def _call(self, call: ast.Call, scope: _Scope) -> None:
        function = evaluate(call.func, scope)
        if not callable(function) or function.__name__ not in _FLAGS_POSITION:
            return
        arguments: dict[int | str | None, ast.expr] = dict(enumerate(call.args))
        arguments.update((keyword.arg, keyword.value) for keyword in call.keywords)
        pattern = arguments.get(0) or arguments.get("pattern")
        flags = arguments.get(_FLAGS_POSITION[function.__name__]) or arguments.get("flags")
        self._record(evaluate(pattern, scope), flags_of(evaluate(flags, scope)), call.lineno)

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign, scope: _Scope) -> None:
        if isinstance(node, ast.AugAssign):
            value = evaluate(ast.BinOp(node.target, node.op, node.value), scope)
        else:
            value = evaluate(node.value, scope)
        if node.value:
            self.visit(node.value, scope)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name):
                self._bind(target.id, value, scope)
            else:
                self.visit(target, scope)

    def _function(self, node: _Function, scope: _Scope) -> None:
        self.visit(node.args, scope)  # default values
        for decorator in getattr(node, "decorator_list", []):
            self.visit(decorator, scope)
        parameters = (each for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg))
        names: dict[str, Value] = {parameter.arg: None for parameter in parameters}
        outer = scope
        if "__qualname__" in scope.maps[0]:  # a method sees its class only through `self` or `cls`
            outer = scope.parents
            names.update(dict.fromkeys(names.keys() & {"self", "cls"}, scope.maps[0]))
        self.functions.append((node, outer.new_child(names)))
        if not isinstance(node, ast.Lambda):
            scope[node.name] = None

    def _class(self, node: ast.ClassDef, scope: _Scope) -> None:
        body = scope.new_child({"__qualname__": None})  # as in Python, only a class's body has it
        self._children(node, body)
        scope[node.name] = body.maps[0]
        if any(ast.unparse(base).endswith("Lexer") for base in node.bases):
            self._lexer(node, body)

    def _lexer(self, node: ast.ClassDef, body: _Scope) -> None:
        """Read `tokens = {state: [(pattern, token), ...]}`."""
        # Lexers are multi-line by default, to find lines in a file; a fact stands alone.
        flags = flags_of(body.maps[0].get("flags")) & ~re.MULTILINE
        for statement in node.body:
            match statement:
                case ast.Assign([ast.Name("tokens")], ast.Dict() as table):
                    states = (state for state in ast.walk(table) if isinstance(state, ast.List))
                    for rule in (rule for state in states for rule in state.elts):
                        if isinstance(rule, ast.Tuple) and len(rule.elts) >= 2:
                            self._record(evaluate(rule.elts[0], body), flags, rule.lineno)

    def _import(self, node: ast.Import | ast.ImportFrom, scope: _Scope) -> None:
        for alias in node.names:
            name = alias.asname or alias.name
            if isinstance(node, ast.Import):
                self._bind(name, _RE_MEMBERS if alias.name in _RE_MODULES else None, scope)
                continue
            members = _RE_MEMBERS if node.module in _RE_MODULES and not node.level else {}
            imported = members if name == "*" else {name: members.get(alias.name)}
            for member, value in imported.items():
                self._bind(member, value, scope)

    def _bind(self, name: str, value: Value, scope: _Scope) -> None:
        scope[name] = value
        if value is _RE_MEMBERS or callable(value):
            self._re_names.add(name)

    def _record(self, pattern: Value, flags: re.RegexFlag, line: int) -> None:
        if isinstance(pattern, str) and pattern:
            letters = "".join(letter for letter in "aimsx" if re.RegexFlag[letter.upper()] in flags)
            self.found.append((f"(?{letters}){pattern}" if letters else pattern, line))


def evaluate(node: ast.AST | None, scope: _Scope) -> Value:
    """Return the expression's value, or None if it is unknown."""
    try:
        value = _fold(node, scope)
    except (TypeError, ValueError, LookupError):  # an operand is unknown, or doesn't fit
        return None
    return None if isinstance(value, str) and len(value) > _MAX_TEXT else value


def flags_of(value: Value) -> re.RegexFlag:
    """Return the flags that can be written inline. Flags known only at run time count as none."""
    return (re.A | re.I | re.M | re.S | re.X) & value if isinstance(value, int) else re.NOFLAG


def _fold(node: ast.AST | None, scope: _Scope) -> Value:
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
            return "".join(_scalar(evaluate(part, scope)) for part in parts)
        case ast.FormattedValue(inner, -1, None):
            return str(_scalar(evaluate(inner, scope)))
        case ast.BinOp(left, operator, right):
            return _operate(evaluate(left, scope), operator, evaluate(right, scope))
        case ast.Call(function, [only], []) if evaluate(function, scope) is re.escape:
            return re.escape(_scalar(evaluate(only, scope)))
        case ast.Call(ast.Attribute(owner, "join" | "format" as method), arguments, keywords):
            ordered = [evaluate(argument, scope) for argument in arguments]
            named = {str(word.arg): _scalar(evaluate(word.value, scope)) for word in keywords}
            match evaluate(owner, scope), method, ordered:
                case str(separator), "join", [tuple(texts)]:
                    return separator.join(map(_scalar, texts))
                case str(template), "format", _ if _PLAIN_FIELDS.fullmatch(template):
                    return template.format(*map(_scalar, ordered), **named)
    return None


def _operate(left: Value, operator: ast.operator, right: Value) -> Value:
    match left, operator, right:
        case str(template), ast.Mod(), _ if not re.search("%[^sd]", template.replace("%%", "")):
            return template % tuple(map(_scalar, right if isinstance(right, tuple) else [right]))
        case (_, ast.BitOr(), _) | (re.RegexFlag(), ast.Add(), _) | (_, ast.Add(), re.RegexFlag()):
            return flags_of(left) | flags_of(right) or None
        case _, ast.Add(), _:
            return _scalar(left) + _scalar(right)
    return None


def _scalar(value: Value) -> Any:
    """Return a string or a small number, and raise TypeError for any other value."""
    is_number = isinstance(value, int) and value.bit_length() < 64
    if isinstance(value, str) or (is_number and not isinstance(value, re.RegexFlag)):
        return value
    raise TypeError
