"""The settings: how a task's shots and tests become items, and how replies to them score."""

from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean

from reanalogy.suites.solver_learner import prompts, sandbox
from reanalogy.suites.solver_learner.arithmetic import Addition
from reanalogy.suites.solver_learner.options import Options
from reanalogy.suites.solver_learner.splits import SET_SIZE, shot_set, split
from reanalogy.suites.solver_learner.task import CodeTask, Question, Task
from reanalogy.suites.suite import Item, Verdict


def check(options: Options) -> None:
    writes_code = any(isinstance(task, CodeTask) for task in options.chosen_tasks())
    if writes_code and "solver_learner" in options.settings:
        sandbox.check()


def items(options: Options, seed: int, limit: int | None) -> Iterator[Item]:
    for task in options.chosen_tasks():
        yield from Experiment(task, options, seed, limit).items()


class Experiment:
    """One task in every setting. Test i goes with shot set i modulo `repeats`."""

    def __init__(self, task: Task, options: Options, seed: int, limit: int | None) -> None:
        self.task, self.options = task, options
        size = options.n_sums if isinstance(task, Addition) else SET_SIZE
        pool, self.tests = split(task, size, seed)
        self.asked = range(len(self.tests))[:limit]
        self.shot_sets = [shot_set(task, pool, seed, n) for n in range(options.repeats)[:limit]]
        # Each solver runs once, however many executor items and baselines ask about it.
        self.run = cache(lambda solver: task.run(solver, self.tests, options.cpu_seconds))

    def items(self) -> Iterator[Item]:
        settings = self.options.settings
        if "zero_shot" in settings:
            yield from (self._direct("zero_shot", 0, test) for test in self.asked)
        for n_shots in self.options.shots:
            for setting in ("with_mapping", "without_mapping"):
                if setting in settings:
                    yield from (self._direct(setting, n_shots, test) for test in self.asked)
            if "solver_learner" in settings:
                yield from (self._proposal(n_shots, n) for n in range(len(self.shot_sets)))

    def _direct(self, setting: str, n_shots: int, test: int) -> Item:
        task, question = self.task, self.tests[test]
        repeat = test % self.options.repeats
        shots, truth = self.shot_sets[repeat][:n_shots], task.answer(question)

        def judge(reply: str) -> Verdict:
            answer = task.read(reply)
            return Verdict(answer, {"accuracy": float(answer == truth)})

        varies = shots and self.options.repeats > 1
        baselines = {"conventional": task.write(task.conventional().answer(question))}
        if shots:
            baselines["last_shot"] = task.write(task.answer(shots[-1]))
        return Item(
            task=task.name,
            setting=f"{setting}, {n_shots}-shot" if shots else setting,
            id=str(test),
            prompt=prompts.direct(task, question, shots, setting != "without_mapping"),
            judge=judge,
            oracle=task.write(truth),
            baselines=baselines,
            details={"shots": self._solved(shots), "question": list(question), "answer": truth},
            # A single shot set is a fixed part of the prompt, and the tests are the observations.
            cluster=f"shots {self._first_alike(repeat, n_shots)}" if varies else None,
        )

    def _proposal(self, n_shots: int, repeat: int) -> Item:
        task, shots = self.task, self.shot_sets[repeat][:n_shots]

        def judge(reply: str) -> Verdict:
            solver = task.read_solver(reply)
            if solver is None:
                return Verdict(None, {"accuracy": 0.0, "solved": 0.0})
            answers, error = self.run(solver)
            right = [a == task.answer(test) for a, test in zip(answers, self.tests, strict=True)]
            scores = {"accuracy": fmean(right), "solved": float(all(right))}
            return Verdict({"solver": solver, "error": error}, scores)

        def executions(reply: str) -> list[Item]:
            solver = task.read_solver(reply)
            if solver is None:
                return []
            tests = self.asked[repeat :: self.options.repeats]
            return [self._execution(solver, n_shots, repeat, test) for test in tests]

        baselines = {"conventional": task.write_solver(task.conventional().solver)}
        if isinstance(task, CodeTask):
            constant = f"def solver(*question):\n    return {task.answer(shots[-1])!r}"
            baselines["last_shot"] = task.write_solver(constant)
        return Item(
            task=task.name,
            setting=f"solver_learner, {n_shots}-shot",
            id=str(repeat),
            prompt=prompts.proposal(task, shots),
            judge=judge,
            oracle=task.write_solver(task.solver),
            baselines=baselines,
            details={"shots": self._solved(shots), "tests": self._solved(self.tests)},
            cluster=f"solver {self._first_alike(repeat, n_shots)}",
            follow_ups=executions if "executor" in self.options.settings else None,
        )

    def _execution(self, solver: str, n_shots: int, repeat: int, test: int) -> Item:
        task, question = self.task, self.tests[test]
        truth = task.answer(question)

        def judge(reply: str) -> Verdict:
            answer = task.read(reply)
            scores = {"accuracy": float(answer == truth)}
            computed = self.run(solver).values[test]
            if computed is not None:
                scores["agreement"] = float(answer == computed)
            return Verdict(answer, scores)

        return Item(
            task=task.name,
            setting=f"executor, {n_shots}-shot",
            id=str(test),
            prompt=prompts.execution(task, solver, question),
            judge=judge,
            oracle=task.write(truth),
            details={"solver": solver, "question": list(question), "answer": truth},
            cluster=f"solver {self._first_alike(repeat, n_shots)}",
        )

    def _first_alike(self, repeat: int, n_shots: int) -> int:
        """Shot sets that start alike give one prompt, and so one observation."""
        return [shots[:n_shots] for shots in self.shot_sets].index(self.shot_sets[repeat][:n_shots])

    def _solved(self, questions: Sequence[Question]) -> list[dict[str, object]]:
        return [{"question": list(q), "answer": self.task.answer(q)} for q in questions]
