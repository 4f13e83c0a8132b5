"""A task's questions, split into shots and tests."""

from collections.abc import Sequence
from itertools import permutations
from random import Random

from reanalogy.suites.solver_learner.task import Question, Task
from reanalogy.utils.seeds import stable_seed

SET_SIZE = 100
SHOT_POOL = 16


def split(task: Task, size: int, seed: int) -> tuple[list[Question], list[Question]]:
    """The pool of shots and the tests. All differ by value, so no shot is ever tested."""
    random = Random(stable_seed(seed, task.name))
    distinct: dict[str, Question] = {}
    while len(distinct) < size:
        question = task.draw(random)
        distinct[task.show(question)] = question
    questions = list(distinct.values())
    return questions[:SHOT_POOL], questions[SHOT_POOL:]


def shot_set(task: Task, pool: Sequence[Question], seed: int, repeat: int) -> list[Question]:
    """The pool in an order whose first n determine the rule, for every n."""
    shots = Random(stable_seed(seed, task.name, repeat)).sample(pool, len(pool))
    # No task needs more than two shots, and later ones take nothing away.
    opening = next(
        pair
        for pair in permutations(shots, 2)
        if task.determined_by(pair[:1]) and task.determined_by(pair)
    )
    return [*opening, *(shot for shot in shots if shot not in opening)]
