"""Choosing an evaluation's episodes, which leave out every rule that a model trained on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from reanalogy.benchmark import load_benchmark
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.errors import UserError
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.scoring import Episode, make_episodes
from reanalogy.scoring.episodes import EpisodeSampler
from reanalogy.utils.terminal import notice

if TYPE_CHECKING:
    from reanalogy.evaluation.candidates import Candidate


def choose_episodes(
    settings: EvaluateSettings, candidates: Sequence["Candidate"]
) -> tuple[list[Episode], dict[str, str]]:
    """Return the episodes, and metadata to record with the results."""
    if benchmark := settings.benchmark:
        corpus, frozen = load_benchmark(benchmark)
        patterns = [episode.pattern for episode in frozen]
        kept = set(unseen_patterns(patterns, corpus, "test", candidates))
        episodes = [episode for episode in frozen if episode.pattern in kept][: settings.n_rules]
        metadata = benchmark.about() | {"benchmark_rules": f"{len(episodes)} of {len(frozen)}"}
    else:
        corpus, sampler = _source(settings, candidates)
        patterns = list(corpus.split(settings.split))
        patterns = unseen_patterns(patterns, corpus, settings.split, candidates)
        episodes = make_episodes(
            patterns, corpus.dialect, n_rules=settings.n_rules, seed=settings.seed, sampler=sampler
        )
        episodes = [replace(episode, **settings.negatives) for episode in episodes]
        metadata = {key: str(value) for key, value in settings.negatives.items()}
        metadata |= {} if sampler == "reanalogy" else {"sampler": sampler}
    if not episodes:
        raise UserError(
            f"The {settings.split} split of {corpus.name} has no usable rule that the model didn't "
            "train on. Use a larger corpus or another split."
        )
    source = {"corpus": corpus.name, "fingerprint": corpus.fingerprint, "split": settings.split}
    return episodes, source | {"seed": str(settings.seed)} | metadata


def unseen_patterns(
    patterns: list[str], corpus: Corpus, split: str, candidates: Sequence["Candidate"]
) -> list[str]:
    """Return the patterns without the rules that any of the models trained on, at any stage."""
    stages = {
        (stage.fingerprint, stage.plain_rules): (stage, candidate)
        for candidate in candidates
        for stage in candidate.checkpoint.stages
        # On its own training split, those rules are what was asked for.
        if split != "train" or stage.fingerprint != corpus.fingerprint
    }
    kept = patterns
    for stage, candidate in stages.values():
        kept = candidate.trained_rules(stage, corpus).unseen(kept, corpus.dialect)
    if left_out := len(patterns) - len(kept):
        notice(f"Rules left out, since a model trained on them: {left_out:,} of {len(patterns):,}.")
    return kept


def _source(
    settings: EvaluateSettings, candidates: Sequence["Candidate"]
) -> tuple[Corpus, EpisodeSampler]:
    """Return the corpus and the sampler. By default, they are the first model's."""
    data = settings.data
    first = next((each for each in candidates if each.info.kind != "shipped"), None)
    trained_with = first and first.checkpoint.config["data"].get("sampler")
    sampler = data.sampler or ("authors" if trained_with == "authors" else "reanalogy")
    if data.name:
        return load_corpus(**data.source), sampler
    if data.path or data.dialect or data.column:
        raise UserError("data.path, data.dialect and data.column need a corpus, as in data=file.")
    return first.corpus() if first else load_corpus("local"), sampler
