"""Reading a fact or a regex from a reply to the `reanalogy` suite.

Quotes, spaces and backticks may be part of either. The prompt's facts decide whether they are.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from reanalogy.rules import Dialect, RuleError
from reanalogy.scoring.metrics import read_rule
from reanalogy.suites.answers import Claim, Weight, final_answer

_MAX_CHARACTERS = 4096  # of a reply's end, where its answer is
_MAX_CLAIMS = 10

_TAGGED = re.compile(r"<(answer|brics)>(?! and </\1>)((?:(?!<\1>).)*?)</\1>", re.DOTALL)
_TAG_NEWLINES = re.compile(r"\A\r?\n(.*?)\r?\n\Z", re.DOTALL)  # of tags on their own lines
_FENCED = re.compile(r"```\w*\n(.+?)\n```", re.DOTALL)
_INLINE = re.compile(r"`([^`\n]+)`")
_ALONE = re.compile(r"\A\s*(?:\W{0,2}Answer\W{0,2}:\** )?(\".*\"|\S+)\s*\Z")
_UNTAGGED = [(_FENCED, Weight.CONCLUSION), (_INLINE, Weight.MENTION), (_ALONE, Weight.CONCLUSION)]
_WRAPPERS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(?=\s|.*\s\Z)\s*+(.*\S)\s*",
        _FENCED.pattern,
        r"`(.+)`|\*\*(.+)\*\*",
        r"r?\"((?:\\.|[^\"\\])*)\"|r?'([^']*)'|“([^”]*)”|‘([^’]*)’|/(.+)/",
    )
]


def read_fact(reply: str, shown: Sequence[str]) -> str | None:
    """Return the reply's string. Unless it is JSON, it keeps quotes that all `shown` have."""
    return _read(reply, lambda text, tag: _fact(text, shown))


def read_pattern(reply: str, shown: Sequence[str]) -> tuple[str | None, Dialect]:
    """Return the reply's regex, with or without quotes, whichever matches more `shown` facts."""

    def reading(text: str, tag: str) -> tuple[str, Dialect]:
        dialect: Dialect = "brics" if tag == "brics" else "python"
        readings = list(_unwrapped(text))
        if len(readings) == 1:
            return text, dialect
        counts = [_count_matches(each, dialect, shown) for each in readings]
        return readings[counts.index(max(counts)) if any(counts) else -1], dialect

    return _read(reply, reading) or (None, "python")


def _read(reply: str, parse: Callable[[str, str], Any]) -> Any:
    """Return `parse(text, tag)` of the answer: in tags, or else in code, or else a lone word."""
    text = reply[-_MAX_CHARACTERS:]
    if tagged := list(_TAGGED.finditer(text))[-_MAX_CLAIMS:]:
        claims = [Claim(*m.span(), parse(_TAG_NEWLINES.sub(r"\1", m[2]), m[1])) for m in tagged]
        return final_answer(text, claims)
    for pattern, weight in _UNTAGGED:
        if found := list(pattern.finditer(text))[-_MAX_CLAIMS:]:
            return final_answer(text, [Claim(*m.span(), parse(m[1], ""), weight) for m in found])
    return None


def _fact(text: str, shown: Sequence[str]) -> str | None:
    """Unwrap `text` until it is JSON, or starts like the `shown` facts, or has no wrapper left."""
    readings = list(_unwrapped(text))
    for reading in readings:
        with suppress(ValueError, RecursionError):
            value = json.loads(reading, strict=False)
            match list(value.values()) if isinstance(value, dict) else value:
                case str(fact) | [str(fact)]:
                    return fact
        alike = [fact[0] == reading[:1] for fact in shown]
        if any(alike) and reading != readings[-1]:
            return reading if all(alike) else None
    # After an unmatched quote or a line break comes a remark, or a second answer.
    unclear = (reading[:1] in '"“`' and not any(alike)) or "\n" in reading
    return None if unclear and not any("\n" in fact for fact in shown) else reading


def _unwrapped(text: str) -> Iterator[str]:
    """Yield the text, and what is left after removing each of up to four wrappers."""
    yield text
    for _ in range(4):
        if not (wrapped := next(filter(None, (each.fullmatch(text) for each in _WRAPPERS)), None)):
            break
        text = wrapped[wrapped.lastindex or 0]
        yield text


def _count_matches(pattern: str, dialect: Dialect, facts: Sequence[str]) -> int:
    with suppress(RuleError):
        return sum(map(rule.matches, facts)) if (rule := read_rule(pattern, dialect)) else 0
    return 0
