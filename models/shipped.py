"""The trained ReGPT that comes with the package: `reanalogy export` of `experiment=shipped`."""

from functools import cache
from pathlib import Path

from transformers import PreTrainedModel

from reanalogy.models.backbones import read_backbone

FOLDER = Path(__file__).parent / "weights"


@cache
def shipped_backbone() -> PreTrainedModel:
    return read_backbone(FOLDER).eval()
