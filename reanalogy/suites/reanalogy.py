"""The core benchmark for a pretrained LLM: the episodes that GPT and ReGPT get, as prompts."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Literal

from pydantic import PositiveInt

from reanalogy.benchmark import Benchmark, load_benchmark
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.rules import MAX_LENGTH
from reanalogy.rules.matching.budget import shared_budget
from reanalogy.scoring import Episode, Sample, make_episodes
from reanalogy.scoring.methods import BY_NAME
from reanalogy.scoring.metrics import MEANINGS
from reanalogy.scoring.protocol import Reply
from reanalogy.scoring.trial import Trial
from reanalogy.settings import EpisodeDataSettings, FactCount, OneOrMore, Settings
from reanalogy.suites.regex_replies import read_fact, read_pattern
from reanalogy.suites.runner import Output
from reanalogy.suites.suite import Item, Suite, Verdict

REPLY_STEPS = 60_000  # to read and score one reply, so that no regex takes a second

_FACTS = "One hidden regular expression matches each of these strings in full. They are in JSON."
_ASK_FOR_FACT = (
    f"Write one more string that it matches, unlike all of these and at most {MAX_LENGTH} "
    "characters long. Give it as a JSON string, between <answer> and </answer>."
)
_ASK_FOR_RULE = (
    "Work out that regular expression: it should match other strings of this kind, and no others. "
    "Give it in Python's syntax, without quotes, between <answer> and </answer>."
)
_OR_IN_BRICS = (
    " To use & for intersection and ~ for complement, with [0-9] and the like in place of \\d, \\w "
    "and \\s, put it between <brics> and </brics> instead."
)


class Options(Settings):
    benchmark: Benchmark | None = None
    data: EpisodeDataSettings
    default_data: str
    split: Literal["train", "val", "test", "all"]
    n_rules: PositiveInt | None
    methods: OneOrMore[Literal["direct", "iil"]]
    n_facts: OneOrMore[FactCount]


def corpus_of(options: Options) -> Corpus:
    if options.benchmark:
        return load_benchmark(options.benchmark)[0]
    source = options.data.source
    source["name"] = source["name"] or options.default_data
    return load_corpus(**source)


def about(options: Options) -> dict[str, str]:
    corpus = corpus_of(options)
    found = {"corpus": corpus.name, "fingerprint": corpus.fingerprint, "split": options.split}
    found |= {"sampler": "authors"} if options.data.sampler == "authors" else {}
    return found | (options.benchmark.about() if options.benchmark else {})


def episodes(options: Options, seed: int, limit: int | None) -> list[Episode]:
    n_rules = min(filter(None, [limit, options.n_rules]), default=None)
    if options.benchmark:
        return list(load_benchmark(options.benchmark)[1][:n_rules])
    corpus, sampler = corpus_of(options), options.data.sampler or "reanalogy"
    patterns = corpus.split(options.split)
    return make_episodes(patterns, corpus.dialect, n_rules=n_rules, seed=seed, sampler=sampler)


def items(options: Options, seed: int, limit: int | None) -> Iterator[Item]:
    for episode in episodes(options, seed, limit):
        for n_facts in sorted(set(options.n_facts)):
            trial = Trial(episode, n_facts)
            baselines = trial.baseline_replies()
            yield from (_item(trial, method, baselines) for method in sorted(set(options.methods)))


def as_outputs(model: str, samples: Iterable[Sample], asked: Sequence[Item]) -> Iterator[Output]:
    """Turn a checkpoint's samples into replies to the same items, so that they share a table."""
    by_place = {(item.task, item.details["n_facts"], item.id): item for item in asked}
    for sample in samples:
        answer = sample.fact if sample.method == "direct" else sample.inferred_rule
        yield Output(
            model,
            by_place[sample.method, sample.n_facts, sample.rule],
            answer or "",
            "unparsed" if answer is None else "parsed",
            _answer(sample) if answer is not None else None,
            {name: value for name, value in sample.scores.items() if name in SUITE.meanings},
        )


def task_row(trial: Trial, goal: str) -> dict[str, Any]:
    """Return the prompt, a full-marks answer and the answer key. `goal` is "fact" or "rule"."""
    episode = trial.episode
    if goal == "fact":
        question, answer = _ASK_FOR_FACT, _tagged(_quoted(episode.held_out))
    elif episode.dialect == "brics":
        question, answer = _ASK_FOR_RULE + _OR_IN_BRICS, _tagged(episode.pattern, "brics")
    else:
        question, answer = _ASK_FOR_RULE, _tagged(episode.pattern)
    prompt = "\n\n".join([_FACTS, "\n".join(map(_quoted, trial.shown)), question])
    strings = {"facts": trial.shown, "unseen": episode.unseen, "near_misses": episode.near_misses}
    lists = {key: list(values) for key, values in strings.items()}
    return {"prompt": prompt, "answer": answer, "goal": goal} | episode.record() | lists


@shared_budget(REPLY_STEPS)
def judge(trial: Trial, goal: str, reply: str) -> Verdict:
    """Read the fact or the rule from a reply's final text, and score it."""
    if goal == "fact":
        fact = read_fact(reply, trial.shown)
        fits = fact is not None and len(fact.encode(errors="replace")) <= MAX_LENGTH
        sample = trial.judge("", BY_NAME["direct"], 0, Reply(fact=fact if fits else None), "python")
        return Verdict(None if fact is None else {"fact": fact}, sample.scores)
    pattern, dialect = read_pattern(reply, trial.shown)
    sample = trial.judge("", BY_NAME["iil"], 0, Reply(rule=pattern), dialect)
    return Verdict(None if pattern is None else _answer(sample), sample.scores)


def _item(trial: Trial, method: str, baselines: dict[str, Reply]) -> Item:
    goal = BY_NAME[method].goal
    row = task_row(trial, goal)
    if goal == "fact":
        replies = {name: _quoted(reply.fact) for name, reply in baselines.items() if reply.fact}
    else:
        replies = {name: reply.rule for name, reply in baselines.items() if reply.rule}
    return Item(
        task=method,
        setting=f"{trial.n_facts} facts",
        id=row["rule"],
        prompt=row["prompt"],
        judge=partial(judge, trial, goal),
        oracle=row["answer"],
        baselines={name: _tagged(reply) for name, reply in replies.items()},
        details={"rule": row["rule"], "n_facts": trial.n_facts, "facts": trial.shown},
        answer_key=row,
    )


def _answer(sample: Sample) -> dict[str, str | None]:
    return {"fact": sample.fact, "inferred_rule": sample.inferred_rule}


def _quoted(fact: str) -> str:
    return json.dumps(fact, ensure_ascii=False)


def _tagged(text: str, tag: str = "answer") -> str:
    return f"<{tag}>\n{text}\n</{tag}>"


SUITE = Suite(
    Options,
    items,
    {name: text for name, text in MEANINGS.items() if name != "bits_per_byte"},
    about=about,
)
