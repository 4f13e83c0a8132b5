"""The format of checkpoints and exports. No other module names their keys.

A checkpoint is a Lightning checkpoint with further keys: those of `module_keys`, which any
`Trainer` saves, and those of `run_keys`. It holds only tensors and plain values, and loading one
never imports what it names. Older versions are read through `reanalogy.migrations`.
"""

import json
import math
import warnings
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from torch import nn

from reanalogy import migrations
from reanalogy.corpus import Corpus
from reanalogy.corpus.trained import hashes_key
from reanalogy.data.stream import STREAM_VERSION
from reanalogy.errors import UserError
from reanalogy.models import backbones
from reanalogy.rules import SAMPLER_VERSION, Dialect
from reanalogy.utils.files import write_text

FORMAT_VERSION = 2
EXPORT_METADATA = "reanalogy.json"  # beside the `transformers` files of an export

_NOT_EXPORTED = ("backbone_config", "state_dict", "optimizer_state", "val_losses")
_AUGMENTATIONS = ("varied_rules", "natural_facts")  # both show rules in their plain spelling


class DamagedCheckpoint(UserError):
    def __str__(self) -> str:
        return (
            f"{self.args[0]} is cut short, damaged or not a ReAnalogy checkpoint. "
            "Copy it again, or use another of the run's checkpoints."
        )


@dataclass(frozen=True)
class Stage:
    """One training run in a model's history. `init_from` starts another."""

    source: Mapping[str, Any]  # the arguments of `load_corpus`
    fingerprint: str
    dialect: Dialect
    reward: bool = False
    plain_rules: bool = True  # where that wasn't recorded, it is the safe guess
    presets_version: int = 1
    train_tokens: int | None = None
    train_flops: int | None = None
    n_rules: int | None = None  # if it trained on only the first few of the training rules

    @property
    def hashes_key(self) -> str:
        return hashes_key(self.fingerprint, self.n_rules)


@dataclass(frozen=True)
class Checkpoint:
    """A trained model and its run's metadata, from a .ckpt file or an export."""

    run_id: str  # also the run's id in W&B; "none" if a user's own `Trainer` saved it
    global_step: int
    config: dict[str, Any]  # the run's settings
    corpus_fingerprint: str
    dialect: Dialect
    backbone_config: dict[str, Any]  # from `plain_config`
    state_dict: dict[str, torch.Tensor]  # the backbone's
    module_state_dict: dict[str, torch.Tensor] = field(default_factory=dict)  # any other weights
    optimizer_state: dict[str, Any] = field(default_factory=dict)
    val_losses: dict[int, float] = field(default_factory=dict)  # by step
    stream_version: int = 1
    sampler_version: int = 1
    train_tokens: int | None = None  # real ones, in this run alone
    train_flops: int | None = None
    counted_from_step: int = 0  # above 0 if the run began before tokens were counted
    earlier_stages: list[dict[str, Any]] = field(default_factory=list)
    stopped_early: bool = False  # by an `EarlyStopping` callback

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a .ckpt file, or an exported folder."""
        with _reporting_damage(path):
            contents = _read_export(path) if path.is_dir() else read_checkpoint(path)
            return cls(**{f.name: contents[f.name] for f in fields(cls) if f.name in contents})

    def export(self, folder: Path) -> None:
        """Write a folder that plain `transformers` loads. It can be evaluated, but not resumed."""
        from reanalogy.models.export import export  # its tokenizer is slow to import

        if self.backbone_target:
            raise UserError("transformers can't load a backbone of your own. Share the .ckpt file.")
        metadata = {k: v for k, v in vars(self).items() if not k.endswith(_NOT_EXPORTED)}
        private = ("run_dir", "logger")
        metadata["config"] = {k: v for k, v in self.config.items() if k not in private}
        try:
            export(self.backbone(), folder)
        except SafetensorError as error:
            raise UserError(f"Can't write the export: {error}. Check the disk.") from error
        text = json.dumps({"format_version": FORMAT_VERSION, **metadata}, indent=2)
        write_text(folder / EXPORT_METADATA, text + "\n")

    def backbone(self, cls: Callable[..., nn.Module] | None = None) -> nn.Module:
        """Return the trained backbone. If that is of the user's own class, `cls` must be it."""
        backbone = backbones.backbone_from(self.backbone_config, cls)
        load_weights(backbone, self.state_dict)
        # Untrained weights that are zero may have hidden that it sees ahead.
        return backbones.checked(backbone) if self.backbone_target else backbone

    @property
    def backbone_target(self) -> str | None:
        """The name that the user's own backbone class had, or None. Never import it."""
        return self.backbone_config.get("_target_")

    @property
    def parameters(self) -> int:
        """The number of the backbone's parameters."""
        if self.backbone_target:
            return self.backbone_config["parameters"]
        with torch.device("meta"):
            return backbones.count_parameters(backbones.backbone_from(self.backbone_config))

    @property
    def rule_dialect(self) -> Dialect | None:
        """The dialect in which the model writes rules; None for GPT, which writes none."""
        return None if self.config["model"]["name"] == "gpt" else self.dialect

    @property
    def kind(self) -> str:
        """The model's name in results. Weights that ever had a reward aren't the paper's models."""
        name = self.config["model"]["name"].removesuffix("_reward")
        return f"{name}_reward" if any(stage.reward for stage in self.stages) else name

    @property
    def stages(self) -> list[Stage]:
        return stages_of(vars(self))

    @property
    def is_last(self) -> bool:
        """Whether its run had reached a limit, or stopped early."""
        limits = self.config.get("trainer", {})
        return (
            self.global_step >= limits.get("max_steps", 0)
            or (self.train_tokens or 0) >= (limits.get("max_tokens") or math.inf)
            or self.stopped_early
            or has_plateaued(self.val_losses, limits)
        )


