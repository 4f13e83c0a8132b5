"""One item: its problem and shots, their prompt, the oracle's reply and the baselines' replies.

The prompts are reconstructed in our own words.
"""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import NamedTuple

from reanalogy.suites.suite import Item
from reanalogy.suites.symbolic.grouping import POLYGONS, Grouping
from reanalogy.suites.symbolic.judging import judge
from reanalogy.suites.symbolic.mapping import SHIFT, Mapping, permutation
from reanalogy.suites.symbolic.ordering import Ordering
from reanalogy.suites.symbolic.problem import ERRORS, Experiment, Parts, Problem, Puzzle, pose
from reanalogy.utils.seeds import stable_seed

_REQUESTS: dict[Experiment, str] = {
    "application": "Apply the rules, and give the whole result.",
    "induction": "The rules are hidden. Give every rule that the results reveal.",
    "results_validation": (
        "The rules are right, but the result may have errors. Is the result correct? "
        "If not, give the whole result with its errors put right."
    ),
    "rules_validation": (
        "The results are right, but some rules may be wrong. Are the rules correct? "
        "If not, give the right version of each rule that the results contradict."
    ),
    "incorporation": (
        "The rules and the results are right, but the list of rules may be incomplete. "
        "Do the results reveal new rules? If so, give them."
    ),
}


class Setting(NamedTuple):
    task: str
    experiment: Experiment
    chain_of_thought: bool
    shots: int
    errors: int
    polygons: int
    shift: bool

    @property
    def name(self) -> str:
        studied = {
            f"{self.errors} errors": self.errors != ERRORS,
            f"{self.polygons} polygons": self.polygons != POLYGONS,
            "chain of thought": self.chain_of_thought,
            "shift": self.shift,
        }
        return ", ".join([f"{self.shots}-shot", *(name for name in studied if studied[name])])


def draw_item(
    setting: Setting, sentences: Sequence[str], seed: int, paper_seed: int, index: int
) -> Item:
    """Draw item `index` of one of the paper's seeds. It doesn't depend on any other item."""

    def problem(slot: int, errors: int, polygons: int) -> Problem:
        # Slot 0 is the question, and the rest are shots. The puzzle is the same in every setting.
        rng = Random(stable_seed(seed, paper_seed, setting.task, index, slot))
        puzzle: Puzzle
        if setting.task == "grouping":
            puzzle = Grouping(rng, polygons)
        elif setting.task == "ordering":
            puzzle = Ordering(rng)
        else:
            rules = SHIFT if setting.shift else permutation(rng)
            puzzle = Mapping(rules, sentences[(index + slot) % len(sentences)])
        return pose(setting.experiment, puzzle, errors, rng)

    question = problem(0, 0 if index % 2 else setting.errors, setting.polygons)
    # The studies change only the question. The shots' answers say nothing about its answer.
    rng = Random(stable_seed(seed, paper_seed, index // 2))
    shot_errors = [n for _ in range(setting.shots) for n in rng.sample([0, ERRORS], 2)]
    shots = [problem(n + 1, shot_errors[n], POLYGONS) for n in range(setting.shots)]
    return Item(
        task=f"{setting.task}/{setting.experiment}",
        setting=setting.name,
        id=f"{paper_seed}-{index}",
        prompt=_prompt(question, shots, setting.chain_of_thought),
        judge=partial(judge, question),
        oracle=solution(question, setting.chain_of_thought),
        baselines=_baselines(question),
        details={"shown": question.shown, "needed": question.needed},
        cluster=question.puzzle.sentence if isinstance(question.puzzle, Mapping) else None,
    )


def _prompt(problem: Problem, shots: Sequence[Problem], chain_of_thought: bool) -> str:
    sections = [problem.puzzle.description, _REQUESTS[problem.experiment], _format(problem)]
    if chain_of_thought:
        sections.append("Before you answer, work through the problem one step at a time.")
    for number, shot in enumerate(shots, start=1):
        sections.append(f"Example {number}\n{_question(shot)}\n{solution(shot, chain_of_thought)}")
    return "\n\n".join([*sections, f"Your problem\n{_question(problem)}"])


def solution(problem: Problem, chain_of_thought: bool) -> str:
    """Write the right reply. Results are given in full, and rules only where they are needed."""
    needed = problem.needed
    answer = _reply(problem, problem.truth if needed and problem.asks_for_results else needed)
    return f"{problem.puzzle.steps()}\n{answer}" if chain_of_thought else answer


def _baselines(problem: Problem) -> dict[str, str]:
    """Return the replies of strategies that do no reasoning, by name."""
    if problem.check:
        replies = {f"always_{word}": f"{problem.check.label}: {word}" for word in ("yes", "no")}
    else:
        replies = {"copy": _reply(problem, problem.puzzle.copied(problem.asks_for_results))}
    if isinstance(problem.puzzle, Mapping) and not problem.asks_for_results:
        replies["shift_3"] = _reply(problem, SHIFT)
    return replies


def _format(problem: Problem) -> str:
    puzzle, check = problem.puzzle, problem.check
    parts = puzzle.results_format if problem.asks_for_results else f"{puzzle.rules_format}\n..."
    if check:
        flawed = f"{check.label}: {check.flawed}\n{parts}"
        parts = f"{check.label}: {check.clean}\n\nOr in this one:\nAnswer:\n{flawed}"
    return f"End your reply in this form:\nAnswer:\n{parts}"


def _question(problem: Problem) -> str:
    puzzle = problem.puzzle
    if not problem.asks_for_results:
        rules = f"Rules:\n{puzzle.write_rules(problem.shown) or 'none'}\n" if problem.check else ""
        return f"{rules}Results:\n{puzzle.evidence()}"
    result = f"\nResult to check:\n{puzzle.write_results(problem.shown)}" if problem.check else ""
    return f"Rules:\n{puzzle.write_rules(puzzle.rules)}\nInput:\n{puzzle.units}{result}"


def _reply(problem: Problem, parts: Parts) -> str:
    lines = ["Answer:"]
    if check := problem.check:
        lines.append(f"{check.label}: {check.flawed if parts else check.clean}")
    if parts:
        lines.append(problem.write(parts))
    return "\n".join(lines)
