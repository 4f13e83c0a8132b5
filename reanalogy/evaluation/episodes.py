"""Which episodes an evaluation is on: never those of a rule that a model trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reanalogy.benchmark import load_benchmark
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.building import split_of
from reanalogy.corpus.mixing import parts_of
from reanalogy.errors import UserError
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.runs.stages import stage_corpus
from reanalogy.scoring import Episode, make_episodes
from reanalogy.scoring.episodes import EpisodeSampler
from reanalogy.scoring.metrics import read_rule
from reanalogy.terminal import notice

if TYPE_CHECKING:
    from reanalogy.evaluation.candidates import Candidate


@dataclass(frozen=True)
class EpisodeSet:
    episodes: list[Episode]
    about: dict[str, str]  # to record with the results


def choose_episodes(settings: EvaluateSettings, candidates: Sequence["Candidate"]) -> EpisodeSet:
    if benchmark := settings.benchmark:
        corpus, frozen = load_benchmark(benchmark)
        patterns = [episode.pattern for episode in frozen]
        kept = set(unseen_patterns(patterns, corpus, "test", candidates, from_file=False))
        episodes = [episode for episode in frozen if episode.pattern in kept][: settings.n_rules]
        about = benchmark.about() | {"benchmark_rules": f"{len(episodes)} of {len(frozen)}"}
    else:
        corpus, from_file, sampler = _source(settings, candidates)
        patterns = list(corpus.split(settings.split))
        patterns = unseen_patterns(patterns, corpus, settings.split, candidates, from_file)
        episodes = make_episodes(
            patterns, corpus.dialect, n_rules=settings.n_rules, seed=settings.seed, sampler=sampler
        )
        episodes = [replace(episode, **settings.negatives) for episode in episodes]
        about = {key: str(value) for key, value in settings.negatives.items()}
        about |= {} if sampler == "reanalogy" else {"sampler": sampler}
    if not episodes:
        raise UserError(
            f"The {settings.split} split of {corpus.name} has no usable rule that the model didn't "
            "train on. Use a larger corpus or another split."
        )
    source = {"corpus": corpus.name, "fingerprint": corpus.fingerprint, "split": settings.split}
    return EpisodeSet(episodes, source | {"seed": str(settings.seed)} | about)


def unseen_patterns(
    patterns: list[str],
    corpus: Corpus,
    split: str,
    candidates: Sequence["Candidate"],
    from_file: bool,
) -> list[str]:
    """Without the rules that any of the models trained on, at any stage.

    Every corpus that we build gives a normal form the same split. A saved one may not.
    """
    stages = {s["fingerprint"]: (c, s) for c in candidates for s in c.checkpoint.stages}
    if split == "train":  # its own training rules are what was asked for
        stages.pop(corpus.fingerprint, None)
    kept = patterns
    for candidate, stage in stages.values():
        if "file" not in parts_of(stage["source"]["name"]) and stage["dialect"] == corpus.dialect:
            doubtful = kept if from_file or split == "train" else ()
            rules = filter(None, (read_rule(pattern, corpus.dialect) for pattern in doubtful))
            if not any(split_of(rule) == "train" for rule in rules):
                continue
        kept = _not_trained_on(kept, corpus, split, candidate.path, stage)
    if left_out := len(patterns) - len(kept):
        notice(f"Rules left out, since a model trained on them: {left_out:,} of {len(patterns):,}.")
    return kept


def _not_trained_on(
    patterns: list[str], corpus: Corpus, split: str, checkpoint: Path, stage: dict[str, Any]
) -> list[str]:
    if not (own := stage_corpus(checkpoint, stage)):
        notice(f"A corpus of {checkpoint} is gone, so its rules can't be left out.")
        return patterns
    seen = set(own.train)
    patterns = [pattern for pattern in patterns if pattern not in seen]
    if split != "train" and corpus.dialect != own.dialect:
        return patterns
    forms = {rule.normal_form for pattern in seen if (rule := read_rule(pattern, own.dialect))}
    rules = filter(None, (read_rule(pattern, corpus.dialect) for pattern in patterns))
    return [rule.pattern for rule in rules if rule.normal_form not in forms]


def _source(
    settings: EvaluateSettings, candidates: Sequence["Candidate"]
) -> tuple[Corpus, bool, EpisodeSampler]:
    """The corpus, whether it came from a file, and the sampler. By default, the first model's."""
    data = settings.data
    first = next((each for each in candidates if each.info.kind != "shipped"), None)
    trained_with = first and first.checkpoint.config["data"].get("sampler")
    sampler = data.sampler or ("authors" if trained_with == "authors" else "reanalogy")
    if data.name:
        corpus = load_corpus(data.name, path=data.path, dialect=data.dialect)
        return corpus, "file" in parts_of(data.name), sampler
    if data.path or data.dialect:
        raise UserError("data.path and data.dialect need a corpus too, as in data=file.")
    if not first:
        return load_corpus("local"), False, sampler
    stage = first.checkpoint.stages[0]
    if own := stage_corpus(first.path, stage):
        return own, "file" in parts_of(stage["source"]["name"]), sampler
    raise UserError("There is no training corpus to evaluate on. Name one, as in data=pypi.")
