"""From the `trainer` settings to a Lightning `Trainer`."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint, ModelCheckpoint, StochasticWeightAveraging
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins import MixedPrecision
from lightning.pytorch.plugins.environments import ClusterEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from torch.nn.parallel import DistributedDataParallel

from reanalogy.data.datamodule import FactDataModule
from reanalogy.errors import UserError
from reanalogy.models.checkpoint_io import AtomicCheckpointIO
from reanalogy.models.devices import has_bf16
from reanalogy.runs.folder import LAST, RunDir
from reanalogy.runs.launch import cluster_environment
from reanalogy.runs.ranks import Ranks
from reanalogy.settings import unknown_setting
from reanalogy.training.run import Run
from reanalogy.training.settings import TrainerSettings
from reanalogy.utils.targets import instantiate


def check_arguments(settings: TrainerSettings) -> None:
    """Refuse an added setting that `Trainer` doesn't take."""
    known = [*type(settings).model_fields, *inspect.signature(Trainer).parameters]
    for name in sorted((settings.model_extra or {}).keys() - known):
        raise unknown_setting(f"trainer.{name}", [f"trainer.{name}" for name in known])


def build_trainer(
    run: Run,
    ranks: Ranks,
    accumulation: int,
    data: FactDataModule,
    callbacks: list[Callback],
    loggers: Sequence[Logger],
) -> Trainer:
    """Return a `Trainer` for one endless epoch. Arguments that the user adds replace ours."""
    settings, run_dir = run.settings.trainer, run.dir
    has_custom_model = bool(run.settings.model.target or run.settings.backbone.target)
    added = instantiate("trainer", {"_target_": "builtins.dict", **settings.custom}, dict)
    if not data.val_episodes:
        added["limit_val_batches"] = 0
    validates = added.get("limit_val_batches") != 0
    if settings.patience and not validates:
        raise UserError("trainer.patience needs validation rules, and there are none.")
    for callback in callbacks:
        _adapt_callback(callback, run_dir, validates)
    plugins: list[Any] = [AtomicCheckpointIO()]
    precision = str(settings.precision)
    if precision == "auto":
        precision = "bf16-mixed" if has_bf16(ranks.device) else "32"
    if precision == "16-mixed":  # by name, Lightning would turn it into bf16 on a CPU
        scaler = torch.amp.GradScaler(ranks.device.type)
        plugins.append(MixedPrecision("16-mixed", ranks.device.type, scaler))
    ours: dict[str, Any] = {
        "accelerator": ranks.device.type,
        "devices": ranks.devices,
        "num_nodes": settings.num_nodes,
        "strategy": _ddp(has_custom_model) if ranks.size > 1 else "auto",
        "precision": None if precision == "16-mixed" else precision,
        "accumulate_grad_batches": accumulation,
        "max_steps": settings.max_steps,
        "max_epochs": -1,
        "log_every_n_steps": settings.log_every_n_steps,
        "val_check_interval": settings.val_check_interval * accumulation,  # in micro-batches
        "check_val_every_n_epoch": None,
        "num_sanity_val_steps": 0,
        "callbacks": callbacks,
        "logger": loggers,
        "default_root_dir": run_dir.path,
        "enable_checkpointing": any(isinstance(callback, Checkpoint) for callback in callbacks),
        "enable_progress_bar": any("ProgressBar" in type(one).__name__ for one in callbacks),
        "enable_model_summary": False,
        "use_distributed_sampler": False,
    }
    their_plugins = added.get("plugins") or []
    plugins += their_plugins if isinstance(their_plugins, list) else [their_plugins]
    chosen = [*plugins, getattr(added.get("strategy"), "cluster_environment", None)]
    if not any(isinstance(plugin, ClusterEnvironment) for plugin in chosen):
        plugins.append(cluster_environment())
    try:
        return Trainer(**{**ours, **added, "plugins": plugins})
    except (MisconfigurationException, ValueError, TypeError, ImportError) as error:
        raise UserError(f"Lightning refuses these trainer settings: {error}") from error


def _adapt_callback(callback: Callback, run_dir: RunDir, validates: bool) -> None:
    """Keep a stock callback off our checkpoints, and refuse one that could do nothing."""
    name = type(callback).__name__
    if isinstance(callback, StochasticWeightAveraging):
        raise UserError(f"{name} counts epochs, and the stream has none. Use WeightAveraging.")
    if str(getattr(callback, "monitor", "")).startswith("val/") and not validates:
        raise UserError(f"{name} monitors validation, which is off. Raise trainer.val_rules.")
    if isinstance(callback, ModelCheckpoint):
        callback.dirpath = callback.dirpath or str((run_dir / "model_checkpoint").resolve())
        if Path(callback.dirpath).resolve() == (run_dir / LAST.parent).resolve():
            raise UserError(f"{name} would write over the run's own. Give it another dirpath.")


def _ddp(has_custom_model: bool) -> DDPStrategy:
    """Skip the slow checks for unused weights and changed buffers, which our models never have."""
    if has_custom_model:
        return DDPStrategy(gradient_as_bucket_view=True, find_unused_parameters=True)
    if "forward_sync_buffers" in inspect.signature(DistributedDataParallel).parameters:
        return DDPStrategy(gradient_as_bucket_view=True, forward_sync_buffers=False)
    return DDPStrategy(gradient_as_bucket_view=True, broadcast_buffers=False)  # an older torch
