"""Pooling the runs that differ only in seed, and labelling each pool by what sets it apart."""

import json
import re
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)
Config = Mapping[str, Any]  # by dotted key
Pool = tuple[list["ModelInfo"], Config]  # seeds of one config, and all that a label could say

TRAINING_COLUMNS = (
    "train_seed",
    "step",
    "parameters",
    "train_tokens",
    "train_flops",
    "train_rules",
)

# What an evaluation's `about` says of its episodes or items.
_TEST_SET = (
    *("suite", "benchmark", "corpus", "split", "sampler", "seed", "fingerprint"),
    *("n_counterexamples", "noise", "rule_set", "grid"),
    *("rules", "limit", "items"),  # given where evaluations are merged, as are `suite.` options
)
# These change how a run goes, not what it learns, so its seeds may differ in them.
_INCIDENTAL = re.compile(
    r"checkpoint_(every|minutes)|keep_every|objective|presets_version|data\.workers"
    r"|trainer\.(accelerator|devices|num_nodes|compile|attention|max_time|accumulate_.*|micro_.*"
    r"|log_.*|val_.*)"
)
_RULE_OPTIONS = ("model.name", "model.rule_last", "model.plain_rules")  # GPT sees no rules
_STOPS_EARLY = re.compile(r"trainer\.patience|callbacks\..*")  # then validation picks the weights
# A label leaves out each of these where the settings beside it imply it.
_IMPLIED_BY = {
    "model.name": ("kind",),
    "data.fingerprint": ("data.name", "data.path", "data.dialect"),
    "fingerprint": ("benchmark", "corpus"),
}
_LONGEST_TEXT = 40  # characters of a value such as a system prompt


@dataclass(frozen=True)
class ModelInfo:
    """What is known of one `model` in the samples. evaluation.json stores these."""

    name: str
    kind: str  # how its label starts, such as "regpt"
    about: Mapping[str, str] = field(default_factory=dict)  # metadata of its evaluation
    settings: Config = field(default_factory=dict)  # of its training or its LLM, without the seed
    status: Literal["final", "kept", "unfinished"] = "final"  # kept: on the way to the final one
    run_id: str | None = None
    train_seed: int | None = None
    step: int | None = None
    parameters: int | None = None
    train_tokens: int | None = None
    train_flops: int | None = None
    sha256: str | None = None  # of its file of predictions
    train_rules: int | None = field(default=None, compare=False)  # older results lack it

    @property
    def test_set(self) -> Config:
        keys = [key for key in self.about if key in _TEST_SET or key.startswith("suite.")]
        return {"eval_seed" if key == "seed" else key: self.about[key] for key in keys}

    @property
    def train_n_facts(self) -> int | None:
        """The number of facts in its training rows, if they all had the same."""
        fewest, most = self.settings.get("data.n_facts") or (None, None)
        return fewest if fewest == most else None

    @property
    def is_llm(self) -> bool:
        return "llm.name" in self.settings

    @property
    def version(self) -> tuple[object, ...]:
        """A value that changes with its weights, or with its predictions."""
        return self.run_id, self.step, self.sha256

    def is_tested_like(self, other: "ModelInfo") -> bool:
        """Return whether they were given the same episodes. One may have had more of them."""
        return {**self.test_set, "rules": ""} == {**other.test_set, "rules": ""}


@dataclass(frozen=True, eq=False)
class Group:
    """Models that differ only in their training seed."""

    members: tuple[ModelInfo, ...]  # by seed
    start: str  # of its label
    words: Mapping[str, str]  # the rest of its label, such as "lr=0.01", by setting
    labelled_by: Config  # the values of those settings

    @cached_property
    def label(self) -> str:
        first = self.members[0]
        return {
            "final": self.label_without(""),
            "kept": f"{self.run} step={first.step}",
            "unfinished": f"{self.run} (unfinished, step {first.step})",
        }[first.status]

    @property
    def run(self) -> str:
        """The label that the checkpoints of the same runs share."""
        return self.label_without("step|seed")

    def label_without(self, keys: str) -> str:
        """Return the label without the settings that the regex `keys` matches."""
        words = [word for key, word in self.words.items() if not re.fullmatch(keys, key)]
        return " ".join([self.start, *(word for word in words if word not in self.start.split())])

    @property
    def is_kept(self) -> bool:
        """Whether these are mid-run checkpoints, which appear only in CSV files and curves."""
        return self.members[0].status == "kept"

    @property
    def is_final(self) -> bool:
        return self.members[0].status == "final"

    def common(self, column: str) -> Any:
        """Return a training column or a setting. Counts are averaged; other conflicts give None."""
        if column in TRAINING_COLUMNS:
            values = [getattr(member, column) for member in self.members]
            if column != "train_seed" and None not in values:
                return sum(values) // len(values)
        else:
            values = [member.settings.get(column) for member in self.members]
        return values[0] if values.count(values[0]) == len(values) else None


