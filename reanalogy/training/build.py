"""Build each group of settings into its object: ours, or the one that `_target_` names."""

import inspect
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from lightning.pytorch import Callback
from lightning.pytorch.loggers import Logger
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from reanalogy.data import Layout
from reanalogy.data.datamodule import FactDataModule
from reanalogy.errors import UserError
from reanalogy.models import backbones
from reanalogy.models.devices import should_compile
from reanalogy.models.module import LanguageModel
from reanalogy.models.optimizers import Recipe
from reanalogy.models.policy_gradient import PolicyGradient
from reanalogy.runs.folder import RunDir
from reanalogy.runs.settings import LoggerSettings
from reanalogy.training.init_from import trained_backbone
from reanalogy.training.run import Run
from reanalogy.training.settings import (
    BackboneSettings,
    DataSettings,
    ModelSettings,
    OptimizerSettings,
    TrainerSettings,
)
from reanalogy.utils.targets import building, import_target, instantiate
from reanalogy.utils.terminal import notice


def layout(model: ModelSettings, data: DataSettings) -> Layout:
    """Return how a rule and its facts become a row of tokens. GPT's rows have no rule."""
    negatives = data.n_counterexamples or 0, data.noise or 0.0
    return Layout(model.name != "gpt", data.n_facts, model.rule_last, model.plain_rules, *negatives)


def datamodule(run: Run, data: DataSettings, layout: Layout) -> FactDataModule:
    if layout.plain_rules and run.corpus.dialect != "python":
        raise UserError("model.plain_rules needs Python's syntax. Set data.dialect=python.")
    return FactDataModule(
        run.corpus,
        layout,
        n_rules=data.n_rules,
        sampler=data.sampler,
        batch_tokens=data.batch_tokens,
        seed=run.settings.seed,
        workers=data.workers,
        val_rules=run.settings.trainer.val_rules,
        val_patterns=run.val_rules,
        varied_rules=data.varied_rules or 0.0,
        natural_facts=data.natural_facts or 0.0,
    )


def backbone(run: Run, settings: BackboneSettings) -> nn.Module:
    """Return a new backbone, or that of `init_from`. `Trainer` loads a resumed run's weights."""
    torch.manual_seed(run.settings.seed % 2**63)
    cls = import_target("backbone._target_", settings.target) if settings.target else None
    if run.resumed:
        return backbones.backbone_from(run.resumed.backbone_config, cls)
    if run.settings.init_from:
        return trained_backbone(run.settings.init_from, cls).train()
    if cls:
        return backbones.custom_backbone(cls, settings.config)
    return backbones.build_backbone(**settings.own)


def recipe(optimizer: OptimizerSettings, scheduler: Mapping[str, Any]) -> Recipe:
    custom: dict[str, Any] = {}
    if optimizer.target:
        custom["optimizer"] = partial(_custom_optimizer, optimizer)
    if scheduler:
        custom["scheduler"] = partial(instantiate, "scheduler", scheduler, LRScheduler)
    return Recipe(**optimizer.own, **custom)


def _custom_optimizer(settings: OptimizerSettings, parameters: Any, **rates: float) -> Optimizer:
    with building("optimizer"):
        takes = str(inspect.signature(import_target("optimizer", str(settings.target))))
    if "weight_decay" not in takes and "**" not in takes and rates.pop("weight_decay"):
        notice(f"{settings.target} has no weight decay, so optimizer.weight_decay doesn't apply.")
    return instantiate("optimizer", settings.custom, Optimizer, parameters, **rates)


def module(
    model: ModelSettings, backbone: nn.Module, recipe: Recipe, limits: TrainerSettings, seed: int
) -> LanguageModel:
    arguments: dict[str, Any] = {
        "seed": seed,
        "max_steps": limits.max_steps,
        "clip": limits.gradient_clip_val or math.inf,
        "max_tokens": limits.max_tokens,
    }
    cls: type[LanguageModel] = LanguageModel
    if model.reward:
        cls, arguments["options"] = PolicyGradient, model.reward
    if model.target:
        return instantiate("model", model.custom, cls, backbone, recipe, **arguments)
    return cls(backbone, recipe, **arguments)


def user_callbacks(configs: Mapping[str, Mapping[str, Any] | None]) -> list[Callback]:
    given = {name: config for name, config in configs.items() if config is not None}
    return [instantiate(f"callbacks.{name}", config, Callback) for name, config in given.items()]


def user_loggers(settings: LoggerSettings, run_dir: RunDir) -> list[Logger]:
    """Return the logger that `_target_` names. Its `save_dir` and `name` default to the run's."""
    if not settings.target:
        return []
    takes = inspect.signature(import_target("logger._target_", settings.target)).parameters
    defaults = {"save_dir": str(run_dir), "name": settings.name}
    config = {key: value for key, value in defaults.items() if value and key in takes}
    return [instantiate("logger", config | settings.custom, Logger)]  # type: ignore[type-abstract]


def compile_if_wanted(backbone: nn.Module, settings: TrainerSettings, device: torch.device) -> None:
    if should_compile(device) if settings.compile == "auto" else settings.compile:
        backbones.compile_blocks(backbone, settings.attention)
