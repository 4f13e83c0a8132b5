"""Patterns out of JSON, JSON Lines, YAML and TOML, each with its path.

One bad record is marked and the rest are read. If the whole text could be read in two ways,
that is an error: nothing is guessed.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reanalogy.corpus.building import Entry
from reanalogy.errors import UserError

MAX_DEPTH = 100
MAX_ALIASED = 100_000  # the values that YAML's aliases may add

PATTERN_NAME = re.compile(
    r"(?i)\s*(?:pattern|regexp?|regex[ _-]?pattern|regular[ _-]?expression)(?P<plural>e?s)?\s*"
)
# Beside a "pattern", a "rule" is more likely its name, so that is only a second choice.
RULE_NAME = re.compile(r"(?i)\s*(?:rule|expression)s?\s*")
FLAGS_NAME = re.compile(r"(?i)\s*(?:(?:regexp?|pattern)[ _-]?)?(?:flags?|modifiers)\s*")

_TOO_DEEP = f"too deeply nested; the limit is {MAX_DEPTH} levels"
_IN_SINGLE_QUOTES = "Put each pattern in single quotes, where a backslash stands for itself."
_SPACE = re.compile(r"\s*")
_LONG_DOTTED_KEY = re.compile(
    rf"""(?m)(?:^|[\[{{,])(?:[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.){{{MAX_DEPTH}}}"""
)

_Member = tuple[str, Any, str]  # of a mapping or a list: its key if any, its value, and its path


def pattern_field(names: Sequence[str]) -> int | None:
    """Which of a record's keys, or a table's columns, holds the pattern."""
    for choice in (PATTERN_NAME, RULE_NAME):
        found = [index for index, name in enumerate(names) if choice.fullmatch(name)]
        if len(found) > 1:
            both = " and ".join(repr(names[index]) for index in found[:2])
            raise UserError(f"both {both} could hold the patterns. Rename one of them.")
        if found:
            return found[0]
    return None


def unapplied_flags(fields: Iterable[tuple[str, Any]]) -> str:
    """A doubt, if one of a record's other fields seems to hold regex flags."""
    for name, value in fields:
        if FLAGS_NAME.fullmatch(name) and isinstance(value, str | list) and value:
            return (
                f"{name!r} beside it is not applied. Start the pattern with its flags, as in (?i)"
            )
    return ""


def json_entries(text: str, *, expect_lines: bool) -> list[Entry]:
    """Of one JSON value, of several in a row, or of one a line."""
    first_line = text.lstrip().partition("\n")[0]
    try:
        json.loads(first_line)
    except (ValueError, RecursionError):
        try:
            return _entries(list(_json_documents(text)))
        except (ValueError, RecursionError) as error:
            # JSON Lines whose first line happens to be the bad one are still JSON Lines.
            if not expect_lines or first_line.strip() in ("[", "{"):
                line = f"line {error.lineno}: " if isinstance(error, json.JSONDecodeError) else ""
                raise UserError(f"{line}{_not_json(error)}.") from error
    return list(_json_lines(text))


# In JSON and YAML, a mapping is read as a tuple of pairs, so that a repeated key loses nothing.
_JSON = json.JSONDecoder(object_pairs_hook=tuple)


def _json_lines(text: str) -> Iterator[Entry]:
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            where = f"line {number}"
            try:
                entries = _entries([_JSON.decode(line)])
            except (ValueError, RecursionError) as error:
                entries = [Entry("", "", _not_json(error))]
            except UserError as error:
                entries = [Entry("", "", str(error).removesuffix("."))]
            for entry in entries:
                yield entry._replace(where=f"{where}, {entry.where}" if entries[1:] else where)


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


def toml_entries(text: str) -> list[Entry]:
    if _LONG_DOTTED_KEY.search(text):  # the parser takes quadratic time and memory over one
        raise UserError(f"{_TOO_DEEP}.")
    try:
        return _entries([tomllib.loads(text)])
    except RecursionError as error:
        raise UserError(f"{_TOO_DEEP}.") from error
    except ValueError as error:
        raise _syntax_error("TOML", str(error), text) from error


def yaml_entries(text: str) -> list[Entry]:
    import yaml

    # The base loader builds only strings, lists and mappings, whatever the tags ask for.
    class Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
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
    return _entries(documents)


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


def _entries(documents: list[Any]) -> list[Entry]:
    if len(documents) == 1:
        return list(_listed(documents[0], "", 0))
    numbered = enumerate(documents)
    return [entry for n, value in numbered for entry in _listed(value, f"document[{n}]", 0)]


def _listed(value: Any, path: str, depth: int) -> Iterator[Entry]:
    """From a value that stands where rules are listed: a pattern, a record, or a list of them."""
    where = path or "the top"
    if isinstance(value, str):
        yield Entry(value, where)
    elif isinstance(value, list):
        for _, item, at in _members(value, path, depth):
            if isinstance(item, list):
                nested = list(_nested(item, at, depth + 1))
                yield from nested or [Entry("", at, "a list where a pattern should be")]
            else:
                yield from _listed(item, at, depth + 1)
    elif isinstance(value, dict | tuple):
        members = _members(value, path, depth)
        chosen = _second_choice(members, depth)
        entries = list(_nested(value, path, depth, chosen))
        problem = f'no "pattern" among the keys {[name for name, _, _ in members[:8]]}'
        fix = '; to use their values, put them under a key "patterns"' * (depth == 0)
        yield from entries or [Entry("", where, problem + fix)]
    else:
        yield Entry("", where, f"{json.dumps(value, default=str)} where a pattern should be")


def _second_choice(members: list[_Member], depth: int) -> str | None:
    """In a record with no "pattern", the key that stands in: "rules", or that of its only list."""
    names = [name for name, _, _ in members]
    if any(map(PATTERN_NAME.fullmatch, names)):
        return None
    if len(members) == 1 and isinstance(members[0][1], list):
        return names[0]
    index = pattern_field(names)
    if index is not None and isinstance(members[index][1], str):  # perhaps only the rule's name
        deeper = (entry for _, item, at in members for entry in _nested(item, at, depth + 1))
        index = None if any(deeper) else index
    return None if index is None else names[index]


def _nested(value: Any, path: str, depth: int, also: str | None = None) -> Iterator[Entry]:
    """From under every "pattern" key within a value, and from under its own key `also`."""
    members = _members(value, path, depth)
    doubt = unapplied_flags((name, item) for name, item, _ in members)
    for name, item, at in members:
        key = PATTERN_NAME.fullmatch(name)
        if name == "patternProperties":
            yield Entry("", at, 'its keys are not read; to use one, put it under a "pattern" key')
        # In a JSON Schema's properties, "pattern" may be the name of one.
        if not (key or name == also) or (path.endswith("properties") and not isinstance(item, str)):
            yield from _nested(item, at, depth + 1)
        elif key and key["plural"] and (named := _named_patterns(item, at, depth + 1)):
            yield from named
        else:
            for entry in _listed(item, at, depth + 1):
                yield entry._replace(doubt=entry.doubt or doubt)


def _named_patterns(value: Any, path: str, depth: int) -> list[Entry]:
    """From a mapping of names to patterns, if that is what the value is."""
    members = _members(value, path, depth)
    if isinstance(value, list) or pattern_field([name for name, _, _ in members]) is not None:
        return []
    entries = [Entry(item, at) for _, item, at in members if isinstance(item, str)]
    return entries if len(entries) == len(members) else []


def _members(value: Any, path: str, depth: int) -> list[_Member]:
    if depth > MAX_DEPTH:
        raise UserError(f"{_TOO_DEEP}.")
    if isinstance(value, list):
        return [("", item, f"{path}[{index}]") for index, item in enumerate(value)]
    pairs = value.items() if isinstance(value, dict) else value if isinstance(value, tuple) else ()
    named = ((key[:80] if isinstance(key, str) else "?", item) for key, item in pairs)
    return [(name, item, f"{path}.{name}" if path else name) for name, item in named]
