"""A frozen test set: some of a published corpus's test rules, and a hash of their episodes.

conf/benchmark/NAME.yaml pins the hash. NAME.txt beside it lists the rules, each by its `rule_id`.
"""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Annotated

import yaml
from pydantic import Field

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.errors import UserError
from reanalogy.scoring import Episode, make_episodes
from reanalogy.settings import Settings


class Benchmark(Settings):
    name: Annotated[str, Field(pattern=r"^\w+$")]
    corpus: str
    sha256: str

    def about(self) -> dict[str, str]:
        return {"benchmark": self.name, "benchmark_sha256": self.sha256}


def benchmark_named(name: str) -> Benchmark | None:
    """Return the benchmark that conf/benchmark has under this name, if any."""
    preset = files("reanalogy.conf") / "benchmark" / f"{name}.yaml"
    if name.isidentifier() and preset.is_file():
        return Benchmark.parse(yaml.safe_load(preset.read_text())["benchmark"])
    return None


@cache
def load_benchmark(benchmark: Benchmark) -> tuple[Corpus, tuple[Episode, ...]]:
    """Return its corpus and all its episodes, after checking them against the pinned hash."""
    listing = files("reanalogy.conf") / "benchmark" / f"{benchmark.name}.txt"
    if not listing.is_file():
        raise UserError(f"There is no benchmark {benchmark.name}. Use benchmark=reanalogy_v1.")
    ids, corpus = set(listing.read_text().split()), load_corpus(benchmark.corpus)
    patterns = [pattern for pattern in corpus.test if rule_id(pattern) in ids]
    episodes = make_episodes(patterns, corpus.dialect, n_rules=None, seed=0)
    if (found := episodes_sha256(episodes)) != benchmark.sha256:
        raise UserError(
            f"The episodes of {benchmark.name} hash to {found} here, not to {benchmark.sha256}, so "
            "their scores couldn't be compared with anyone's. Undo any change to ReAnalogy's "
            "sampler, and delete its cache of corpora."
        )
    return corpus, tuple(episodes)


def rule_id(pattern: str) -> str:
    return hashlib.sha256(pattern.encode()).hexdigest()[:8]


def episodes_sha256(episodes: Iterable[Episode]) -> str:
    """Return a hash of every rule, fact and near miss, in order."""
    keys = ("rule", "facts", "unseen", "near_misses")
    records = (episode.record() for episode in episodes)
    content = json.dumps([[record[key] for key in keys] for record in records])
    return hashlib.sha256(content.encode()).hexdigest()