def has_plateaued(val_losses: dict[int, float], trainer: Mapping[str, Any]) -> bool:
    """Return whether the last `patience` scheduled validations all missed the best before them."""
    losses = [loss for at, loss in val_losses.items() if at % trainer["val_check_interval"] == 0]
    if not (trainer["patience"] and losses):
        return False
    return losses.index(min(losses)) < len(losses) - trainer["patience"]


def stages_of(contents: Mapping[str, Any]) -> list[Stage]:
    """Return each run that a checkpoint's weights were trained in, the latest first."""
    earlier = [Stage(**record) for record in contents.get("earlier_stages", [])]
    if "config" not in contents:  # it was trained on the user's own data loader
        return earlier
    config = contents["config"]
    model, data = config.get("model", {}), config["data"]
    is_from_hub = config.get("init_from") and not earlier  # its pretraining can't be counted
    is_counted = not is_from_hub and not contents.get("counted_from_step")
    latest = Stage(
        source={key: data.get(key) for key in ("name", "path", "dialect", "column")},
        fingerprint=contents["corpus_fingerprint"],
        dialect=contents["dialect"],
        reward=bool(model.get("reward")),
        plain_rules=bool(model.get("plain_rules") or any(map(data.get, _AUGMENTATIONS))),
        presets_version=migrations.presets_version(config),
        train_tokens=contents.get("train_tokens") if is_counted else None,
        train_flops=contents.get("train_flops") if is_counted else None,
        n_rules=data.get("n_rules"),
    )
    return [latest, *earlier]


def run_keys(run_id: str, config: dict[str, Any], corpus: Corpus) -> dict[str, Any]:
    """Return the keys that describe a run of `reanalogy train`."""
    return {
        "run_id": run_id,
        "config": config,
        "corpus_fingerprint": corpus.fingerprint,
        "dialect": corpus.dialect,
        "stream_version": STREAM_VERSION,
        "sampler_version": SAMPLER_VERSION,
    }


def module_keys(module: Any) -> dict[str, Any]:
    """Return the keys that describe a `LanguageModel`, apart from its weights."""
    tokens, flops = module.totals()
    arguments = {key: getattr(module, key) for key in ("seed", "max_steps", "clip", "max_tokens")}
    return {
        "format_version": FORMAT_VERSION,
        "backbone_config": backbones.plain_config(module.backbone),
        "hyper_parameters": {"recipe": module.recipe.plain_values(), **arguments},
        "earlier_stages": list(map(asdict, module.earlier_stages)),
        "train_tokens": tokens,
        "train_flops": flops,
        "attended_pairs": int(module.counts[1]),
        "counted_from_step": module.counted_from_step,
    }


