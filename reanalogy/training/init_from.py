"""What a new run takes from `init_from`: its weights, and the settings that the user left open."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.errors import UserError
from reanalogy.models.backbones import build_backbone, checked
from reanalogy.models.checkpoint_io import stages_of
from reanalogy.models.pretrained import pretrained_backbone
from reanalogy.runs.checkpoints import Checkpoint, find_checkpoint
from reanalogy.runs.folder import ORIGIN
from reanalogy.runs.stages import copy_hashes, model_folder
from reanalogy.settings import flattened
from reanalogy.training.settings import CORPUS_KEYS, TrainSettings

FINE_TUNING_LR = 0.0001

_NEED_PYTHON = ("model.plain_rules", "data.sampler")


def inherit(settings: TrainSettings) -> tuple[TrainSettings, Corpus]:
    """A new run's settings, with the source's values for those that it inherits; and its corpus."""
    keys = set(settings.inherited)
    if "optimizer.lr" in keys:
        lr = min(settings.optimizer.lr, FINE_TUNING_LR)
        settings = settings.with_values({"optimizer.lr": lr})
    if not (path := _checkpoint_path(settings.init_from)):
        corpus = load_corpus(**settings.data.source)
        _check_reward(settings, None, corpus)
        return settings, corpus
    source = Checkpoint.read(path)
    values = dict(flattened(source.config))
    values["model.name"] = values["model.name"].removesuffix("_reward")
    values = {key: values[key] for key in (keys - {"optimizer.lr"}) & values.keys()}
    corpus = _corpus(settings.with_values(values), source, path, keys)
    if corpus.dialect != "python":
        values = {key: value for key, value in values.items() if key not in _NEED_PYTHON}
    _check_reward(settings, source, corpus)
    return settings.with_values(values), corpus


def initial_backbone(
    settings: TrainSettings, keep_hashes_in: Path | None
) -> tuple[PreTrainedModel, list[dict[str, Any]]]:
    """The backbone, and the stages that it has been trained in.

    Their rules' hashes go in the run folder given, so that evaluation can leave those rules out.
    """
    torch.manual_seed(settings.seed % 2**63)
    if not settings.init_from:
        return build_backbone(**settings.backbone.model_dump()), []
    if not (path := _checkpoint_path(settings.init_from)):
        return checked(pretrained_backbone(str(Path(settings.init_from).expanduser()))), []
    source = Checkpoint.read(path)
    if keep_hashes_in:
        copy_hashes(source.stages, model_folder(path), keep_hashes_in)
    return source.backbone(), stages_of(vars(source))


def _checkpoint_path(init_from: str | None) -> Path | None:
    """None unless it names a model of ours, rather than a hub's or a `transformers` folder."""
    if not init_from:
        return None
    path = Path(init_from).expanduser()
    if (path / "config.json").exists() and not (path / ORIGIN).exists():
        return None
    is_path = (
        path.exists() or path.is_absolute() or path.suffix == ".ckpt" or path.parent.name == "runs"
    )
    return find_checkpoint(init_from) if is_path or init_from == "shipped" else None


def _corpus(
    settings: TrainSettings, source: Checkpoint, path: Path, inherited: Collection[str]
) -> Corpus:
    if not CORPUS_KEYS.issubset(inherited):
        return load_corpus(**settings.data.source)
    if corpus := source.stages[0].corpus(model_folder(path)):
        return corpus
    raise UserError(
        f"The corpus that {settings.init_from} trained on is gone or has changed. "
        "Name one to train on, as in data=pypi."
    )


def _check_reward(settings: TrainSettings, source: Checkpoint | None, corpus: Corpus) -> None:
    """A reward can only choose among the rules that a model already writes."""
    reward = settings.model.reward
    if reward and not reward.after_steps and (source and source.rule_dialect) != corpus.dialect:
        raise UserError(
            f"Reward training needs a ReGPT that writes {corpus.dialect} rules, and "
            f"{settings.init_from} isn't one. Set init_from to one, or put next-token training "
            "first with model.reward.after_steps."
        )
