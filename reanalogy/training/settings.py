"""Every setting of `train`, with its type and range. The defaults live in conf/.

This imports no torch, so that a mistake is reported at once.
"""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from reanalogy import migrations
from reanalogy.errors import UserError
from reanalogy.runs.settings import DeviceSettings, LoggerSettings
from reanalogy.settings import (
    CorpusSettings,
    CounterexampleCount,
    FactCount,
    OpenSettings,
    RewardSettings,
    Settings,
    Share,
    flattened,
)

_DEFINING = {"seed", "init_from", "data", "model", "backbone", "optimizer", "scheduler"}
# These may change, since a resume compares the corpus itself.
_INCIDENTAL = {"data.workers", "data.path", "data.dialect", "data.column"}
CORPUS_KEYS = {f"data.{name}" for name in CorpusSettings.model_fields}
_MODEL_KEYS = {"model.name", "model.rule_last", "model.plain_rules"}
_LAYOUT_KEYS = {"data.n_facts", "data.n_counterexamples", "data.noise", "data.sampler"}

_NO_EPOCHS = "it would break exact resume, since the stream has no epochs. Count in steps"
# Arguments of Lightning's `Trainer` that can't be given, and why.
_REFUSED = {
    **dict.fromkeys(["max_epochs", "min_epochs", "limit_train_batches"], _NO_EPOCHS),
    **dict.fromkeys(["check_val_every_n_epoch", "reload_dataloaders_every_n_epochs"], _NO_EPOCHS),
    "overfit_batches": "it would break exact resume, since a batch follows from its step",
    "use_distributed_sampler": "the stream shards itself, which exact resume needs",
    "gradient_clip_algorithm": "the module clips by norm, once it has the step's true token count",
    "barebones": "a resume needs the checkpoints and the log",
    "enable_checkpointing": "a resume needs the checkpoints. Raise checkpoint_every",
    "default_root_dir": "a resume looks in the run folder. Set run_dir",
    "callbacks": "ours would go, and exact resume with them. Use +callbacks.NAME._target_=",
    "logger": "metrics.jsonl would go. Use logger=csv, or +logger._target_=",
}


def _range(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value, value]


class DataSettings(CorpusSettings):
    name: str
    n_rules: PositiveInt | None = None
    sampler: Literal["reanalogy", "exrex", "authors"]
    n_facts: Annotated[tuple[FactCount, FactCount], BeforeValidator(_range)]
    n_counterexamples: CounterexampleCount | None = None
    noise: Share | None = None
    varied_rules: Share | None = None
    natural_facts: Share | None = None
    batch_tokens: Annotated[int, Field(ge=1024, le=2**22)]
    workers: NonNegativeInt | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.n_facts[0] > self.n_facts[1]:
            raise ValueError("n_facts is [fewest,most], in that order")
        return self


class ModelSettings(OpenSettings):
    """`_target_` names a subclass of `LanguageModel`, to which any added keys go."""

    name: Literal["gpt", "regpt", "regpt_reward"]
    rule_last: Share = 1.0
    plain_rules: bool = False
    reward: RewardSettings | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.name == "regpt_reward") != bool(self.reward):
            raise ValueError("only regpt_reward has a reward. Choose it with experiment=reward")
        return self


class BackboneSettings(OpenSettings):
    """`_target_` names an `nn.Module`, which is built from `config` alone."""

    architecture: str
    layers: PositiveInt
    width: PositiveInt
    heads: PositiveInt
    mlp_width: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)]
    config: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in sorted(self.custom.keys() - {"_target_", "_partial_"}):
            raise ValueError(f"give your class its arguments as +backbone.config.{key}")
        if self.width % (2 * self.heads):
            raise ValueError(f"width must be a multiple of twice the {self.heads} heads")
        if self.architecture == "lfm2" and self.dropout:
            raise ValueError("lfm2 has no dropout, so leave it at 0")
        if self.architecture == "lfm2" and self.layers < 2:
            raise ValueError("lfm2 needs at least 2 layers, since the first has no attention")
        return self


class OptimizerSettings(OpenSettings):
    """`_target_` names an optimizer, which gets `lr`, `weight_decay` and any added keys."""

    name: Literal["adam", "muon"]
    lr: Annotated[float, Field(gt=0)]
    weight_decay: Annotated[float, Field(ge=0)]
    warmup_steps: NonNegativeInt
    decay_share: Share


