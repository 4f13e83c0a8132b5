"""From the `trainer` settings to a Lightning `Trainer`."""

import inspect
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from lightning.fabric.utilities.warnings import PossibleUserWarning
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint, ModelCheckpoint, StochasticWeightAveraging
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins import MixedPrecision
from lightning.pytorch.plugins.environments import ClusterEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from torch.nn.parallel import DistributedDataParallel

from reanalogy.errors import RankFailure, UserError
from reanalogy.models.checkpoint_io import AtomicCheckpointIO
from reanalogy.models.devices import has_bf16
from reanalogy.runs.clusters import cluster_environment
from reanalogy.runs.folder import LAST
from reanalogy.runs.ranks import Ranks
from reanalogy.settings import unknown_setting
from reanalogy.training.memory import accumulation
from reanalogy.training.settings import TrainerSettings, TrainSettings


def quieten_lightning() -> None:
    """Its banners and hints are about choices that we have made for the user."""
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("lightning.pytorch.profilers").setLevel(logging.INFO)  # their reports
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", message=".*LeafSpec.*")


def check_arguments(settings: TrainerSettings) -> None:
    """Refuses a further setting that `Trainer` doesn't take."""
    known = [*type(settings).model_fields, *inspect.signature(Trainer).parameters]
    for name in sorted((settings.model_extra or {}).keys() - known):
        raise unknown_setting(f"trainer.{name}", [f"trainer.{name}" for name in known])


def build_trainer(
    settings: TrainSettings,
    ranks: Ranks,
    folder: Path,
    callbacks: list[Callback],
    loggers: Sequence[Logger],
    arguments: Mapping[str, Any],
) -> Trainer:
    """`arguments` are the user's own, and replace ours."""
    limits, parts = settings.trainer, accumulation(settings, ranks)
    plugins: list[Any] = [AtomicCheckpointIO()]
    precision = str(limits.precision)
    if precision == "auto":
        precision = "bf16-mixed" if has_bf16(ranks.device) else "32"
    if precision == "16-mixed":  # by name, Lightning would turn it into bf16 on a CPU
        scaler = torch.amp.GradScaler(ranks.device.type)
        plugins.append(MixedPrecision("16-mixed", ranks.device.type, scaler))
    ours: dict[str, Any] = {
        "accelerator": ranks.device.type,
        "devices": ranks.devices,
        "num_nodes": limits.num_nodes,
        "strategy": _ddp() if ranks.size > 1 else "auto",
        "precision": None if precision == "16-mixed" else precision,
        "accumulate_grad_batches": parts,
        "max_steps": limits.max_steps,
        "max_epochs": -1,
        "log_every_n_steps": limits.log_every_n_steps,
        "val_check_interval": limits.val_check_interval * parts,  # which Lightning counts
        "check_val_every_n_epoch": None,
        "num_sanity_val_steps": 0,
        "callbacks": callbacks,
        "logger": loggers,
        "default_root_dir": folder,
        "enable_checkpointing": any(isinstance(callback, Checkpoint) for callback in callbacks),
        "enable_progress_bar": any("ProgressBar" in type(one).__name__ for one in callbacks),
        "enable_model_summary": False,
        "use_distributed_sampler": False,
    }
    theirs = arguments.get("plugins") or []
    plugins += theirs if isinstance(theirs, list) else [theirs]
    chosen = [*plugins, getattr(arguments.get("strategy"), "cluster_environment", None)]
    if not any(isinstance(plugin, ClusterEnvironment) for plugin in chosen):
        plugins.append(cluster_environment())
    validates = arguments.get("limit_val_batches") != 0
    if limits.patience and not validates:
        raise UserError("trainer.patience needs validation rules, and there are none.")
    for callback in callbacks:
        _fit_in(callback, folder, validates)
    try:
        return Trainer(**{**ours, **arguments, "plugins": plugins})
    except (MisconfigurationException, ValueError, TypeError, ImportError) as error:
        raise UserError(f"Lightning refuses these trainer settings: {error}") from error


@contextmanager
def explaining_lightning() -> Iterator[None]:
    """For the mistakes that Lightning finds only once it is fitting."""
    signs = ("Early stopping conditioned on", "parameters that were not used in producing the loss")
    try:
        yield
    except (MisconfigurationException, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in signs):
            raise
        raise RankFailure(f"Lightning can't go on: {error}") from error


def _fit_in(callback: Callback, folder: Path, validates: bool) -> None:
    """Keeps a stock callback off our checkpoints, and refuses one that could do nothing."""
    name = type(callback).__name__
    if isinstance(callback, StochasticWeightAveraging):
        raise UserError(f"{name} counts epochs, and the stream has none. Use WeightAveraging.")
    if str(getattr(callback, "monitor", "")).startswith("val/") and not validates:
        raise UserError(f"{name} monitors validation, which is off. Raise trainer.val_rules.")
    if isinstance(callback, ModelCheckpoint):
        callback.dirpath = callback.dirpath or str((folder / "model_checkpoint").resolve())
        if Path(callback.dirpath).resolve() == (folder / LAST.parent).resolve():
            raise UserError(f"{name} would write over the run's own. Give it another dirpath.")


def _ddp() -> DDPStrategy:
    """No buffer ever changes, so none is synced. The option's name depends on torch's version."""
    if "forward_sync_buffers" in inspect.signature(DistributedDataParallel).parameters:
        return DDPStrategy(gradient_as_bucket_view=True, forward_sync_buffers=False)
    return DDPStrategy(gradient_as_bucket_view=True, broadcast_buffers=False)
