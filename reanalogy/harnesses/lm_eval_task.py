"""What reanalogy_v1.yaml needs, to be a task of lm-evaluation-harness."""

from typing import Any, Literal

from datasets import Dataset

from reanalogy.env import Task, score, tasks


def dataset(goal: Literal["rule", "fact"] = "rule", n_facts: int = 5, **_: Any) -> dict[str, Any]:
    """Return the benchmark. The harness passes `--metadata`, and the model's arguments too."""
    return {"test": Dataset.from_list(list(tasks("reanalogy_v1", goal=goal, n_facts=n_facts)))}


def process_results(task: Task, completions: list[str]) -> dict[str, float]:
    return score(completions[0], task)