class TrainerSettings(DeviceSettings, OpenSettings):
    """Any added keys are arguments of Lightning's `Trainer`."""

    needs_target = False

    precision: Literal["auto", "32", "32-true", "bf16-mixed", "16-mixed"] | Literal[32]
    compile: bool | Literal["auto"]
    max_steps: PositiveInt
    max_time: str | None
    accumulate_grad_batches: PositiveInt
    gradient_clip_val: Annotated[float, Field(gt=0)] | None
    log_every_n_steps: PositiveInt
    val_check_interval: PositiveInt
    val_rules: NonNegativeInt
    patience: PositiveInt | None
    val_decoded_rules: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    micro_batch_tokens: Annotated[int, Field(ge=1024)] | None = None
    attention: Literal["flash", "cudnn", "efficient"] = "flash"

    @property
    def max_seconds(self) -> float:
        if self.max_time is None:
            return float("inf")
        parts = map(int, reversed(self.max_time.split(":")))
        return sum(part * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))

    @model_validator(mode="after")
    def _check(self) -> Self:
        parts = (self.max_time or "0:0:0").split(":")
        if len(parts) not in (3, 4) or not all(part.isdecimal() for part in parts):
            raise ValueError("max_time is HH:MM:SS or DD:HH:MM:SS, as in 00:20:00")
        for name in sorted(self.custom.keys() & _REFUSED.keys()):
            raise UserError(f"Can't use trainer.{name}: {_REFUSED[name]}.")
        if self.custom.get("min_steps") and self.max_tokens:
            raise ValueError("min_steps would train on past max_tokens at a rate of zero. Drop one")
        strategy = str(self.custom.get("strategy")).lower()
        if any(word in strategy for word in ("fsdp", "deepspeed", "modelparallel")):
            raise ValueError("sharded training (FSDP, DeepSpeed) isn't supported. Use DDP")
        if any(word in strategy for word in ("spawn", "fork", "notebook")):
            raise ValueError("the ranks are started before the Trainer, so use the strategy ddp")
        return self


class TrainSettings(Settings):
    """A setting with a default here may be missing from a stored run, and then had that value."""

    seed: int
    run_dir: str | None
    checkpoint_every: PositiveInt | None
    checkpoint_minutes: Annotated[float, Field(gt=0)] | None = None
    keep_every: PositiveInt | None = None
    init_from: str | None = None
    objective: str | None = None
    data: DataSettings
    model: ModelSettings
    backbone: BackboneSettings
    optimizer: OptimizerSettings
    scheduler: dict[str, Any] = Field(default_factory=dict)
    trainer: TrainerSettings
    logger: LoggerSettings
    callbacks: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    presets_version: int = migrations.PRESETS_VERSION  # that the run began with
    inherited: tuple[str, ...] = Field((), exclude=True)  # the keys that `init_from` decides

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model.reward and not (self.init_from or self.model.reward.after_steps):
            raise UserError(
                "Reward training is a second stage. Set init_from to a ReGPT's run or to shipped, "
                "or put a first stage before it with model.reward.after_steps."
            )
        if self.model.reward and self.trainer.patience:
            raise UserError(
                "trainer.patience watches val/loss, which reward training raises. Set it to null."
            )
        return self

    def inheriting(self, chosen: Collection[str]) -> Self:
        """Mark the settings that `init_from` decides: all it can, except the keys `chosen`."""
        if not self.init_from:
            return self
        keys = _LAYOUT_KEYS | {"optimizer.lr"}
        if "model" not in chosen:
            keys |= _MODEL_KEYS
        if "data" not in chosen and "data.name" not in chosen:
            keys |= {*CORPUS_KEYS, "data.n_rules"}
        return self.model_copy(update={"inherited": tuple(sorted(keys.difference(chosen)))})

    def as_begun(self, stored: Mapping[str, Any], overridden: Collection[str]) -> Self:
        """Return these settings with a stored run's values where it inherited or presets changed.

        The run's original command then still resumes it. `overridden` keys are left alone.
        """
        version = migrations.presets_version(stored)
        kept = migrations.changed_in_presets(stored, overridden).union(self.inherited)
        values = {key: value for key, value in flattened(stored) if key in kept}
        return self.model_copy(update={"presets_version": version}).with_values(values)

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """Return a copy with other values for some keys of the form `group.name`."""
        config: dict[str, Any] = self.model_dump() | {"inherited": self.inherited}
        for key, value in values.items():
            group, name = key.split(".")
            config[group][name] = value
        return self.parse(config)

    def differences(self, stored: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
        """Return each setting that differs from a stored run's, with its value then and now."""
        then, now = dict(flattened(stored)), dict(flattened(self.model_dump(mode="json")))
        # A setting that the stored run lacks had its default.
        keys = [*then, *dict(flattened(self.model_dump(exclude_defaults=True)))]
        if self.init_from:  # the source decides the backbone, apart from its class
            keys = [k for k in keys if k == "backbone._target_" or not k.startswith("backbone.")]
        return {key: (then.get(key), now.get(key)) for key in keys if then.get(key) != now.get(key)}


def defines_run(key: str) -> bool:
    """Return whether a setting decides what a run computes, rather than how fast or how long."""
    in_defining_group = key.partition(".")[0] in _DEFINING and key not in _INCIDENTAL
    return in_defining_group or key == "trainer.gradient_clip_val"
