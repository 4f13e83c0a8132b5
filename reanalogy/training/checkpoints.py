"""The checkpoint file: tensors and plain values only, so that loading one can run no code."""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from transformers import PreTrainedModel

from reanalogy.errors import UserError
from reanalogy.files import replacing, write_text
from reanalogy.models.backbones import backbone_from, read_backbone
from reanalogy.rules import Dialect

FORMAT_VERSION = 2  # version 1 lacks the stream's and the sampler's versions
_EXPORT_VERSION = 1

LAST = Path("checkpoints/last.ckpt")
BEST = Path("checkpoints/best.ckpt")
ORIGIN = "reanalogy.json"  # in an exported folder

_ORIGIN_FIELDS = ("run_id", "global_step", "config", "corpus_fingerprint", "dialect")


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

    def save(self, path: Path) -> None:
        try:
            with replacing(path) as scratch, scratch.open("wb") as file:
                torch.save({"format_version": FORMAT_VERSION, **vars(self)}, file)
        except (OSError, RuntimeError) as error:
            # torch answers a failed write with a RuntimeError of its own.
            cause = error if isinstance(error, OSError) else error.__context__
            reason = getattr(cause, "strerror", None) or str(error).partition("\n")[0]
            raise UserError(
                f"Can't write {path}: {reason}. Any earlier checkpoint there is intact; "
                "put that right and launch again with the same run_dir."
            ) from error

    def export(self, folder: Path) -> None:
        """For plain `transformers`, with enough beside it to be evaluated, but not resumed."""
        from reanalogy.models.export import export

        export(self.backbone(), folder)
        origin = {name: getattr(self, name) for name in _ORIGIN_FIELDS}
        origin["config"] = {k: v for k, v in self.config.items() if k not in ("run_dir", "logger")}
        text = json.dumps({"format_version": _EXPORT_VERSION, **origin}, indent=2)
        write_text(folder / ORIGIN, text + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        """From a .ckpt file, or an exported folder."""
        newest = _EXPORT_VERSION if path.is_dir() else FORMAT_VERSION
        try:
            contents = _exported(path) if path.is_dir() else _saved(path)
            if (version := contents.pop("format_version")) <= newest:
                return cls(**contents)
        except (PermissionError, FileNotFoundError):
            raise
        except Exception as error:  # torch has many ways of saying that a file is damaged
            raise UserError(
                f"{path} is cut short, damaged or not a ReAnalogy checkpoint. "
                "Copy it again, or use the run's best.ckpt, which a resume falls back on."
            ) from error
        raise UserError(
            f"{path} has checkpoint format {version}, and this ReAnalogy reads up to "
            f"{newest}. Upgrade ReAnalogy."
        )

    @property
    def rule_dialect(self) -> Dialect | None:
        """The dialect in which the model writes rules; None for GPT, which writes none."""
        return self.dialect if self.config["model"]["name"] == "regpt" else None

    def backbone(self) -> PreTrainedModel:
        backbone = backbone_from(self.backbone_config)
        backbone.load_state_dict(self.state_dict)
        return backbone


def _saved(path: Path) -> dict[str, Any]:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        return torch.load(file, map_location="cpu", weights_only=True)


def _exported(folder: Path) -> dict[str, Any]:
    backbone = read_backbone(folder)
    return json.loads((folder / ORIGIN).read_bytes()) | {
        "backbone_config": plain_config(backbone),
        "state_dict": backbone.state_dict(),
        "optimizer_state": {},
        "val_losses": {},
    }


def plain_config(backbone: PreTrainedModel) -> dict[str, Any]:
    return json.loads(backbone.config.to_json_string(use_diff=False))


def find_checkpoint(given: str | Path) -> Path:
    """The file or exported folder itself, or the latest checkpoint of a run folder."""
    path = Path(given).expanduser()
    if path.is_file() or (path / ORIGIN).is_file():
        return path
    for candidate in (path / LAST, path / LAST.name):
        if candidate.is_file():
            return candidate
    problem = f"{path} holds no {LAST}" if path.exists() else f"{path} doesn't exist"
    raise UserError(f"{problem}. Give a training run's folder, or a .ckpt file.")
