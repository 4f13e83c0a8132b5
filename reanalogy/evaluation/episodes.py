"""Choosing an evaluation's episodes: on rules that no model trained on, or that all of them did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

from reanalogy.benchmark import load_benchmark
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.errors import UserError
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.rules import Dialect
from reanalogy.scoring import Episode, make_episodes
from reanalogy.scoring.episodes import EpisodeSampler
from reanalogy.scoring.methods import RETRIEVAL
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import notice

if TYPE_CHECKING:
    from reanalogy.evaluation.candidates import Candidate

Candidates = Sequence["Candidate"]


@dataclass(frozen=True)
class EpisodeSet:
    """The episodes of one split of one corpus."""

    corpus: Corpus
    episodes: list[Episode]
    labels: dict[str, Any]  # its `corpus` and `split`, where the evaluation has several


def choose_episodes(
    settings: EvaluateSettings, candidates: Candidates
) -> tuple[list[EpisodeSet], dict[str, str]]:
    """Return a set for each corpus and split, and metadata to record with the results."""
    if benchmark := settings.benchmark:
        corpus, frozen = load_benchmark(benchmark)
        kept = set(eligible([episode.pattern for episode in frozen], corpus, "test", candidates))
        episodes = [episode for episode in frozen if episode.pattern in kept][: settings.n_rules]
        corpora, sets = {corpus.name: corpus}, [_checked(corpus, "test", episodes, {})]
        metadata = benchmark.about() | {"benchmark_rules": f"{len(episodes)} of {len(frozen)}"}
    else:
        corpora, sampler, sets = _corpora(settings, candidates), _sampler(settings, candidates), []
        for (name, corpus), split in product(corpora.items(), settings.split):
            labels = {"corpus": name} if len(corpora) > 1 else {}
            labels |= {"split": split} if len(settings.split) > 1 else {}
            episodes = _episodes(settings, candidates, corpus, split, sampler)
            sets.append(_checked(corpus, split, episodes, labels))
        metadata = {key: str(value) for key, value in settings.negatives.items()}
        metadata |= {} if sampler == "reanalogy" else {"sampler": sampler}
    if candidates and {"train", "all"} & set(settings.split):  # their rules depend on the models
        trained = sorted({stage.hashes_key for c in candidates for stage in c.checkpoint.stages})
        metadata["rule_set"] = f"{stable_seed(*trained):016x}"[:8]
    if RETRIEVAL in settings.methods:
        sizes = (len(retrieval_rules(corpus, candidates)[0]) for corpus in corpora.values())
        metadata["retrieval_rules"] = ",".join(map(str, sizes))
    source = {
        "corpus": ",".join(corpora),
        "fingerprint": ",".join(corpus.fingerprint for corpus in corpora.values()),
        "split": ",".join(settings.split),
        "seed": str(settings.seed),
    }
    return sets, source | metadata


def eligible(patterns: list[str], corpus: Corpus, split: str, candidates: Candidates) -> list[str]:
    """For `train`, keep the patterns that every model trained on. Else keep those that none did."""
    kept, stages = patterns, [(s, each) for each in candidates for s in each.checkpoint.stages]
    if split == "train":
        histories = {tuple(s.hashes_key for s in c.checkpoint.stages): c for c in candidates}
        for candidate in histories.values():
            kept = _seen(kept, corpus, candidate)
    else:
        distinct = {(stage.hashes_key, stage.plain_rules): (stage, c) for stage, c in stages}
        for stage, candidate in distinct.values():
            kept = candidate.trained_rules(stage, corpus).unseen(kept, corpus.dialect)
    if left_out := len(patterns) - len(kept):
        reason = "a model didn't train on them" if split == "train" else "a model trained on them"
        notice(f"Rules left out, since {reason}: {left_out:,} of {len(patterns):,}.")
    return kept


def retrieval_rules(corpus: Corpus, candidates: Candidates) -> tuple[tuple[str, ...], Dialect]:
    """Return the smallest set of training rules that is at hand, or else the corpus's own."""
    sets = [(each.training_patterns(corpus), each.checkpoint.dialect) for each in candidates]
    at_hand = [(patterns, dialect) for patterns, dialect in sets if patterns]
    return min(at_hand, key=lambda pair: len(pair[0]), default=(corpus.train, corpus.dialect))


def _seen(patterns: list[str], corpus: Corpus, candidate: "Candidate") -> list[str]:
    seen: set[str] = set()
    for stage in candidate.checkpoint.stages:
        if stage.fingerprint == corpus.fingerprint:
            seen.update(corpus.train[: stage.n_rules])
        else:
            seen.update(candidate.trained_rules(stage, corpus).seen(patterns, corpus.dialect))
    return [pattern for pattern in patterns if pattern in seen]


def _episodes(
    settings: EvaluateSettings,
    candidates: Candidates,
    corpus: Corpus,
    split: Any,
    sampler: EpisodeSampler,
) -> list[Episode]:
    patterns = eligible(list(corpus.split(split)), corpus, split, candidates)
    if split != "train" and RETRIEVAL in settings.methods:
        remembered = set(retrieval_rules(corpus, candidates)[0])
        patterns = [pattern for pattern in patterns if pattern not in remembered]
    episodes = make_episodes(
        patterns, corpus.dialect, n_rules=settings.n_rules, seed=settings.seed, sampler=sampler
    )
    return [replace(episode, **settings.negatives) for episode in episodes]


def _checked(corpus: Corpus, split: str, episodes: list[Episode], labels: dict) -> EpisodeSet:
    if episodes:
        return EpisodeSet(corpus, episodes, labels)
    if split == "train":
        raise UserError(
            f"The train split of {corpus.name} has no usable rule that every model trained on. "
            "For the rules that none trained on, use split=all."
        )
    raise UserError(
        f"split={split} of {corpus.name} has no usable rule that the model didn't train on. "
        "Use a larger corpus or another split."
    )


def _corpora(settings: EvaluateSettings, candidates: Candidates) -> dict[str, Corpus]:
    """Return the corpora by name. By default they are a folder of runs', or the first model's."""
    data = settings.data
    if not data.name and (data.path or data.dialect or data.column):
        raise UserError("data.path, data.dialect and data.column need a corpus, as in data=file.")
    trained = [each for each in candidates if each.info.kind != "shipped"]
    runs = {each.checkpoint.corpus_fingerprint: each for each in trained if each.in_sweep}
    if data.name:
        corpora = [load_corpus(**data.source)]
    elif len(runs) > 1:
        corpora = [run.corpus() for run in runs.values()]
    else:
        corpora = [trained[0].corpus() if trained else load_corpus("local")]
    by_name = {corpus.name: corpus for corpus in corpora}
    if len(by_name) < len(corpora):
        return {f"{corpus.name} {corpus.fingerprint}": corpus for corpus in corpora}
    return by_name


def _sampler(settings: EvaluateSettings, candidates: Candidates) -> EpisodeSampler:
    """Return the sampler. By default it is the first model's."""
    first = next((each for each in candidates if each.info.kind != "shipped"), None)
    trained_with = first and first.checkpoint.config["data"].get("sampler")
    return settings.data.sampler or ("authors" if trained_with == "authors" else "reanalogy")
