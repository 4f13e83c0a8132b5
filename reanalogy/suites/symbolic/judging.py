"""Reading the answer in a reply, and scoring it with the paper's three accuracies."""

import re

from reanalogy.suites.answers import Claim, Weight, decisions, final_answer
from reanalogy.suites.markup import plain
from reanalogy.suites.suite import Verdict
from reanalogy.suites.symbolic.mapping import Mapping
from reanalogy.suites.symbolic.problem import Parts, Problem

_LABELS = r"(?:final )?answer|correct|new rules"
_OPENING = re.compile(rf"(?:(?:{_LABELS}) ?(?::|$) ?|(?:yes|no)(?:[.,]|$) ?)+", re.IGNORECASE)
_HEADING = re.compile(r"[^:\d]{3,80}: ?")
_QUOTES_THE_PROMPT = re.compile(r"\b(?:unsorted|ranking|input|original|to check)\b", re.IGNORECASE)
_MAX_LINE = 10_000


def judge(problem: Problem, reply: str) -> Verdict:
    check, text = problem.check, plain(reply)
    if not check:
        parts = _read_parts(problem, text)
        return Verdict(parts or None, _accuracies(problem, parts))

    decision = _read_decision(check.label, reply)
    parts = _read_parts(problem, text) if decision == check.flawed else {}
    answer = {"decision": decision, "parts": parts} if decision else None
    if not problem.needed:
        return Verdict(answer, {"validation_accuracy": float(decision == check.clean)})
    rest = "".join(_OPENING.sub("", line) for line in text.split("\n"))
    if decision == check.flawed and not parts and any(map(str.isalnum, rest)):
        answer = None  # it may hold corrections, in a form that we can't read
    scores = {"validation_accuracy": float(decision == check.flawed)}
    return Verdict(answer, scores | _accuracies(problem, parts))


def _accuracies(problem: Problem, parts: Parts) -> dict[str, float]:
    """Score the corrections. A needless edit counts against them like a missed one."""
    shown, truth, needed = problem.shown, problem.truth, problem.needed
    if not problem.asks_for_results:
        # Rules that the reply omits are kept. Rules that the prompt doesn't reveal are ignored.
        unknowable = problem.puzzle.rules.keys() - truth.keys() - shown.keys()
        parts = shown | {key: value for key, value in parts.items() if key not in unknowable}
    edited = {key for key in shown.keys() | parts.keys() if parts.get(key) != shown.get(key)}
    right = sum(parts.get(key) == value for key, value in needed.items())
    total = len(edited | needed.keys())
    return {"partial_accuracy": right / total, "full_accuracy": float(right == total)}


def _read_decision(label: str, reply: str) -> str | None:
    text = plain(reply, boxes=True)
    opening = r"(?:^|\n|[:.] |(?:is|are) (?:the|there) \w* ?)\W*"  # not "Rule 3 correct: yes"
    own = rf"{opening}{label}(?: results?| rules)?(?: or not)? ?[:?]"
    return {True: "yes", False: "no", None: None}[final_answer(text, decisions(text, own))]


def _read_parts(problem: Problem, text: str) -> Parts:
    """Return the parts of the final answer, or none if it is unclear."""
    claims = [c._replace(value=c.value and problem.read(c.value)) for c in _blocks(problem, text)]
    return final_answer(text, [claim for claim in claims if claim.value != {}]) or {}


def _blocks(problem: Problem, text: str) -> list[Claim]:
    """Return the runs of lines that hold parts and no prose.

    A line of prose that adjoins an answer and holds parts too gives an unclear claim, of None.
    """
    puzzle, results = problem.puzzle, problem.asks_for_results
    label = puzzle.results_label if results else "(?!)"
    own_label = re.compile(rf"(?:- )?(?:(?:the|final|correct(?:ed)?) )*{label}(?: is)? ?: ?", re.I)
    is_free_text = results and isinstance(puzzle, Mapping)  # so any prose would read as parts
    blocks: list[Claim] = []
    above = heading = ""  # the open block's text, and the heading of the next block
    announced, last_end = False, 0  # `announced`: the next block follows a label such as "Answer:"
    for line in re.finditer(".+", text):
        rest, adjoins = line[0][:_MAX_LINE], line.start() - last_end == 1
        last_end = line.end()
        if rest.startswith("```") or not any(map(str.isalnum, rest)):
            continue
        if opening := _OPENING.match(rest):
            rest, above, heading, announced = rest[opening.end() :], "", "", True
        head = _HEADING.match(rest)
        if head and (own_label.fullmatch(head[0]) or not puzzle.answer_in(rest, results)):
            rest, above, heading = rest[head.end() :], "", head[0]
        labelled = bool(own_label.fullmatch(heading))
        if not rest:
            continue
        start = line.start() + len(line[0][:_MAX_LINE]) - len(rest)
        weight = Weight.CONCLUSION if announced or labelled else Weight.MENTION
        if _QUOTES_THE_PROMPT.search(heading) and not labelled:  # skip to the quote's end
            heading = heading if puzzle.answer_in(rest, results) and not head else ""
        elif above and puzzle.continues(above, rest, results):
            above = f"{above}\n{puzzle.answer_in(rest, results, labelled=True)}"
            blocks[-1] = blocks[-1]._replace(end=line.end(), value=above)
        elif entry := puzzle.answer_in(rest, results, labelled):
            blocks.append(Claim(start, line.end(), entry, weight))
            above, heading, announced = entry, "", False
        else:  # prose, which ends the block
            in_answer = announced or (above and adjoins)
            if in_answer and not is_free_text and problem.read(rest.lower()) != {}:
                blocks.append(Claim(start, line.end(), None, weight))
                announced = False
            above = heading = ""
    return blocks