def save_module(module: Any, contents: dict[str, Any]) -> None:
    """Add a `LanguageModel`'s keys to the checkpoint that Lightning is saving.

    `state_dict` gets the backbone's weights under their own names, so that it loads without us.
    """
    weights, contents["state_dict"], contents["module_state_dict"] = contents["state_dict"], {}, {}
    for name, weight in weights.items():
        key = "state_dict" if name.startswith("backbone.") else "module_state_dict"
        contents[key][name.removeprefix("backbone.")] = weight
    contents["optimizer_state"] = contents.get("optimizer_states", [{}])[0]
    contents |= module_keys(module)


def restore_module(module: Any, contents: dict[str, Any]) -> None:
    """Undo `save_module`, before Lightning loads the weights."""
    contents["state_dict"] = module_weights(contents)
    load_weights(module, contents["state_dict"], module.strict_loading)  # for a clear error
    counts = [contents.get(key) or 0 for key in ("train_tokens", "attended_pairs")]
    module.counts = torch.tensor(counts)
    module.counted_from_step = contents.get("counted_from_step", 0)
    module.earlier_stages = [Stage(**record) for record in contents.get("earlier_stages", [])]


def module_weights(contents: Mapping[str, Any]) -> dict[str, torch.Tensor]:
    """Return the weights under the names that a `LanguageModel` has for them."""
    backbone = {f"backbone.{name}": weight for name, weight in contents["state_dict"].items()}
    return backbone | contents.get("module_state_dict", {})


def load_weights(module: nn.Module, weights: Mapping[str, Any], strict: bool = True) -> None:
    try:
        module.load_state_dict(weights, strict)
    except RuntimeError as error:
        reason = " ".join(str(error).split())[:300]
        raise UserError(f"{reason} Use the classes as they were when it was trained.") from error


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read a .ckpt file of any version onto the CPU, with the keys of the current version."""
    with path.open("rb") as file, _reporting_damage(path), warnings.catch_warnings(action="ignore"):
        if zipfile.ZipFile(file).testzip():  # torch writes these checksums, but never checks them
            raise DamagedCheckpoint(path)
        file.seek(0)
        contents = torch.load(file, map_location="cpu", weights_only=True)
        _require_known_version(path, contents)
        contents = migrations.upgrade_checkpoint(contents)
        if "FactDataModule" in contents:
            return _run_keys_from_data(contents["FactDataModule"]) | contents
        return contents


def _run_keys_from_data(data: dict[str, Any]) -> dict[str, Any]:
    """Derive `run_keys` from the DataModule's state, for a checkpoint of a plain `Trainer`."""
    layout, options = data["layout"], data["options"]
    model = {
        "name": "regpt" if layout["with_rule"] else "gpt",
        "rule_last": layout["rule_last"],
        "plain_rules": layout["plain_rules"],
    }
    settings = {"name": data["name"], "path": None, "dialect": data["dialect"]}
    settings |= {key: layout[key] or None for key in ("n_facts", "n_counterexamples", "noise")}
    settings |= {key: options.get(key) for key in ("sampler", *_AUGMENTATIONS)}
    settings["n_rules"] = data.get("n_rules")
    return data | {"run_id": "none", "config": {"model": model, "data": settings}}


def _read_export(folder: Path) -> dict[str, Any]:
    metadata = json.loads((folder / EXPORT_METADATA).read_bytes())
    _require_known_version(folder, metadata)
    backbone = backbones.read_backbone(folder)
    weights = {
        "backbone_config": backbones.plain_config(backbone),
        "state_dict": backbone.state_dict(),
    }
    return metadata | weights


def _require_known_version(path: Path, contents: Mapping[str, Any]) -> None:
    if contents["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{path} has checkpoint format {contents['format_version']}, and this ReAnalogy reads "
            f"up to {FORMAT_VERSION}. Upgrade ReAnalogy."
        )


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (PermissionError, FileNotFoundError, UserError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise DamagedCheckpoint(path) from error
