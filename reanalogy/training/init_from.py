"""The weights that a new run starts from."""

from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel

from reanalogy.models.backbones import build_backbone, checked
from reanalogy.models.pretrained import pretrained_backbone
from reanalogy.runs.checkpoints import Checkpoint, find_checkpoint
from reanalogy.runs.folder import EARLIER_CORPORA, ORIGIN
from reanalogy.runs.stages import stored_corpus
from reanalogy.training.settings import TrainSettings


def initial_backbone(
    settings: TrainSettings, keep_corpora_in: Path | None
) -> tuple[PreTrainedModel, list[dict[str, Any]]]:
    """The backbone, and the stages that it has been trained in.

    Their corpora are copied to the run folder given, so that evaluation can leave those rules out.
    """
    torch.manual_seed(settings.seed % 2**63)
    if not (source := settings.init_from):
        return build_backbone(**settings.backbone.model_dump()), []
    path = Path(source).expanduser()
    if (path / "config.json").exists() and not (path / ORIGIN).exists():
        return checked(pretrained_backbone(str(path))), []
    is_path = (
        path.exists() or path.is_absolute() or path.suffix == ".ckpt" or path.parent.name == "runs"
    )
    if source != "shipped" and not is_path:
        return checked(pretrained_backbone(source)), []
    checkpoint = Checkpoint.read(path := find_checkpoint(source))
    for stage in checkpoint.stages:
        if keep_corpora_in and (corpus := stored_corpus(path, stage)):
            corpus.save(keep_corpora_in / EARLIER_CORPORA / f"{corpus.fingerprint}.json")
    return checkpoint.backbone(), checkpoint.stages
