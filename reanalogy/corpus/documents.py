"""Read the records of a JSON, JSON Lines, YAML or TOML rules file.

A document that nests too deeply raises RecursionError.
"""

import json
import re
import tomllib
from itertools import accumulate, count
from typing import Any

from reanalogy.corpus.fields import (
    PATTERN_NAME,
    USE_COLUMN,
    Record,
    is_known_field,
    pattern_fields,
    split_named,
)
from reanalogy.errors import UserError

MAX_DEPTH = 100
MAX_ALIASED = 100_000  # the values that YAML's aliases may add

# In JSON and YAML, a mapping is read as a tuple of pairs, so that a repeated key loses nothing.
_JSON = json.JSONDecoder(object_pairs_hook=tuple)
_VISIBLE = re.compile(r"\S")
_USE_QUOTES = "Put each pattern in single quotes, on one line"
_LONG_DOTTED_KEY = re.compile(
    rf"""(?m)(?:^|[\[{{,])(?:[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.){{{MAX_DEPTH}}}"""
)
_CUT_BY_COMMENT = re.compile(r" #(?:\S|$| (?:[\\\[(]|\.[*+]))")  # `a #\d+`, unlike `a # zip`
_SHARED_FIELDS = ("<<", "defaults", "options", "flags", "settings", "config", "meta", "metadata")

Pairs = list[tuple[str, Any]]


class _ChangedByYaml(str):
    """A value that a comment may have cut short, or whose lines were joined."""


def json_records(text: str, column: str | None) -> list[Record]:
    """Return the records in one JSON value, or in several in a row, as `jq` prints them."""
    documents, end = [], 0
    try:
        while start := _VISIBLE.search(text, end):
            document, end = _JSON.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}: " if "\n" in text else ""
        fix = "Write each backslash twice" if "escape" in error.msg else "Check commas and quotes"
        cause = f"{error.msg.removesuffix(' at')} at {text[error.pos : error.pos + 20]!r}"
        raise UserError(f"{line}not valid JSON ({cause}). {fix}.") from error
    except ValueError as error:
        raise UserError("not readable JSON: a number is too long.") from error
    return _records(documents, column)


def json_lines_records(text: str, column: str | None) -> list[Record]:
    """Return the records on each line. A bad line gives a record with a `problem`."""
    if re.match(r"\s*[\[{]\n", text):  # indented JSON under the wrong suffix
        return json_records(text, column)
    records = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            found = json_records(line, column)
        except UserError as error:
            found = [Record("", "", str(error).removesuffix("."))]
        for record in found:
            path = f", {record.where}" if len(found) > 1 else ""
            records.append(record._replace(where=f"line {number}{path}"))
    return records


def toml_records(text: str, column: str | None) -> list[Record]:
    if _LONG_DOTTED_KEY.search(text):  # the parser takes quadratic time and memory over one
        raise RecursionError
    try:
        return _records([tomllib.loads(text)], column)
    except ValueError as error:
        raise UserError(f"not valid TOML: {error}. {_USE_QUOTES}.") from error


def yaml_records(text: str, column: str | None) -> list[Record]:
    import yaml

    lines = re.split("[\n\x85\u2028\u2029]", text)  # as YAML counts them
    built = count()

    def convert(node: yaml.Node) -> Any:
        """Build only strings, lists and mappings, whatever the tags ask for."""
        if next(built) > len(text) + MAX_ALIASED:
            raise UserError(f"its aliases add over {MAX_ALIASED:,} values. Use fewer.")
        if isinstance(node, yaml.ScalarNode):
            return _yaml_text(node, lines)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item) for item in node.value]
        for key, value in node.value:
            name = key.id == "scalar" and PATTERN_NAME.fullmatch(key.value)
            if name and not name["plural"] and _is_bare_class(value):
                line = value.start_mark.line + 1
                raise UserError(f"line {line}: in YAML, [...] is a list. {_USE_QUOTES}.")
        return tuple((convert(key), convert(value)) for key, value in node.value)

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        opens, closes = yaml.CollectionStartEvent, yaml.CollectionEndEvent
        steps = (isinstance(e, opens) - isinstance(e, closes) for e in yaml.parse(text, loader))
        if any(depth > MAX_DEPTH for depth in accumulate(steps)):  # it would crash the loader
            raise RecursionError
        documents = list(filter(None, map(convert, yaml.compose_all(text, loader))))
    except yaml.YAMLError as error:
        reason = " ".join(str(error).replace('"<unicode string>", ', "").split())
        raise UserError(f"not valid YAML: {reason}. Indent with spaces. {_USE_QUOTES}.") from error
    if any(isinstance(document, str) for document in documents):  # its lines would be joined
        raise UserError("it has no list or keys. If each line is a pattern, rename it to .txt.")
    return _records(documents, column)


