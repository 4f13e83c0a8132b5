"""What a new run takes from `init_from`: its weights, and the settings that the user left open."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from torch import nn

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.errors import UserError
from reanalogy.models.architectures import sizes_of
from reanalogy.models.backbones import checked, plain_config
from reanalogy.models.checkpoint import EXPORT_METADATA, Checkpoint, Stage, load_weights
from reanalogy.models.module import LanguageModel
from reanalogy.models.pretrained import pretrained_backbone
from reanalogy.runs.checkpoints import find_checkpoint, model_folder
from reanalogy.runs.stages import copy_hashes, stage_corpus
from reanalogy.settings import flattened
from reanalogy.training.run import Run
from reanalogy.training.settings import CORPUS_KEYS, TrainSettings

FINE_TUNING_LR = 0.0001

_NEED_PYTHON = ("model.plain_rules", "data.sampler")


def inherit(settings: TrainSettings, folder: Path) -> tuple[TrainSettings, Corpus, list[Stage]]:
    """Return a new run's final settings, its corpus, and the stages that its weights have had.

    The hashes of those stages' rules go in `folder`, so that evaluation can leave the rules out.
    """
    keys = set(settings.inherited)
    if "optimizer.lr" in keys:
        lr = min(settings.optimizer.lr, FINE_TUNING_LR)
        settings = settings.with_values({"optimizer.lr": lr})
    if not (path := _checkpoint_path(settings.init_from)):
        corpus = load_corpus(**settings.data.source)
        _check_reward(settings, None, corpus)
        if settings.init_from:
            settings = with_sizes(settings, plain_config(trained_backbone(settings.init_from)))
        return settings, corpus, []
    source = Checkpoint.read(path)
    values = dict(flattened(source.config))
    values["model.name"] = values["model.name"].removesuffix("_reward")
    values = {key: values[key] for key in (keys - {"optimizer.lr"}) & values.keys()}
    corpus = _corpus(settings.with_values(values), source, path)
    if corpus.dialect != "python":
        values = {key: value for key, value in values.items() if key not in _NEED_PYTHON}
    _check_reward(settings, source, corpus)
    settings = with_sizes(settings.with_values(values), source.backbone_config)
    copy_hashes(source.stages, model_folder(path), folder)
    return settings, corpus, source.stages


def with_sizes(settings: TrainSettings, backbone_config: Mapping[str, Any]) -> TrainSettings:
    """Return the settings with the sizes of the backbone that `init_from` gave."""
    if settings.backbone.target and "_target_" not in backbone_config:
        raise UserError(f"{settings.init_from} has a stock backbone. Remove backbone._target_.")
    sizes = settings.backbone.model_copy(update=sizes_of(backbone_config))
    return settings.model_copy(update={"backbone": sizes})


def trained_backbone(init_from: str, cls: Callable[..., nn.Module] | None = None) -> nn.Module:
    """Load the backbone that `init_from` names. A custom one needs its class in `cls`."""
    if path := _checkpoint_path(init_from):
        return Checkpoint.read(path).backbone(cls)
    return checked(pretrained_backbone(str(Path(init_from).expanduser())))


def continue_from_source(model: LanguageModel, run: Run) -> None:
    """Give the model its earlier stages, and the source's values of any weights that it adds."""
    model.earlier_stages = run.earlier_stages
    adds_weights = any(not name.startswith("backbone.") for name in model.state_dict())
    if adds_weights and not run.resumed and (path := _checkpoint_path(run.settings.init_from)):
        load_weights(model, Checkpoint.read(path).module_state_dict, strict=False)


def _checkpoint_path(init_from: str | None) -> Path | None:
    """Return the path of a model of ours, and None for a hub name or a `transformers` folder."""
    if not init_from:
        return None
    path = Path(init_from).expanduser()
    if (path / "config.json").exists() and not (path / EXPORT_METADATA).exists():
        return None
    is_path = (
        path.exists() or path.is_absolute() or path.suffix == ".ckpt" or path.parent.name == "runs"
    )
    return find_checkpoint(init_from) if is_path or init_from == "shipped" else None


def _corpus(settings: TrainSettings, source: Checkpoint, path: Path) -> Corpus:
    if not CORPUS_KEYS.issubset(settings.inherited):
        return load_corpus(**settings.data.source)
    if corpus := stage_corpus(source.stages[0], model_folder(path)):
        return corpus
    raise UserError(
        f"The corpus that {settings.init_from} trained on is gone or has changed. "
        "Name one to train on, as in data=pypi."
    )


def _check_reward(settings: TrainSettings, source: Checkpoint | None, corpus: Corpus) -> None:
    """Require a source that writes rules, since a reward can only choose among those."""
    reward = settings.model.reward
    if reward and not reward.after_steps and (source and source.rule_dialect) != corpus.dialect:
        raise UserError(
            f"Reward training needs a ReGPT that writes {corpus.dialect} rules, and "
            f"{settings.init_from} isn't one. Set init_from to one, or put next-token training "
            "first with model.reward.after_steps."
        )