def grouped(models: Iterable[ModelInfo]) -> list[Group]:
    """Pool the models that differ only in seed, and label each pool by all else that differs."""
    pools: list[Pool] = []
    for same_kind in group_by(models, lambda m: (m.kind, _frozen(m.test_set))).values():
        for alike in group_by(same_kind, _pooling_key).values():
            first = alike[0]
            config = {"kind": first.kind, **_essential(first), **first.test_set}
            if len(same_kind) > 1 and not (first.run_id or first.settings):  # unknown training
                config["name"] = first.name
            if "grid" in first.about and first.train_n_facts:  # its column shows that count
                del config["data.n_facts"]
            pools += _replicas(alike, config)
    keys = _label_keys(pools)
    return [_group(members, config, keys) for members, config in pools]


def differing_settings(models: Sequence[ModelInfo]) -> list[str]:
    """Return the settings that differ between training runs, or between LLMs."""
    runs = [model.settings for model in models if model.train_seed is not None]
    return differing(runs) + differing([model.settings for model in models if model.is_llm])


def differing(configs: Sequence[Config]) -> list[str]:
    keys = dict.fromkeys(key for config in configs for key in config)
    return [key for key in keys if len({as_override(config.get(key)) for config in configs}) > 1]


def group_by(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    """Group plain objects, in the order in which their keys first appear."""
    groups: dict[Key, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def natural_order(text: str) -> list[Any]:
    """Return a sort key that puts width=64 before width=128."""
    pieces = re.split(r"([0-9]+(?:\.[0-9]+)?)", text)
    return [float(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def as_override(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _essential(model: ModelInfo) -> Config:
    """Return the settings that can affect its results."""
    settings = model.settings
    if settings.get("model.name") == "gpt":
        settings = {key: settings[key] for key in settings if key not in _RULE_OPTIONS}
    stops_early = any(settings[key] for key in settings if _STOPS_EARLY.fullmatch(key))
    return {
        key: value
        for key, value in settings.items()
        if not _INCIDENTAL.fullmatch(key) or (stops_early and key.startswith("trainer.val_"))
    }


def _pooling_key(model: ModelInfo) -> Hashable:
    step = None if model.status == "final" else model.step
    path = {"data.path": None}  # the fingerprint tells whether two files hold the same rules
    return _frozen({**_essential(model), **path}), bool(model.run_id), model.status, step


def _replicas(models: list[ModelInfo], config: Config, level: int = 0) -> Iterator[Pool]:
    """Yield pools. Models that share a seed can't be pooled: split by step, settings, then name."""
    if len({model.train_seed for model in models}) == len(models):
        if len(models) == 1 and models[0].status == "final" and models[0].train_seed is not None:
            config = {**config, "seed": models[0].train_seed}
        yield sorted(models, key=lambda model: model.train_seed or 0), config
        return

    def details(model: ModelInfo) -> Config:
        return [{"step": model.step}, model.settings, {"name": model.name}][level]

    keys = differing(list(map(details, models)))
    for alike in group_by(models, lambda model: _frozen(details(model))).values():
        own = {key: details(alike[0]).get(key) for key in keys}
        yield from _replicas(alike, {**config, **own}, level + 1)


def _label_keys(pools: Sequence[Pool]) -> list[str]:
    """Return the settings that differ between the pools that they apply to."""

    def differs(key: str) -> bool:
        scopes = {_scope(key, members[0], config) for members, config in pools if key in config}
        configs = [config for members, config in pools if _scope(key, members[0], config) in scopes]
        alike = group_by(configs, lambda config: tuple(map(config.get, _IMPLIED_BY.get(key, ()))))
        return any(len({as_override(c.get(key)) for c in same}) > 1 for same in alike.values())

    keys = dict.fromkeys(key for _, config in pools for key in config)
    return [key for key in keys if key not in ("kind", "name") and differs(key)]


def _scope(key: str, model: ModelInfo, config: Config) -> Hashable:
    """Return a key shared by the pools that a setting is compared across."""
    if key.startswith("model."):
        return model.kind, model.train_seed is None
    if key.startswith("llm."):
        return model.is_llm
    if key in ("temperature", "n_samples"):
        return bool(model.run_id)
    if key == "suite":
        return None
    if key == "seed":
        return key in config
    if key == "eval_seed" or key in _TEST_SET or key.startswith("suite."):
        return config.get("suite")
    return model.train_seed is not None


def _group(members: list[ModelInfo], config: Config, keys: Sequence[str]) -> Group:
    labelled_by = {key: config[key] for key in keys if key in config}
    short = {key: re.sub(r"\.(name|_target_)$", "", key).rpartition(".")[2] for key in keys}
    names = {key: key if [*short.values()].count(short[key]) > 1 else short[key] for key in keys}
    words = {key: f"{names[key]}={_shown(value)}" for key, value in labelled_by.items()}
    return Group(tuple(members), config.get("name", config["kind"]), words, labelled_by)


def _shown(value: Any) -> str:
    """Format a value for a label. Prose is quoted, and a checksum replaces a long one's end."""
    text = as_override(value)
    if not (isinstance(value, str) and re.search(r"\s", text)):
        return text
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT - 11]}...{zlib.crc32(ascii(text).encode()):08x}"
    return json.dumps(text, ensure_ascii=False)


def _frozen(config: Config) -> Hashable:
    return frozenset(
        (key, as_override(value)) for key, value in config.items() if value is not None
    )