def _yaml_text(node: Any, lines: list[str]) -> str:
    start, end = node.start_mark, node.end_mark
    is_cut = not node.style and _CUT_BY_COMMENT.match(lines[end.line], end.column)
    # A folded block starts on the line above its text, and ends on the line below.
    spans_lines = end.line - start.line > (2 if node.style == ">" else 0)
    is_joined = spans_lines and node.style != "|" and " " in node.value
    return _ChangedByYaml(node.value) if is_cut or is_joined else node.value


def _is_bare_class(node: Any) -> bool:
    """Return whether a YAML node is written like `[a-z]`: in brackets, with no quotes inside."""
    items = node.value if node.id == "sequence" and node.flow_style else ()
    return bool(items) and all(item.id == "scalar" and not item.style for item in items)


def _records(documents: list[Any], column: str | None) -> list[Record]:
    records = []
    for n, document in enumerate(documents):
        place = Record("", f"document[{n}]" if len(documents) > 1 else "")
        records += _walk(document, place, column, is_listed=True)
    return records


def _walk(value: Any, place: Record, column: str | None, is_listed: bool) -> list[Record]:
    """Return the records within a value. `place` has its path, and the fields that it inherits.

    If `is_listed`, the value stands where rules are listed, so it must hold a pattern.
    """
    if isinstance(value, dict | tuple):
        return _walk_mapping(_pairs(value), place, column, is_listed)
    if isinstance(value, list):
        records = []
        for n, item in enumerate(value):
            inner = place._replace(where=f"{place.where}[{n}]")
            if is_listed and isinstance(item, list):  # such as a name and a pattern
                records.append(inner._replace(problem="a list where a pattern should be"))
            else:
                records += _walk(item, inner, column, is_listed)
        return records
    if not is_listed:
        return []
    if isinstance(value, str):
        return [place._replace(pattern=str(value), ambiguity=_ambiguity(value, place))]
    return [place._replace(problem=f"{json.dumps(value, default=str)} where a pattern should be")]


def _walk_mapping(pairs: Pairs, place: Record, column: str | None, is_listed: bool) -> list[Record]:
    keys = [key for key, _ in pairs]
    wanted = {keys[n] for n in pattern_fields(keys, column)} if column or is_listed else set()
    # Alone, a key "test" more likely holds examples.
    has_splits = not wanted and "train" in map(split_named, keys)
    fields = {**place.fields, **_fields(pairs)}
    records: list[Record] = []
    under_rule: list[Record] = []  # beside a pattern, a "rule" is only its name
    for key, item in pairs:
        inner = Record("", f"{place.where}.{key}".lstrip("."), fields=fields)
        name = None if column else PATTERN_NAME.fullmatch(key)
        is_text = isinstance(item, str)
        is_schema_property = place.where.endswith("properties") and not is_text
        if key == "patternProperties":
            records.append(inner._replace(problem='its keys are not read. Use a "pattern" key'))
        if has_splits and split_named(key) and isinstance(item, list | dict | tuple):
            records += _walk(item, inner._replace(fields={**fields, "split": key}), column, True)
        elif is_schema_property or not (name or key in wanted):
            records += _walk(item, inner, column, is_listed=False)
        elif (column or (name and name["plural"])) and _maps_names_to_patterns(item):
            for label, text in _pairs(item):
                records += _walk(text, inner._replace(where=f"{inner.where}.{label}"), column, True)
        elif is_text and not (name or column):
            under_rule += _walk(item, inner, column, is_listed=True)
        else:
            records += _walk(item, inner, column, is_listed=True)
    if is_listed and not records and not under_rule:
        problem = f'no "{column or "pattern"}" among the keys {keys[:8]}. {USE_COLUMN}'
        return [place._replace(problem=f'{problem}, or put them under a key "patterns"')]
    return records or under_rule


def _pairs(value: Any) -> Pairs:
    pairs = value.items() if isinstance(value, dict) else value if isinstance(value, tuple) else ()
    return [(key[:80] if isinstance(key, str) else "?", item) for key, item in pairs]


def _fields(pairs: Pairs) -> dict[str, str]:
    """Return a record's known fields as text, including any under a key such as "options"."""
    shared = [pair for key, item in pairs if key in _SHARED_FIELDS for pair in _pairs(item)]
    return {
        key: " ".join(map(str, item)) if isinstance(item, list) else str(item)
        for key, item in shared + pairs
        if is_known_field(key) and not isinstance(item, dict | tuple | None)
    }


def _maps_names_to_patterns(value: Any) -> bool:
    pairs = _pairs(value)
    is_record = pattern_fields([key for key, _ in pairs], None)
    return bool(pairs) and not is_record and all(isinstance(item, str) for _, item in pairs)


def _ambiguity(value: str, place: Record) -> str:
    is_semgrep = {"id", "languages"} <= place.fields.keys()
    is_ast_grep = "language" in place.fields and "rule." in place.where
    if (is_semgrep or is_ast_grep) and place.where.endswith("pattern"):
        return "this is a code pattern, as in Semgrep. Put a regex under 'pattern-regex'"
    if isinstance(value, _ChangedByYaml):
        return f"YAML takes ' #' for a comment, and joins lines. {_USE_QUOTES}"
    return ""
