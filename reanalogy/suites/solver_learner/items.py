"""One task's items in every setting: shots, tests, prompts and judges.

The prompts are reconstructed in our own words. Settings differ only in what they reveal.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import permutations
from random import Random
from statistics import fmean

from reanalogy.suites.solver_learner.task import Question, Task, plain_text
from reanalogy.suites.suite import Item, Verdict
from reanalogy.utils.seeds import stable_seed

SHOT_POOL = 16
_INFER = "Work out the rule from the examples."
_EXECUTE = "Apply this solver to the question, exactly as it is written."


class Experiment:
    """Draws `size` distinct questions, and splits them into a pool of shots and the tests.

    Test i goes with shot set i modulo `repeats`. `limit` caps the questions and the solvers.
    """

    def __init__(
        self, task: Task, size: int, repeats: int, cpu_seconds: int, seed: int, limit: int | None
    ) -> None:
        self.task, self.repeats, self.seed = task, repeats, seed
        random = Random(stable_seed(seed, task.name))
        distinct: dict[str, Question] = {}
        while len(distinct) < size:
            question = task.draw(random)
            distinct[task.show(question)] = question
        questions = list(distinct.values())
        self.pool, self.tests = questions[:SHOT_POOL], questions[SHOT_POOL:]
        self.truths = [task.answer(test) for test in self.tests]
        self.asked = range(len(self.tests))[:limit]
        self.shot_sets = [self._shot_set(repeat) for repeat in range(repeats)[:limit]]
        # Each solver runs once, however many executor items and baselines ask about it.
        self.run = cache(lambda solver: task.run(solver, self.tests, cpu_seconds))

    def items(self, settings: Sequence[str], shot_counts: Sequence[int]) -> Iterator[Item]:
        if "zero_shot" in settings:
            yield from (self._answer_item("zero_shot", 0, test) for test in self.asked)
        for n_shots in shot_counts:
            for setting in ("with_mapping", "without_mapping"):
                if setting in settings:
                    yield from (self._answer_item(setting, n_shots, test) for test in self.asked)
            if "solver_learner" in settings:
                for repeat in range(len(self.shot_sets)):
                    yield self._solver_item(n_shots, repeat, "executor" in settings)

    def _shot_set(self, repeat: int) -> list[Question]:
        """Shuffle the pool so that its first n shots determine the rule, for every n."""
        shots = Random(stable_seed(self.seed, self.task.name, repeat)).sample(self.pool, SHOT_POOL)
        determine = self.task.determined_by  # no task needs more than two shots
        pair = next(p for p in permutations(shots, 2) if determine(p[:1]) and determine(p))
        return [*pair, *(shot for shot in shots if shot not in pair)]

    def _answer_item(self, setting: str, n_shots: int, test: int) -> Item:
        """Ask for the answer to one test."""
        task, question, repeat = self.task, self.tests[test], test % self.repeats
        shots, truth = self.shot_sets[repeat][:n_shots], self.truths[test]
        rule = _INFER if setting == "without_mapping" else task.mapping
        baselines = {"conventional": task.write(task.conventional().answer(question))}
        if shots:
            baselines["last_shot"] = task.write(task.answer(shots[-1]))
        # A single shot set is a fixed part of the prompt, and the tests are the observations.
        is_clustered = shots and self.repeats > 1
        return Item(
            task=task.name,
            setting=f"{setting}, {n_shots}-shot" if shots else setting,
            id=str(test),
            prompt=f"{task.introduction} {rule}\n\n{self._examples(shots)}{self._ask(question)}",
            judge=partial(self._judge_answer, test, None),
            oracle=task.write(truth),
            baselines=baselines,
            details={"shots": self._as_data(shots), "question": list(question), "answer": truth},
            cluster=f"shots {self._cluster(repeat, n_shots)}" if is_clustered else None,
        )

    def _solver_item(self, n_shots: int, repeat: int, with_executor: bool) -> Item:
        """Ask for a solver, which is run on every test."""
        task, shots = self.task, self.shot_sets[repeat][:n_shots]
        baselines = {"conventional": task.write_solver(task.conventional().solver)}
        if task.solver_kind == "CODE":
            constant = f"def solver(*question):\n    return {task.answer(shots[-1])!r}"
            baselines["last_shot"] = task.write_solver(constant)
        return Item(
            task=task.name,
            setting=f"solver_learner, {n_shots}-shot",
            id=str(repeat),
            prompt=f"{task.introduction}\n\n{self._examples(shots)}{_INFER} {task.solver_format}",
            judge=self._judge_solver,
            oracle=task.write_solver(task.solver),
            baselines=baselines,
            details={"shots": self._as_data(shots), "tests": self._as_data(self.tests)},
            cluster=f"solver {self._cluster(repeat, n_shots)}",
            follow_ups=partial(self._executor_items, n_shots, repeat) if with_executor else None,
        )

    def _executor_items(self, n_shots: int, repeat: int, reply: str) -> list[Item]:
        """Ask the model to apply the solver in `reply` to that shot set's tests."""
        task, solver = self.task, self.task.read_solver(reply)
        if solver is None:
            return []
        return [
            Item(
                task=task.name,
                setting=f"executor, {n_shots}-shot",
                id=str(n),
                prompt=f"{task.introduction} {_EXECUTE}\n\n{solver}\n\n{self._ask(self.tests[n])}",
                judge=partial(self._judge_answer, n, solver),
                oracle=task.write(self.truths[n]),
                details={"solver": solver, **self._as_data([self.tests[n]])[0]},
                cluster=f"solver {self._cluster(repeat, n_shots)}",
            )
            for n in self.asked[repeat :: self.repeats]
        ]

    def _judge_answer(self, test: int, solver: str | None, reply: str) -> Verdict:
        answer = self.task.read(reply)
        scores = {"accuracy": float(answer == self.truths[test])}
        if solver and (computed := self.run(solver).values[test]) is not None:
            scores["agreement"] = float(answer == computed)
        return Verdict(answer, scores)

    def _judge_solver(self, reply: str) -> Verdict:
        if (solver := self.task.read_solver(reply)) is None:
            return Verdict(None, {"accuracy": 0.0, "solved": 0.0})
        answers, error = self.run(solver)
        right = [answer == truth for answer, truth in zip(answers, self.truths, strict=True)]
        scores = {"accuracy": fmean(right), "solved": float(all(right))}
        return Verdict({"solver": solver, "error": error}, scores)

    def _examples(self, shots: Sequence[Question]) -> str:
        """Show answers without the reply's markers, which a solver must not learn to return."""
        pairs = [(self.task.show(shot), plain_text(self.task.answer(shot))) for shot in shots]
        return "".join(f"Example: {question}\nAnswer: {answer}\n\n" for question, answer in pairs)

    def _ask(self, question: Question) -> str:
        return f"Question: {self.task.show(question)}\n{self.task.answer_format}"

    def _cluster(self, repeat: int, n_shots: int) -> int:
        """Return the first shot set that gives the same prompt, since they are one observation."""
        return [shots[:n_shots] for shots in self.shot_sets].index(self.shot_sets[repeat][:n_shots])

    def _as_data(self, questions: Sequence[Question]) -> list[dict[str, object]]:
        return [{"question": list(q), "answer": self.task.answer(q)} for q in questions]
