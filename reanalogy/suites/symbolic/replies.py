"""Finding the answer in a reply, however chatty. Each puzzle reads its own rules and results."""

import re

from reanalogy.suites.arrows import ARROW
from reanalogy.suites.symbolic.experiments import Problem
from reanalogy.suites.symbolic.puzzle import Parts

_MAX_CHARACTERS = 50_000  # answers come last, and the longest takes under a third of this
_MARKUP = re.compile(r"(?m)^```\w*$|\\[a-z]+\{|[*_`#${}]")
_ANSWER = re.compile(r"(?im)^(?:final )?answer ?(?::|$)")
_YES_OR_NO = r"\s?(yes|no)\b(?! ?(?:or|/) ?(?:yes|no)\b)"  # "yes or no" is neither


def plain(reply: str) -> str:
    """Without markup, blank lines or runs of spaces, which also keeps every search linear."""
    text = re.sub(ARROW, "->", reply[-_MAX_CHARACTERS:])
    text = _MARKUP.sub(" ", re.sub(r"(?m)^\* ", "- ", text))
    lines = (" ".join(line.split()).strip("| ").replace("|", ":") for line in text.splitlines())
    return "\n".join(filter(None, lines))


def read_decision(label: str, text: str) -> str | None:
    """The last labelled yes or no, or else one that opens the answer."""
    words = re.findall(rf"(?i)\b{label}(?: results?| rules)?(?: or not)? ?[:?]{_YES_OR_NO}", text)
    words = words or re.findall(rf"(?i)\A{_YES_OR_NO}", _ANSWER.split(text)[-1])
    return words[-1].lower() if words else None


def read_parts(problem: Problem, text: str) -> Parts:
    """Those after the last "Answer:", or else those anywhere in the reply."""
    read = problem.puzzle.read_results if problem.asks_for_results else problem.puzzle.read_rules
    return read(_ANSWER.split(text)[-1]) or read(text)
