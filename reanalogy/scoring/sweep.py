"""Running a learner, or the baselines, over a grid. It knows a model only as a `Learner`.

Every random choice is seeded by its episode and its place in the grid, so a sample is the same
whatever the batch size, the rest of the grid, or the rank that runs it.
"""

import inspect
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from reanalogy.errors import UserError
from reanalogy.rules import Dialect
from reanalogy.scoring.episodes import Episode
from reanalogy.scoring.grid import Grid
from reanalogy.scoring.methods import BASELINE_METHODS, BASELINE_MODEL, MODEL_METHODS, Method
from reanalogy.scoring.metrics import Sample
from reanalogy.scoring.protocol import Goal, Learner, Prompt, Reply
from reanalogy.scoring.trial import Trial

Replies = dict[tuple[Method, int], Reply]  # of one trial, by method and top-k


def sweep(
    learner: Any, episodes: Sequence[Episode], grid: Grid, *, batch_size: int
) -> list[Sample]:
    """Score the outputs of a `Learner`, or the baselines if it is None."""
    if batch_size < 1:
        raise UserError(f"batch_size must be at least 1, not {batch_size}.")
    if learner is None:
        learner, methods = SimpleNamespace(name=BASELINE_MODEL), list(BASELINE_METHODS)
    else:
        methods = methods_of(learner, grid)
    samples: list[Sample] = []
    for batch in batches(episodes, grid, batch_size):
        samples += _run(learner, methods, batch, grid) if methods else ()
    return samples


def methods_of(learner: Any, grid: Grid) -> list[Method]:
    """Return the grid's methods that the learner can run, and then its own."""
    own = [method for method in getattr(learner, "methods", ()) if isinstance(method, Method)]
    writes_rules = getattr(learner, "dialect", "python") is not None
    methods = [
        method
        for method in MODEL_METHODS
        if method.name in grid.methods
        and _has(learner, str(method.reply))
        and (method.goal == "fact" or writes_rules)
    ]
    names = [method.name for method in methods + own]
    if taken := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{learner.name} can't call a method {taken[0]}: that name is taken.")
    if not (own or _has(learner, "answer") or _has(learner, "induce")):
        raise UserError(f"{learner.name} needs `answer`, `induce`, or a `Method` in `methods`.")
    return methods + own


def longest_first(episodes: Sequence[Episode], grid: Grid) -> list[Episode]:
    """Sort by prompt length, so that batches need little padding and the first is the largest."""
    return sorted(episodes, key=lambda e: -len("".join(e.facts[: max(grid.n_facts)]).encode()))


def batches(episodes: Sequence[Episode], grid: Grid, size: int) -> list[list[Trial]]:
    """Return batches of at most `size` trials. An episode's trials share one, and so its cache."""
    trials = [trial for episode in longest_first(episodes, grid) for trial in grid.trials(episode)]
    size = size - size % grid.n_prompts or size
    return [trials[start : start + size] for start in range(0, len(trials), size)]


def _has(learner: Any, function: str) -> bool:
    """Return whether it implements a function. A subclass of `Learner` inherits empty ones."""
    inherited = getattr(type(learner), function, None) is getattr(Learner, function)
    return hasattr(learner, function) and not inherited


def _run(
    learner: Any, methods: Sequence[Method], trials: Sequence[Trial], grid: Grid
) -> Iterator[Sample]:
    answers = _sampled(learner, [m for m in methods if m.reply == "answer"], trials, grid)
    shown, held_out = [t.shown for t in trials], [t.episode.held_out for t in trials]
    for method in methods:
        if method.reply == "induce":  # it samples no tokens, so one reply serves every top-k
            for replies, reply in zip(answers, _induced(learner, trials), strict=True):
                replies |= {(method, top_k): reply for top_k in grid.top_k}
        elif method.reply != "answer":
            for replies, trial in zip(answers, trials, strict=True):
                replies[method, 0] = trial.reply_of(method)
    losses = learner.bits(shown, held_out) if _has(learner, "bits") else [None] * len(trials)
    dialect: Dialect = getattr(learner, "dialect", None) or "python"
    for trial, replies, bits in zip(trials, answers, losses, strict=True):
        for (method, top_k), reply in replies.items():
            sample = trial.judge(learner.name, method, top_k, reply, dialect)
            if bits is not None:  # the loss includes the fact's end, which counts as one byte
                sample.scores["bits_per_byte"] = bits / (len(trial.episode.held_out.encode()) + 1)
            yield sample


def _induced(learner: Any, trials: Sequence[Trial]) -> list[Reply]:
    more = {}
    if "counterexamples" in inspect.signature(learner.induce).parameters:
        more["counterexamples"] = [trial.episode.counterexamples for trial in trials]
    return learner.induce([t.shown for t in trials], [t.seed("verified") for t in trials], **more)


def _sampled(
    learner: Learner, methods: Sequence[Method], trials: Sequence[Trial], grid: Grid
) -> list[Replies]:
    """Return each trial's replies. Methods that start with a rule share one continuation."""
    goals: dict[Method, Goal] = {method: method.goal for method in methods}
    if "rule_then_fact" in goals.values():
        goals |= {method: "rule_then_fact" for method in methods if method.goal == "rule"}
    wanted = [(goal, top_k) for goal in dict.fromkeys(goals.values()) for top_k in grid.top_k]
    prompts = [
        Prompt(
            trial.shown,
            tuple(trial.request(*each, grid.temperature) for each in wanted),
            trial.episode.counterexamples,
        )
        for trial in trials
    ]
    return [
        {(m, k): answer[wanted.index((goal, k))] for m, goal in goals.items() for k in grid.top_k}
        for answer in (learner.answer(prompts) if wanted else [[] for _ in trials])
    ]
