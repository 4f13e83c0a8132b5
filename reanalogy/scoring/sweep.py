"""Running a learner, or the baselines, over a grid. It knows a model only as a `Learner`.

Every random choice is seeded by its episode and its place in the grid, so a sample is the same
whatever the batch size, the rest of the grid, or the process that it falls to.
"""

from collections.abc import Callable, Iterator, Sequence

from reanalogy.errors import UserError
from reanalogy.scoring.episodes import Episode
from reanalogy.scoring.grid import METHODS, Grid
from reanalogy.scoring.metrics import Sample, bits_per_byte
from reanalogy.scoring.protocol import Goal, Learner, Prompt, Reply
from reanalogy.scoring.trial import Trial

BASELINE_MODEL = "baseline"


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
    samples: list[Sample] = []
    for batch in batches(episodes, grid.n_facts, batch_size):
        samples += _run_baselines(batch) if learner is None else _run_learner(learner, batch, grid)
        if on_progress:
            on_progress(len(batch))
    return samples


def batches(episodes: Sequence[Episode], n_facts: Sequence[int], size: int) -> list[list[Trial]]:
    """At most `size` trials each. An episode's stay together, so that its facts are read once."""
    # Like lengths need little padding; longest first, so that a lack of memory shows at once.
    episodes = sorted(episodes, key=lambda e: -len("".join(e.facts[: max(n_facts)]).encode()))
    trials = [Trial(episode, n) for episode in episodes for n in n_facts]
    size = size - size % len(n_facts) or size
    return [trials[start : start + size] for start in range(0, len(trials), size)]


def _run_baselines(trials: Sequence[Trial]) -> Iterator[Sample]:
    for trial in trials:
        for method, reply in trial.baseline_replies().items():
            yield trial.judge(BASELINE_MODEL, method, 0, reply, "python")


def _run_learner(learner: Learner, trials: Sequence[Trial], grid: Grid) -> Iterator[Sample]:
    methods = [m for m in METHODS if m in grid.methods and (learner.dialect or m == "direct")]
    if not methods:
        return
    answers = _sampled(learner, trials, methods, grid.top_k)
    if "iil_verified" in methods:  # it samples no tokens, so one reply serves every top-k
        induced = learner.induce([t.shown for t in trials], [t.seed("verified") for t in trials])
        for replies, reply in zip(answers, induced, strict=True):
            replies |= {("iil_verified", top_k): reply for top_k in grid.top_k}
    losses = learner.bits([t.shown for t in trials], [t.episode.held_out for t in trials])
    for trial, replies, bits in zip(trials, answers, losses, strict=True):
        for method in methods:
            for top_k in grid.top_k:
                reply = replies[method, top_k]
                sample = trial.judge(
                    learner.name, method, top_k, reply, learner.dialect or "python"
                )
                sample.scores["bits_per_byte"] = bits_per_byte(bits, trial.episode.held_out)
                yield sample


def _sampled(
    learner: Learner, trials: Sequence[Trial], methods: Sequence[str], top_ks: Sequence[int]
) -> list[dict[tuple[str, int], Reply]]:
    """Each trial's replies by method and top-k. `iil` and `iil_model` share one."""
    inferring: Goal = "rule_then_fact" if "iil_model" in methods else "rule"
    known: dict[str, Goal] = {"direct": "fact", "iil": inferring, "iil_model": inferring}
    goals = {method: known[method] for method in methods if method in known}
    wanted = [(goal, top_k) for goal in dict.fromkeys(goals.values()) for top_k in top_ks]
    prompts = [
        Prompt(trial.shown, tuple(trial.request(goal, top_k) for goal, top_k in wanted))
        for trial in trials
    ]
    return [
        {(m, k): answer[wanted.index((goal, k))] for m, goal in goals.items() for k in top_ks}
        for answer in (learner.answer(prompts) if wanted else [[] for _ in trials])
    ]
