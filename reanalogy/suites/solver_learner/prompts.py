"""The prompts, reconstructed in our own words. Settings differ only in what they reveal."""

import json
from collections.abc import Sequence

from reanalogy.suites.solver_learner.task import Answer, Question, Task


def direct(task: Task, question: Question, shots: Sequence[Question], with_mapping: bool) -> str:
    rule = task.mapping if with_mapping else "Work out the rule from the examples."
    return _paragraphs(f"{task.introduction} {rule}", *_examples(task, shots), _ask(task, question))


def proposal(task: Task, shots: Sequence[Question]) -> str:
    request = f"Work out the rule from the examples. {task.solver_format}"
    return _paragraphs(task.introduction, *_examples(task, shots), request)


def execution(task: Task, solver: str, question: Question) -> str:
    request = "Apply this solver to the question, exactly as it is written."
    return _paragraphs(f"{task.introduction} {request}", solver, _ask(task, question))


def _examples(task: Task, shots: Sequence[Question]) -> list[str]:
    return [f"Example: {task.show(shot)}\nAnswer: {_plain(task.answer(shot))}" for shot in shots]


def _plain(answer: Answer) -> str:
    """Without the reply's markers, which a solver must not learn to return."""
    return answer if isinstance(answer, str) else json.dumps(answer)


def _ask(task: Task, question: Question) -> str:
    return f"Question: {task.show(question)}\n{task.answer_format}"


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(paragraphs)
