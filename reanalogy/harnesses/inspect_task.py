"""The task for Inspect: `inspect eval reanalogy/reanalogy_v1`."""

from typing import Literal

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState, generate

from reanalogy.env import score, tasks


@task
def reanalogy_v1(goal: Literal["rule", "fact"] = "rule", n_facts: int = 5) -> Task:
    """Infer a regex from strings that it matches, or write another such string."""
    samples = [
        Sample(row["prompt"], target=row["answer"], id=row["id"], metadata=row)
        for row in tasks("reanalogy_v1", goal=goal, n_facts=n_facts)
    ]
    return Task(samples, solver=generate(), scorer=metrics(), config=GenerateConfig(temperature=0))


@scorer(metrics={"*": [mean(), stderr()]})
def metrics() -> Scorer:
    """ReAnalogy's metrics. A reply that was cut off is wrong, as it is in `evaluate.py`."""

    async def score_reply(state: TaskState, target: Target) -> Score:
        output = state.output
        is_cut_off = not output.choices or output.stop_reason in ("max_tokens", "model_length")
        return Score(value=score("" if is_cut_off else output.completion, state.metadata))

    return score_reply
