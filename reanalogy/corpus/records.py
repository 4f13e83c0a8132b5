"""Patterns out of JSON, JSON Lines, YAML and TOML, each with its path.

One bad record is marked and the rest are read. If the whole text could be read in two ways,
that is an error: nothing is guessed.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from reanalogy.corpus.fields import (
    NO_FIELDS,
    PATTERN_NAME,
    USE_COLUMN,
    Fields,
    Record,
    is_column,
    is_known_field,
    pattern_field,
    split_named,
)
from reanalogy.errors import UserError

MAX_DEPTH = 100
MAX_ALIASED = 100_000  # the values that YAML's aliases may add

_TOO_DEEP = f"too deeply nested; the limit is {MAX_DEPTH} levels"
_IN_SINGLE_QUOTES = "Put each pattern in single quotes, where a backslash stands for itself."
_SPACE = re.compile(r"\s*")
_LONG_DOTTED_KEY = re.compile(
    rf"""(?m)(?:^|[\[{{,])(?:[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.){{{MAX_DEPTH}}}"""
)
_CUT_BY_COMMENT = re.compile(r" #(?:\S|$| (?:[\\\[(]|\.[*+]))")  # `a #\d+`, unlike `a # zip`
_SHARED_FIELDS = ("<<", "defaults", "options", "flags", "settings", "config", "meta", "metadata")


class _AmbiguousScalar(str):
    """A YAML value that a comment may have cut short, or whose lines were joined."""


def json_records(text: str, column: str | None, *, expect_lines: bool) -> list[Record]:
    """Of one JSON value, of several in a row, or of one a line."""
    first_line = text.lstrip().partition("\n")[0]
    try:
        json.loads(first_line)
    except (ValueError, RecursionError):
        try:
            return _records(list(_json_documents(text)), column)
        except (ValueError, RecursionError) as error:
            # JSON Lines whose first line happens to be the bad one are still JSON Lines.
            if not expect_lines or first_line.strip() in ("[", "{"):
                line = f"line {error.lineno}: " if isinstance(error, json.JSONDecodeError) else ""
                raise UserError(f"{line}{_not_json(error)}.") from error
    return list(_json_lines(text, column))


# In JSON and YAML, a mapping is read as a tuple of pairs, so that a repeated key loses nothing.
_JSON = json.JSONDecoder(object_pairs_hook=tuple)


def _json_lines(text: str, column: str | None) -> Iterator[Record]:
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            where = f"line {number}"
            try:
                records = _records([_JSON.decode(line)], column)
            except (ValueError, RecursionError) as error:
                records = [Record("", "", _not_json(error))]
            except UserError as error:
                records = [Record("", "", str(error).removesuffix("."))]
            for record in records:
                yield record._replace(where=f"{where}, {record.where}" if records[1:] else where)


def _json_documents(text: str) -> Iterator[Any]:
    """Each top-level value: one as a rule, but `jq` prints several in a row."""
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = _JSON.raw_decode(text, space.end())
        yield value


def _not_json(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "not readable JSON: too deeply nested, or a number is too long"
    if "escape" in error.msg:
        hint = "; in JSON, every backslash is written twice"
    elif error.doc[: error.pos].rstrip().endswith(",") or error.doc[error.pos :].strip() == ",":
        hint = "; look for a stray comma"
    else:
        found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        hint = f"; found {found!r}" if found else ""
    return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}){hint}"


def toml_records(text: str, column: str | None) -> list[Record]:
    if _LONG_DOTTED_KEY.search(text):  # the parser takes quadratic time and memory over one
        raise UserError(f"{_TOO_DEEP}.")
    try:
        return _records([tomllib.loads(text)], column)
    except RecursionError as error:
        raise UserError(f"{_TOO_DEEP}.") from error
    except ValueError as error:
        raise _syntax_error("TOML", str(error), text) from error


def yaml_records(text: str, column: str | None) -> list[Record]:
    import yaml

    lines = re.split("[\n\x85\u2028\u2029]", text)  # as YAML counts them

    # The base loader builds only strings, lists and mappings, whatever the tags ask for.
    class Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
        def construct_scalar(self, node: yaml.ScalarNode) -> str:
            start, end = node.start_mark, node.end_mark
            if node.style == ">":
                is_changed = end.line > start.line + 2
            else:
                after = "" if node.style else lines[end.line][end.column : end.column + 200]
                is_joined = node.style != "|" and end.line > start.line and " " in node.value
                is_changed = is_joined or bool(_CUT_BY_COMMENT.match(after))
            return _AmbiguousScalar(node.value) if is_changed else node.value

        def construct_mapping(self, node: yaml.Node, deep: bool = False) -> tuple[Any, ...]:
            for key, value in node.value:
                name = isinstance(key.value, str) and PATTERN_NAME.fullmatch(key.value)
                if name and not name["plural"] and _is_bare_class(value):
                    place = f"(at line {value.start_mark.line + 1})"
                    raise _syntax_error("YAML for a pattern", f"[...] is a list {place}", text)
            return tuple(self.construct_pairs(node, deep))

    try:
        sizes: dict[str | None, int] = {}  # by anchor
        opened: list[tuple[str | None, int]] = []
        aliased = 0
        for written, event in enumerate(yaml.parse(text, Loader)):  # the loader has no limits
            if isinstance(event, yaml.AliasEvent):
                aliased += sizes.get(event.anchor, 0)
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, written + aliased))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = written + aliased - before
            if len(opened) > MAX_DEPTH:
                raise UserError(f"{_TOO_DEEP}.")
            if aliased > MAX_ALIASED:
                raise UserError(f"its aliases add over {MAX_ALIASED:,} values. Use fewer.")
        documents = [document for document in yaml.load_all(text, Loader) if document]
    except yaml.MarkedYAMLError as error:
        place = f" (at line {error.problem_mark.line + 1})" if error.problem_mark else ""
        reason = ", ".join(filter(None, [error.context, error.problem]))
        raise _syntax_error("YAML", reason + place, text) from error
    except yaml.YAMLError as error:
        raise UserError(f"not valid YAML: {' '.join(str(error).split())}.") from error
    if any(isinstance(document, str) for document in documents):  # its lines would be joined
        raise UserError("it has no list or keys. If each line is a pattern, rename it to .txt.")
    return _records(documents, column)


def _is_bare_class(node: Any) -> bool:
    """Whether a YAML node is written like `[a-z]`: in brackets, with no quotes inside."""
    items = node.value if node.id == "sequence" and node.flow_style else ()
    return bool(items) and all(item.id == "scalar" and not item.style for item in items)


def _syntax_error(name: str, reason: str, text: str) -> UserError:
    """Shows the line that `reason` names, as the cause may be a character that can't be seen."""
    number = re.search(r"\(at line (\d+)", reason)
    line = "".join(text.split("\n")[int(number[1]) - 1 :][:1])[:80] if number else ""
    advice = _IN_SINGLE_QUOTES if re.search(r"[\\[{*]", line) else "Correct it."
    return UserError(f"not valid {name}: {reason}{f', in {line!r}' if line else ''}. {advice}")


class _Node(NamedTuple):
    """A value in a document, with the fields that it has from the records around it."""

    value: Any
    key: str = ""
    path: str = ""
    depth: int = 0
    fields: Fields = NO_FIELDS
    is_code: bool = False  # in a rule of Semgrep or ast-grep, where "pattern" holds source code

    def children(self) -> list["_Node"]:
        if self.depth > MAX_DEPTH:
            raise UserError(f"{_TOO_DEEP}.")
        child = self._replace(key="", depth=self.depth + 1)
        if isinstance(self.value, list):
            items = enumerate(self.value)
            return [child._replace(value=item, path=f"{self.path}[{n}]") for n, item in items]
        pairs = _pairs(self.value)
        keys = dict(pairs)
        is_semgrep = "id" in keys and "languages" in keys
        is_ast_grep = "language" in keys and bool(_pairs(keys.get("rule")))
        is_code = self.is_code or is_semgrep or is_ast_grep
        child = child._replace(fields={**self.fields, **_fields(pairs)}, is_code=is_code)
        prefix = f"{self.path}." if self.path else ""
        return [child._replace(value=item, key=key, path=prefix + key) for key, item in pairs]

    def record(self, problem: str = "") -> Record:
        where = self.path or "the top"
        if problem:
            return Record("", where, problem)
        ambiguity = ""
        if self.is_code and self.key == "pattern":
            ambiguity = "this is a code pattern, as in Semgrep. Put a regex under 'pattern-regex'"
        elif isinstance(self.value, _AmbiguousScalar):
            ambiguity = "YAML takes ' #' for a comment, and joins lines. Quote it, on one line"
        return Record(str(self.value), where, ambiguity=ambiguity, fields=self.fields)


def _pairs(value: Any) -> list[tuple[str, Any]]:
    pairs = value.items() if isinstance(value, dict) else value if isinstance(value, tuple) else ()
    return [(key[:80] if isinstance(key, str) else "?", item) for key, item in pairs]


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, str]:
    """A record's known fields as text, with those under a key such as "options"."""
    shared = [pair for key, item in pairs if key in _SHARED_FIELDS for pair in _pairs(item)]
    fields = {}
    for key, item in shared + pairs:
        if is_known_field(key) and not isinstance(item, dict | tuple | None):
            fields[key] = " ".join(map(str, item)) if isinstance(item, list) else str(item)
    return fields


def _records(documents: list[Any], column: str | None) -> list[Record]:
    if len(documents) == 1:
        return list(_listed(_Node(documents[0]), column))
    nodes = (_Node(value, path=f"document[{n}]") for n, value in enumerate(documents))
    return [record for node in nodes for record in _listed(node, column)]


def _listed(node: _Node, column: str | None) -> Iterator[Record]:
    """From a value that stands where rules are listed: a pattern, a record, or a list of them."""
    if isinstance(node.value, str):
        yield node.record()
    elif isinstance(node.value, list):
        for item in node.children():
            if isinstance(item.value, list):
                nested = list(_nested(item, column))
                yield from nested or [item.record("a list where a pattern should be")]
            else:
                yield from _listed(item, column)
    elif isinstance(node.value, dict | tuple):
        children = node.children()
        records = list(_nested(node, column, None if column else _second_choice(children)))
        problem = f'no "{column or "pattern"}" among the keys {[c.key for c in children[:8]]}'
        fix = f'. {USE_COLUMN}; to use all their values, put them under a key "patterns"'
        yield from records or [node.record(problem if node.depth else problem + fix)]
    else:
        yield node.record(f"{json.dumps(node.value, default=str)} where a pattern should be")


def _second_choice(children: list[_Node]) -> str | None:
    """In a record with no "pattern", the key that stands in: "rules", or that of its only list."""
    keys = [child.key for child in children]
    if any(map(PATTERN_NAME.fullmatch, keys)):
        return None
    if len(children) == 1 and isinstance(children[0].value, list):
        return keys[0]
    index = pattern_field(keys, None)
    if index is None:
        return None
    is_text = isinstance(children[index].value, str)  # perhaps only the rule's name
    return None if is_text and any(r for c in children for r in _nested(c, None)) else keys[index]


def _nested(node: _Node, column: str | None, also: str | None = None) -> Iterator[Record]:
    """From under every key for patterns within a value, and from under its own key `also`."""
    children = node.children()
    splits = [split_named(child.key) for child in children]
    # Alone, a key "test" more likely holds examples.
    has_splits = "train" in splits and not any(PATTERN_NAME.fullmatch(c.key) for c in children)
    for child, split in zip(children, splits, strict=True):
        name = PATTERN_NAME.fullmatch(child.key)
        holds_patterns = is_column(child.key, column) if column else name or child.key == also
        # In a JSON Schema's properties, "pattern" may be the name of one.
        is_property = node.key == "properties" and not isinstance(child.value, str)
        if child.key == "patternProperties":
            yield child.record('its keys are not read; to use one, put it under a "pattern" key')
        if split and has_splits and isinstance(child.value, list | dict | tuple):
            yield from _listed(child._replace(fields={**child.fields, "split": split}), column)
        elif not holds_patterns or is_property:
            yield from _nested(child, column)
        elif (column or (name and name["plural"])) and (named := _named_patterns(child)):
            yield from named
        else:
            yield from _listed(child, column)


def _named_patterns(node: _Node) -> list[Record]:
    """From a mapping of names to patterns, if that is what the value is."""
    children = node.children()
    if isinstance(node.value, list) or pattern_field([c.key for c in children], None) is not None:
        return []
    are_text = all(isinstance(child.value, str) for child in children)
    # Its keys name patterns, so one called "flags" or "split" is no field.
    return [c._replace(fields=node.fields).record() for c in children] if are_text else []
