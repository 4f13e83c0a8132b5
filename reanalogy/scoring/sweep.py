"""Running a learner, or the baselines, over a grid. It knows a model only as a `Learner`.

Every random choice is seeded by its episode and its place in the grid, so a sample is the same
whatever the batch size, the rest of the grid, or the process that it falls to.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from reanalogy.errors import UserError
from reanalogy.rules import Dialect, MatchTimeout, Rule, RuleError
from reanalogy.scoring.baselines import copy, mutate, template
from reanalogy.scoring.episodes import Episode
from reanalogy.scoring.grid import METHODS, Grid
from reanalogy.scoring.metrics import (
    Sample,
    Scores,
    bits_per_byte,
    read_rule,
    score_fact,
    score_rule,
)
from reanalogy.scoring.protocol import Goal, Learner, Prompt, Reply, Request
from reanalogy.seeds import stable_seed

BASELINE_MODEL = "baseline"
FACT_ONLY = ("direct", "copy", "mutate")
DRAWN_FROM_RULE = ("iil", "template")


def sweep(
    learner: Learner | None,
    episodes: Sequence[Episode],
    grid: Grid,
    *,
    batch_size: int,
    on_progress: Callable[[int], object] | None = None,
) -> list[Sample]:
    """Score the learner's outputs, or the baselines' if there is no learner.

    `on_progress` is told how many more prompts are done, of `len(episodes) * len(grid.n_facts)`.
    """
    if batch_size < 1:
        raise UserError(f"batch_size must be at least 1, not {batch_size}.")
    trials = [_Trial(episode, n) for episode in episodes for n in grid.n_facts]
    # Like lengths need little padding; longest first, so that a lack of memory shows at once.
    trials.sort(key=lambda trial: -sum(len(fact.encode()) + 1 for fact in trial.shown))
    samples: list[Sample] = []
    for start in range(0, len(trials), batch_size):
        batch = trials[start : start + batch_size]
        samples += _run_baselines(batch) if learner is None else _run_learner(learner, batch, grid)
        if on_progress:
            on_progress(len(batch))
    return samples


@dataclass
class _Trial:
    """An episode at one fact count, and the judge of all that is written for it."""

    episode: Episode
    n_facts: int
    # Methods and top-k values often infer the same rule, and scoring one takes some 45 matches.
    rule_scores: dict[str | None, Scores] = field(default_factory=dict)

    @property
    def shown(self) -> tuple[str, ...]:
        return self.episode.facts[: self.n_facts]

    def seed(self, *purpose: int | str) -> int:
        return stable_seed(self.episode.seed, self.n_facts, *purpose)

    def request(self, goal: Goal, top_k: int) -> Request:
        # One seed for both goals that start with a rule, so that they infer the same one.
        return Request(goal, top_k, self.seed("fact" if goal == "fact" else "rule", top_k))

    def judge(self, model: str, method: str, top_k: int, reply: Reply, dialect: Dialect) -> Sample:
        episode, fact, timed_out = self.episode, reply.fact, False
        pattern, of_rule = None, {}
        if method not in FACT_ONLY:
            pattern, inferred = reply.rule, read_rule(reply.rule, dialect)
            if pattern not in self.rule_scores:
                self.rule_scores[pattern] = score_rule(inferred, episode, self.shown)
            of_rule = self.rule_scores[pattern]
            if method in DRAWN_FROM_RULE:
                fact, timed_out = _draw(inferred, self.seed("draw", top_k))
        of_fact = score_fact(fact, episode.rule, self.shown)
        timed_out = any([timed_out, of_fact["timed_out"], of_rule.get("timed_out")])
        return Sample(
            model=model,
            method=method,
            top_k=top_k,
            n_facts=self.n_facts,
            rule=episode.pattern,
            dialect=episode.dialect,
            features=tuple(sorted(episode.rule.features)),
            facts=self.shown,
            fact=fact,
            inferred_rule=pattern,
            scores=of_fact | of_rule | {"timed_out": float(timed_out)},
        )


def _run_baselines(trials: Sequence[_Trial]) -> Iterator[Sample]:
    for trial in trials:
        replies = {
            "copy": Reply(fact=copy(trial.shown, random.Random(trial.seed("copy")))),
            "mutate": Reply(fact=mutate(trial.shown, random.Random(trial.seed("mutate")))),
            "template": Reply(rule=template(trial.shown)),
        }
        for method, reply in replies.items():
            yield trial.judge(BASELINE_MODEL, method, 0, reply, "python")


def _run_learner(learner: Learner, trials: Sequence[_Trial], grid: Grid) -> Iterator[Sample]:
    goals = _goals(learner, grid)
    if not goals:
        return
    wanted = [(goal, top_k) for goal in dict.fromkeys(goals.values()) for top_k in grid.top_k]
    prompts = [
        Prompt(trial.shown, tuple(trial.request(goal, top_k) for goal, top_k in wanted))
        for trial in trials
    ]
    answers = learner.answer(prompts)
    losses = learner.bits([t.shown for t in trials], [t.episode.held_out for t in trials])
    for trial, answer, bits in zip(trials, answers, losses, strict=True):
        replies = dict(zip(wanted, answer, strict=True))
        for method, goal in goals.items():
            for top_k in grid.top_k:
                reply = replies[goal, top_k]
                sample = trial.judge(
                    learner.name, method, top_k, reply, learner.dialect or "python"
                )
                sample.scores["bits_per_byte"] = bits_per_byte(bits, trial.episode.held_out)
                yield sample


def _goals(learner: Learner, grid: Grid) -> dict[str, Goal]:
    """What to ask the learner for, for each method that it can run."""
    goals: dict[str, Goal] = {"direct": "fact"}
    if learner.dialect is not None:
        goals["iil"] = "rule_then_fact" if "iil_model" in grid.methods else "rule"
        goals["iil_model"] = "rule_then_fact"
    return {method: goals[method] for method in METHODS if method in goals.keys() & grid.methods}


def _draw(rule: Rule | None, seed: int) -> tuple[str | None, bool]:
    """One try at a fact from an inferred rule, and whether it timed out."""
    try:
        return (None if rule is None else rule.sample(1, seed=seed)[0]), False
    except RuleError as error:
        return None, isinstance(error, MatchTimeout)
