"""Pooling the runs that differ only in seed, and labelling each pool by what sets it apart."""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Config = Mapping[str, Any]  # by dotted key

TRAINING_COLUMNS = ("train_seed", "step", "parameters", "train_tokens", "train_flops")

# What an evaluation's `about` says of its episodes or items.
_TEST_SET = (
    *("suite", "benchmark", "corpus", "split", "sampler", "seed", "fingerprint"),
    *("n_counterexamples", "noise"),
    *("rules", "items"),  # given where evaluations are merged
)
# These change how a run goes, not what it learns, so its seeds may differ in them.
_INCIDENTAL = re.compile(
    r"checkpoint_(every|minutes)|keep_every|objective|presets_version|data\.(workers|path)"
    r"|trainer\.(accelerator|devices|num_nodes|compile|attention|max_time|accumulate_.*|micro_.*"
    r"|log_.*|val_.*)"
)
_SCALE = re.compile(
    r"step|backbone\.(layers|width|heads|mlp_width)|data\.batch_tokens|trainer\.max_(steps|tokens)"
)
_LABELLED_FIRST = ("model.", "backbone.", "data.name", "data.path", "optimizer.", "trainer.")


@dataclass(frozen=True)
class ModelInfo:
    """What is known of one `model` in the samples. evaluation.json stores these."""

    name: str
    kind: str  # how its label starts, such as "regpt"
    about: Mapping[str, str] = field(default_factory=dict)  # its evaluation
    settings: Config = field(default_factory=dict)  # of its training, without the seed
    status: Literal["final", "kept", "unfinished"] = "final"  # kept: on the way to the final one
    run_id: str | None = None
    train_seed: int | None = None
    step: int | None = None
    parameters: int | None = None
    train_tokens: int | None = None
    train_flops: int | None = None
    sha256: str | None = None  # of its file of predictions

    @property
    def test_set(self) -> Config:
        keys = [key for key in _TEST_SET if key in self.about]
        return {"eval_seed" if key == "seed" else key: self.about[key] for key in keys}

    @property
    def version(self) -> tuple[object, ...]:
        """Changes with its weights, or with its predictions."""
        return self.run_id, self.step, self.sha256

    def is_tested_like(self, other: "ModelInfo") -> bool:
        """Whether they were given the same episodes. One may have had more of them."""
        return {**self.test_set, "rules": ""} == {**other.test_set, "rules": ""}


@dataclass(frozen=True, eq=False)
class Group:
    """Models that differ only in their training seed."""

    members: tuple[ModelInfo, ...]  # by seed
    label: str
    labelled_by: Config
    run: str  # the label without a step, which the checkpoints of the same runs share
    family: str  # the label without size and budget

    def common(self, column: str) -> Any:
        """One of `TRAINING_COLUMNS` or a setting. Counts are averaged; other conflicts are None."""
        if column in TRAINING_COLUMNS:
            values = [getattr(member, column) for member in self.members]
            if column != "train_seed" and None not in values:
                return sum(values) // len(values)
        else:
            values = [member.settings.get(column) for member in self.members]
        return values[0] if values.count(values[0]) == len(values) else None


def grouped(models: Iterable[ModelInfo]) -> list[Group]:
    groups = []
    test_sets = partition(models, lambda model: _frozen(model.test_set))
    tested_on = _distinguishing([members[0].test_set for members in test_sets])
    for members, test_set in zip(test_sets, tested_on, strict=True):
        for same_kind in partition(members, lambda model: model.kind):
            pools = list(_pools([model for model in same_kind if model.run_id]))
            labels = _distinguishing([settings for settings, _ in pools])
            for label, (_, pool) in zip(labels, pools, strict=True):
                groups.append(_group(pool, label, test_set))
            for model in (model for model in same_kind if not model.run_id):  # its training unknown
                label = {"name": model.name} if len(same_kind) > 1 else {}
                groups.append(_group([model], label, test_set))
    return groups


def differing_settings(models: Iterable[ModelInfo]) -> list[str]:
    return _differing([model.settings for model in models if model.train_seed is not None])


def partition(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items by key, in the order in which they first appear."""
    parts: dict[Hashable, list[T]] = {}
    for item in items:
        parts.setdefault(key(item), []).append(item)
    return list(parts.values())


def as_override(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _pools(models: list[ModelInfo], level: int = 0) -> Iterator[tuple[Config, list[ModelInfo]]]:
    """Models that share a seed aren't each other's replicas, so they are split more finely."""

    def identity(model: ModelInfo) -> Config:
        settings = {k: v for k, v in model.settings.items() if not _INCIDENTAL.fullmatch(k)}
        finer = [{}, {"step": model.step}, model.settings, {"name": model.name}]
        return settings | {k: v for more in finer[: level + 1] for k, v in more.items()}

    def key(model: ModelInfo) -> Hashable:
        return _frozen(identity(model)), model.status, model.status != "final" and model.step

    for pool in partition(models, key):
        if len({model.train_seed for model in pool}) == len(pool):
            yield identity(pool[0]), sorted(pool, key=lambda model: model.train_seed or 0)
        else:
            yield from _pools(pool, level + 1)


def _group(pool: list[ModelInfo], labelled_by: Config, test_set: Config) -> Group:
    first = pool[0]

    def label(without: Callable[[str], object]) -> str:
        if "name" in labelled_by:
            return first.name
        shown = {key: value for key, value in labelled_by.items() if not without(key)}
        return " ".join([first.kind, *_spelt({**shown, **test_set})])

    run = label(without=lambda key: key == "step")
    full = {
        "final": label(without=lambda key: False),
        "kept": f"{run} step={first.step}",
        "unfinished": f"{run} (unfinished, step {first.step})",
    }[first.status]
    return Group(tuple(pool), full, labelled_by, run, label(without=_SCALE.fullmatch))


def _distinguishing(configs: Sequence[Config]) -> list[Config]:
    """For each config, few settings that tell it from the others: those that split them most."""
    keys = sorted(_differing(configs), key=_preference)
    if not keys:
        return [{} for _ in configs]
    key = max(keys, key=lambda key: len({as_override(config.get(key)) for config in configs}))
    labels: dict[int, Config] = {}
    for part in partition(range(len(configs)), lambda at: as_override(configs[at].get(key))):
        for at, rest in zip(part, _distinguishing([configs[at] for at in part]), strict=True):
            labels[at] = {key: configs[at].get(key), **rest}
    return [labels[at] for at in range(len(configs))]


def _differing(configs: Sequence[Config]) -> list[str]:
    keys = dict.fromkeys(key for config in configs for key in config)
    return [key for key in keys if len({as_override(config.get(key)) for config in configs}) > 1]


def _preference(key: str) -> list[bool]:
    return [not key.startswith(prefix) for prefix in _LABELLED_FIRST]


def _spelt(settings: Config) -> Iterator[str]:
    """`optimizer.lr` as lr, and `data.name` as data."""
    for key, value in settings.items():
        if value is not None:
            yield f"{key.removesuffix('.name').rpartition('.')[2]}={as_override(value)}"


def _frozen(config: Config) -> Hashable:
    return frozenset(
        (key, as_override(value)) for key, value in config.items() if value is not None
    )
