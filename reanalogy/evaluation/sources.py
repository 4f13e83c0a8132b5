"""Where a sweep's samples come from: a checkpoint, a file of predictions, or the baselines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from reanalogy.corpus import Corpus
from reanalogy.evaluation.candidates import Candidate
from reanalogy.evaluation.episodes import retrieval_rules
from reanalogy.evaluation.predictions import EpisodeAnswers
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.groups import ModelInfo
from reanalogy.scoring import BASELINES, Episode, Grid, Sample, sweep
from reanalogy.scoring.methods import BASELINE_MODEL, RETRIEVAL
from reanalogy.scoring.retrieval import Retrieval

Scorer = Callable[[Sequence[Episode]], Iterable[Sample]]


class Source(NamedTuple):
    info: ModelInfo
    load: Callable[[Corpus], Scorer]  # given the corpus of the episodes that it will get
    variant: str = ""  # whatever else decides its samples, apart from the settings


def of_checkpoint(each: Candidate, grid: Grid, settings: EvaluateSettings, device: str) -> Source:
    """Its samples also say how far each rule is from the nearest that it trained on."""

    def load(corpus: Corpus) -> Scorer:
        learner, trained_on = each.learner(device), each.training_patterns(corpus)

        def score(episodes: Sequence[Episode]) -> list[Sample]:
            samples = sweep(learner, episodes, grid, batch_size=settings.batch_size)
            distances = _distances([episode.pattern for episode in episodes], trained_on)
            return [replace(s, train_distance=distances.get(s.rule)) for s in samples]

        return score

    return Source(each.info, load, "" if grid == settings.grid else str(grid))


def of_predictions(info: ModelInfo, answers: EpisodeAnswers) -> Source:
    return Source(info, lambda _: answers.score)


def of_baselines(grid: Grid, candidates: Sequence[Candidate]) -> Source:
    """These are the baselines that always run, and `retrieval` if the grid has it."""

    def load(corpus: Corpus) -> Scorer:
        learners: list[Retrieval | None] = [None]
        if RETRIEVAL in grid.methods:
            learners.append(Retrieval(*retrieval_rules(corpus, candidates)))
        return lambda episodes: [
            s for each in learners for s in sweep(each, episodes, grid, batch_size=grid.n_prompts)
        ]

    return Source(ModelInfo(BASELINE_MODEL, BASELINE_MODEL), load, f"{BASELINES} {grid.n_facts}")


def grids(settings: EvaluateSettings, candidates: Sequence[Candidate]) -> tuple[Grid, list[Grid]]:
    """Return the grid of the baselines, and that of each checkpoint.

    The runs for one of the paper's tables each train on one fact count, and differ in that or in
    their corpus. Unless the user chose otherwise, each gets its own count and the paper's method.
    """
    grid, runs = settings.grid, [each for each in candidates if each.in_sweep]
    counts = {run.info.train_n_facts for run in runs}
    corpora = {run.checkpoint.corpus_fingerprint for run in runs}
    if "n_facts" in settings.chosen or None in counts or max(len(counts), len(corpora)) < 2:
        return grid, [grid] * len(candidates)
    all_counts = {each.info.train_n_facts for each in candidates}
    grid = replace(grid, n_facts=tuple(sorted(filter(None, all_counts))))

    def own_grid(candidate: Candidate) -> Grid:
        n_facts = candidate.info.train_n_facts
        own = replace(grid, n_facts=(n_facts,)) if n_facts else grid
        method = "iil" if candidate.checkpoint.rule_dialect else "direct"
        return own if "methods" in settings.chosen else replace(own, methods=(method,))

    return grid, list(map(own_grid, candidates))


def _distances(patterns: Sequence[str], others: Sequence[str]) -> dict[str, int]:
    """Return the number of edits from each pattern to the nearest of `others`, if there are any."""
    if not others:
        return {}
    nearest = process.cdist(patterns, others, scorer=Levenshtein.distance).min(axis=1)
    return dict(zip(patterns, nearest.tolist(), strict=True))
