"""The task for other people's LLM trainers and harnesses. It needs no torch.

The prompts, the reading of replies and the metrics are those of `suite=reanalogy`.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any, Literal

from pydantic import NonNegativeInt

from reanalogy.benchmark import benchmark_named, load_benchmark
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.building import split_of
from reanalogy.corpus.corpus import Split
from reanalogy.errors import UserError
from reanalogy.rules.matching.budget import shared_budget
from reanalogy.scoring.episodes import Episode, iter_episodes
from reanalogy.scoring.reward import strict_reward
from reanalogy.scoring.trial import Trial
from reanalogy.settings import FactCount, Settings
from reanalogy.suites.markup import split_reasoning
from reanalogy.suites.reanalogy import REPLY_STEPS, judge, task_row
from reanalogy.suites.regex_replies import read_pattern
from reanalogy.utils.seeds import stable_seed

Task = Mapping[str, Any]

_ANSWER_KEY = (
    *("goal", "rule", "dialect", "sampler", "episode_seed"),
    *("facts", "unseen", "near_misses"),
)


class _Options(Settings):
    split: Split | None
    n: NonNegativeInt | None
    n_facts: FactCount
    goal: Literal["rule", "fact"]
    seed: int


def tasks(
    source: str | Corpus,
    split: Split | None = None,
    n: int | None = None,
    n_facts: int = 5,
    goal: Literal["rule", "fact"] = "rule",
    seed: int = 0,
) -> Iterator[dict[str, Any]]:
    """Return tasks as plain dicts, with a `prompt`, a full-marks `answer` and the answer key.

    Args:
        source: A corpus or its name, such as "pypi"; or the frozen benchmark, "reanalogy_v1".
        split: A corpus's split, by default "train". Only "test" can hold a benchmark rule.
        n: How many; by default one for each rule. A corpus's rules then return with new facts.
        n_facts: How many facts a prompt shows, from 1 to 12.
        goal: Whether the prompt asks for the rule, or for another fact.
        seed: Decides a corpus's order and facts. The benchmark's are fixed.
    """
    asked = _Options.parse({"split": split, "n": n, "n_facts": n_facts, "goal": goal, "seed": seed})
    if isinstance(source, Corpus):
        episodes = _episodes(source, asked)
    elif benchmark := benchmark_named(str(source)):
        if split not in (None, "test"):
            raise UserError(f"{source} is only for testing. Train on a corpus, such as 'pypi'.")
        episodes = iter(load_benchmark(benchmark)[1])
    else:
        episodes = _episodes(load_corpus(str(source)), asked)
    return (task_row(Trial(each, asked.n_facts), goal) for each in islice(episodes, asked.n))


def score(completion: Any, task: Task) -> dict[str, float]:
    """Return the metrics of a completion: a string, a chat message or a list of messages."""
    trial = _trial(task)
    return dict(judge(trial, task["goal"], _final_text(completion)).scores)


def reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """Return a reward from 0 to 1 for each completion, given the tasks' keys as lists.

    A rule earns its `strict_reward`, and a fact its `novel_fact_score`.
    """
    key = {name: list(columns[name]) for name in _ANSWER_KEY if name in columns}
    if isinstance(completions, str) or any(len(each) != len(completions) for each in key.values()):
        raise UserError("Give a list of completions, and each column as a list of the same length.")
    return [
        _reward(completion, {name: column[at] for name, column in key.items()})
        for at, completion in enumerate(completions)
    ]


@shared_budget(REPLY_STEPS)
def _reward(completion: Any, task: Task) -> float:
    if task.get("goal") == "fact":
        return score(completion, task)["novel_fact_score"]
    episode = _trial(task).episode
    pattern, dialect = read_pattern(_final_text(completion), episode.shown)
    return strict_reward(pattern, dialect, episode)


def _episodes(corpus: Corpus, asked: _Options) -> Iterator[Episode]:
    split = asked.split or "train"
    for epoch in [0] if asked.n is None else count():
        epoch_seed = stable_seed(asked.seed, epoch) if epoch else asked.seed
        is_empty = True
        for episode in iter_episodes(corpus.split(split), corpus.dialect, epoch_seed):
            # A user's file may train on a rule that our own corpora keep for testing.
            if split == "test" or split_of(episode.rule) != "test":
                is_empty = False
                yield episode
        if is_empty:
            raise UserError(f"The {split} split of {corpus.name} has no usable rule. Add rules.")


def _trial(task: Task) -> Trial:
    if missing := [key for key in _ANSWER_KEY if key not in task]:
        raise UserError(f"The task lacks {', '.join(missing)}. Keep all the keys of `tasks`.")
    if isinstance(task["facts"], str) or not all(isinstance(f, str) for f in task["facts"]):
        raise UserError("A task's facts must be a list of strings. Store tasks as Parquet.")
    episode = Episode.from_record(task)
    return Trial(episode, len(episode.facts))


def _final_text(completion: Any) -> str:
    """Return the model's last words, without its reasoning."""
    match completion:
        case str():
            return split_reasoning(completion)[1]
        case {"role": "system" | "user" | "tool"}:
            return ""
        case {"content": [*parts]}:
            texts = [part.get("text") for part in parts if isinstance(part, Mapping)]
            return _final_text("".join(text for text in texts if isinstance(text, str)))
        case {"content": content} | object(content=content):
            return _final_text(content)
        case [*messages]:
            return next(filter(None, map(_final_text, reversed(messages))), "")
    return ""
