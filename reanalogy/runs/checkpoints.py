"""A trained model with what is known of its run, from a checkpoint file or an exported folder."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from transformers import PreTrainedModel

from reanalogy.errors import UserError
from reanalogy.models import shipped
from reanalogy.models.backbones import backbone_from, plain_config, read_backbone
from reanalogy.models.checkpoint_io import (
    FORMAT_VERSION,
    DamagedCheckpoint,
    read_checkpoint,
    require_known_version,
    stages_of,
)
from reanalogy.rules import Dialect
from reanalogy.runs.folder import BEST, LAST, ORIGIN
from reanalogy.runs.stages import Stage
from reanalogy.utils.files import write_text

_NOT_EXPORTED = ("backbone_config", "state_dict", "optimizer_state", "val_losses")


@dataclass(frozen=True)
class Checkpoint:
    run_id: str  # also the run's id in W&B
    global_step: int
    config: dict[str, Any]  # the run's settings
    corpus_fingerprint: str
    dialect: Dialect
    backbone_config: dict[str, Any]  # as `transformers` has it
    state_dict: dict[str, torch.Tensor]
    optimizer_state: dict[str, Any]
    val_losses: dict[int, float]  # by step
    stream_version: int = 1
    sampler_version: int = 1
    train_tokens: int | None = None  # real ones, in this run alone; None in format 1
    train_flops: int | None = None
    counted_from_step: int = 0  # later, if the run began in format 1
    earlier_stages: list[dict[str, Any]] = field(default_factory=list)  # see `stages`
    stopped_early: bool = False  # by an `EarlyStopping` callback

    def export(self, folder: Path) -> None:
        """For plain `transformers`, with enough beside it to be evaluated, but not resumed."""
        from reanalogy.models.export import export  # its tokenizer is slow to import

        origin = {name: value for name, value in vars(self).items() if name not in _NOT_EXPORTED}
        origin["config"] = {k: v for k, v in self.config.items() if k not in ("run_dir", "logger")}
        try:
            export(self.backbone(), folder)
        except SafetensorError as error:
            raise UserError(f"Can't write the export: {error}. Check the disk.") from error
        text = json.dumps({"format_version": FORMAT_VERSION, **origin}, indent=2)
        write_text(folder / ORIGIN, text + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        """From a .ckpt file, or an exported folder."""
        try:
            contents = _exported(path) if path.is_dir() else read_checkpoint(path)
            return cls(**{f.name: contents[f.name] for f in fields(cls) if f.name in contents})
        except (PermissionError, FileNotFoundError, UserError):
            raise
        except Exception as error:  # each library has its ways of saying that a file is damaged
            raise DamagedCheckpoint(path) from error

    @property
    def rule_dialect(self) -> Dialect | None:
        """The dialect in which the model writes rules; None for GPT, which writes none."""
        return None if self.config["model"]["name"] == "gpt" else self.dialect

    @property
    def kind(self) -> str:
        """What results call it. Weights that ever had a reward aren't the paper's models."""
        name = self.config["model"]["name"].removesuffix("_reward")
        return f"{name}_reward" if any(stage.reward for stage in self.stages) else name

    @property
    def stages(self) -> list[Stage]:
        """Each run that these weights were trained in, the latest first."""
        return [Stage(**record) for record in stages_of(vars(self))]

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

    @property
    def may_be_overfitted(self) -> bool:
        """Whether its run has ended, and was to be stopped by validation.

        Reward training raises the validation loss on purpose, so its best is no better.
        """
        was_watched = self.stopped_early or self.config.get("trainer", {}).get("patience")
        return bool(was_watched and self.is_last and not self.config["model"].get("reward"))

    def backbone(self) -> PreTrainedModel:
        backbone = backbone_from(self.backbone_config)
        backbone.load_state_dict(self.state_dict)
        return backbone


def has_plateaued(val_losses: dict[int, float], trainer: Mapping[str, Any]) -> bool:
    """Whether the last `patience` scheduled validations all failed to beat the best before them."""
    losses = [loss for at, loss in val_losses.items() if at % trainer["val_check_interval"] == 0]
    if not (trainer["patience"] and losses):
        return False
    return losses.index(min(losses)) < len(losses) - trainer["patience"]


def _exported(folder: Path) -> dict[str, Any]:
    origin = json.loads((folder / ORIGIN).read_bytes())
    require_known_version(folder, origin["format_version"])
    backbone = read_backbone(folder)
    return origin | {
        "backbone_config": plain_config(backbone),
        "state_dict": backbone.state_dict(),
        "optimizer_state": {},
        "val_losses": {},
    }


def find_checkpoint(given: str | Path) -> Path:
    """The file itself, an exported folder, or a run folder's checkpoint.

    That is the latest, or after a plateau or an early stop, the best.
    """
    path = Path(given).expanduser()
    if given == "shipped" and not path.exists():
        return shipped.FOLDER
    for last in (path / LAST, path / LAST.name):
        if last.is_file():
            best = last.with_name(BEST.name)
            return best if best.is_file() and Checkpoint.read(last).may_be_overfitted else last
    if path.is_file() or (path / ORIGIN).is_file():
        return path
    problem = f"{path} holds no {LAST}" if path.exists() else f"{path} doesn't exist"
    raise UserError(f"{problem}. Give a training run's folder, or a .ckpt file.")
