"""Problems as prompts, and answers as replies. The wording is reconstructed, not the paper's."""

from collections.abc import Sequence

from reanalogy.suites.symbolic.problem import Experiment, Parts, Problem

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


def prompt(problem: Problem, shots: Sequence[Problem], chain_of_thought: bool) -> str:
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


def baselines(problem: Problem) -> dict[str, str]:
    """Return the replies of strategies that do no reasoning, by name."""
    if problem.check:
        replies = {f"always_{word}": f"{problem.check.label}: {word}" for word in ("yes", "no")}
    else:
        replies = {"copy": _reply(problem, problem.puzzle.copied(problem.asks_for_results))}
    constants = {} if problem.asks_for_results else problem.puzzle.constant_rules
    return replies | {name: _reply(problem, rules) for name, rules in constants.items()}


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
    return f"Rules:\n{puzzle.write_rules(puzzle.rules)}\nInput:\n{puzzle.units()}{result}"


def _reply(problem: Problem, parts: Parts) -> str:
    lines, puzzle, check = ["Answer:"], problem.puzzle, problem.check
    if check:
        lines.append(f"{check.label}: {check.flawed if parts else check.clean}")
    if parts:
        write = puzzle.write_results if problem.asks_for_results else puzzle.write_rules
        lines.append(write(parts))
    return "\n".join(lines)
