"""Finding the answer in a reply, however chatty. Each puzzle reads its own rules and results."""

import re
from contextlib import suppress

from reanalogy.suites.answers import Claim, Weight, final_answer
from reanalogy.suites.decisions import decisions
from reanalogy.suites.markup import plain
from reanalogy.suites.symbolic.experiments import Problem
from reanalogy.suites.symbolic.puzzle import Parts, Unclear

_LABELS = r"(?:final )?answer|correct|new rules"
_OPENING = re.compile(rf"(?:(?:{_LABELS}) ?(?::|$) ?|(?:yes|no)(?:[.,]|$) ?)+", re.IGNORECASE)
_HEADING = re.compile(r"[^:\d]{3,80}: ?")
_QUOTES_THE_PROMPT = re.compile(r"\b(?:unsorted|ranking|input|original|to check)\b", re.IGNORECASE)
_MAX_LINE = 10_000


def read_decision(label: str, reply: str) -> str | None:
    text = plain(reply, boxes=True)
    opening = r"(?:^|\n|[:.] |(?:is|are) (?:the|there) \w* ?)\W*"  # not "Rule 3 correct: yes"
    own = rf"{opening}{label}(?: results?| rules)?(?: or not)? ?[:?]"
    return {True: "yes", False: "no", None: None}[final_answer(text, decisions(text, own))]


def read_parts(problem: Problem, reply: str) -> Parts:
    """Those of the final answer; none if it can't be read for sure."""
    text = plain(reply)
    claims = [block._replace(value=_read(problem, block.value)) for block in _blocks(problem, text)]
    return final_answer(text, [claim for claim in claims if claim.value != {}]) or {}


def says_more_than_its_decision(reply: str) -> bool:
    return any(
        char.isalnum() for line in plain(reply).split("\n") for char in _OPENING.sub("", line)
    )


def _read(problem: Problem, block: str | None) -> Parts | None:
    read = problem.puzzle.read_results if problem.asks_for_results else problem.puzzle.read_rules
    with suppress(Unclear):
        return None if block is None else read(block)
    return None


def _blocks(problem: Problem, text: str) -> list[Claim]:
    """The runs of lines that hold parts and no prose. So an answer ends where prose begins.

    A line of prose that adjoins an answer and holds parts too makes it unclear, which is None.
    """
    puzzle, results = problem.puzzle, problem.asks_for_results
    own_label = re.compile(puzzle.results_label if results else "(?!)", re.IGNORECASE)
    blocks: list[Claim] = []
    above = heading = ""  # the open block, and the heading that waits for one
    announced, last_end = False, 0
    for line in re.finditer(".+", text):
        rest, adjoins = line[0][:_MAX_LINE], line.start() - last_end == 1
        last_end = line.end()
        if rest.startswith("```") or not any(map(str.isalnum, rest)):
            continue
        if opening := _OPENING.match(rest):
            rest, above, heading, announced = rest[opening.end() :], "", "", True
        head = _HEADING.match(rest)
        if head and (own_label.fullmatch(head[0]) or not puzzle.entry(rest, results)):
            rest, above, heading = rest[head.end() :], "", head[0]
        labelled = bool(own_label.fullmatch(heading))
        if not rest:
            continue
        start = line.start() + len(line[0][:_MAX_LINE]) - len(rest)
        weight = Weight.CONCLUSION if announced or labelled else Weight.MENTION
        if _QUOTES_THE_PROMPT.search(heading) and not labelled:
            heading = heading if puzzle.entry(rest, results) and not head else ""
        elif above and puzzle.continues(above, rest, results):
            above = f"{above}\n{puzzle.entry(rest, results, labelled=True)}"
            blocks[-1] = blocks[-1]._replace(end=line.end(), value=above)
        elif entry := puzzle.entry(rest, results, labelled):
            blocks.append(Claim(start, line.end(), entry, weight))
            above, heading, announced = entry, "", False
        else:
            if (announced or (above and adjoins)) and puzzle.mentions_parts(rest, results):
                blocks.append(Claim(start, line.end(), None, weight))
                announced = False
            above = heading = ""
    return blocks
