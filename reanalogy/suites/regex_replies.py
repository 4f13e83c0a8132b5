"""Reading a fact or a regex from a reply to the `reanalogy` suite.

Quotes, spaces and backticks may be part of either. The facts of the prompt tell whether they are.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from reanalogy.rules import Dialect, RuleError
from reanalogy.scoring.metrics import read_rule
from reanalogy.suites.answers import Claim, Weight, final_answer

_LONGEST_ANSWER = 4096  # characters; only a reply's end is searched
_MOST_CLAIMS = 10

_TAGGED = re.compile(r"<(answer|brics)>(?! and </\1>)((?:(?!<\1>).)*?)</\1>", re.DOTALL)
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
    """A JSON string. Any other text loses a wrapper only if no fact starts as the wrapper does."""
    return final_answer(*_read(reply, lambda text, tag: _fact(text, shown)))


def read_pattern(reply: str, shown: Sequence[str]) -> tuple[str | None, Dialect]:
    """Of the text with and without its wrappers, the reading that matches most of the facts."""

    def reading(text: str, tag: str) -> tuple[str, Dialect]:
        dialect: Dialect = "brics" if tag == "brics" else "python"
        readings = list(_unwrapped(text))
        counts = [_count_matches(each, dialect, shown) for each in readings]
        return readings[counts.index(max(counts)) if any(counts) else -1], dialect

    return final_answer(*_read(reply, reading)) or (None, "python")


def _read(reply: str, value: Callable[[str, str], object]) -> tuple[str, list[Claim]]:
    """The tagged texts; failing that, the code; failing that, a reply of one word or string."""
    text = reply[-_LONGEST_ANSWER:]
    if tagged := list(_TAGGED.finditer(text)):
        # Tags on lines of their own keep what is between them exact.
        inner = [
            (m, re.sub(r"(?s)\A\r?\n(.*?)\r?\n\Z", r"\1", m[2])) for m in tagged[-_MOST_CLAIMS:]
        ]
        return text, [Claim(*m.span(), value(each, m[1])) for m, each in inner]
    for pattern, weight in _UNTAGGED:
        if found := list(pattern.finditer(text))[-_MOST_CLAIMS:]:
            return text, [Claim(*m.span(), value(m[1], ""), weight) for m in found]
    return text, []


def _fact(text: str, shown: Sequence[str]) -> str | None:
    readings = list(_unwrapped(text))
    for reading, inner in zip(readings, [*readings[1:], None], strict=True):
        with suppress(ValueError, RecursionError):
            value = json.loads(reading, strict=False)
            match list(value.values()) if isinstance(value, dict) else value:
                case str(fact) | [str(fact)]:
                    return fact
        alike = [fact[0] == reading[:1] for fact in shown]
        if inner is None:
            # A quote that doesn't close it, or a line break, has a remark or a rival after it.
            strays = (reading[:1] in '"“`' and not any(alike)) or "\n" in reading
            return None if strays and not any("\n" in fact for fact in shown) else reading
        if any(alike):
            return reading if all(alike) else None
    return None


def _unwrapped(text: str) -> Iterator[str]:
    """The text, and what is left as each of up to four wrappers comes off."""
    yield text
    for _ in range(4):
        if not (wrapped := next(filter(None, (each.fullmatch(text) for each in _WRAPPERS)), None)):
            break
        yield (text := wrapped[wrapped.lastindex or 0])


def _count_matches(pattern: str, dialect: Dialect, facts: Sequence[str]) -> int:
    with suppress(RuleError):
        return sum(map(rule.matches, facts)) if (rule := read_rule(pattern, dialect)) else 0
    return 0
