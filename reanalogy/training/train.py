"""A training run from start to end: new or resumed, on any number of ranks."""

import inspect
import math
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch
from lightning.fabric.utilities import move_data_to_device
from lightning.pytorch import Trainer
from lightning.pytorch.strategies import DDPStrategy
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

from reanalogy.data import Batch
from reanalogy.data.stream import STREAM_VERSION
from reanalogy.errors import UserError
from reanalogy.models.backbones import build_backbone, compile_blocks
from reanalogy.models.devices import attention_kernels
from reanalogy.models.module import LanguageModel
from reanalogy.models.optimizers import Recipe
from reanalogy.rules.sampler import SAMPLER_VERSION
from reanalogy.terminal import notice
from reanalogy.training import memory, run_folder
from reanalogy.training.checkpoints import BEST, LAST, Checkpoint, plain_config
from reanalogy.training.loader import build_loader, ending_workers, frozen_heap, layout_of
from reanalogy.training.ranks import Ranks
from reanalogy.training.run_folder import Run
from reanalogy.training.settings import TrainSettings
from reanalogy.training.signals import Interrupted, StopRequests
from reanalogy.training.supervisor import Supervisor, has_plateaued
from reanalogy.training.tracking import Tracker, forget_after, tracked
from reanalogy.training.validation import Validation


def train(settings: TrainSettings, folder: Path, ranks: Ranks) -> None:
    with ExitStack() as cleanup:
        ranks.on_leader(lambda: cleanup.enter_context(run_folder.claimed(folder)))
        run = ranks.on_leader(lambda: run_folder.open_run(folder, settings))
        if settings.model.plain_rules and run.corpus.dialect != "python":
            raise UserError("model.plain_rules needs Python's syntax. Set data.dialect=python.")
        resumed = _resume_point(run, settings, ranks)
        if resumed and _is_finished(resumed, settings):
            if ranks.leads:
                notice(
                    f"{folder} finished at step {resumed.global_step}. "
                    "To go on, raise trainer.max_steps (and trainer.patience, if it is set)."
                )
            return
        ranks.on_each(lambda: memory.require_room(settings, ranks))
        if resumed and ranks.leads:
            _say_if_the_data_changed(resumed)
        first_step, val_losses = (resumed.global_step, resumed.val_losses) if resumed else (0, {})
        loader = build_loader(settings, run.corpus, ranks, first_step)
        validation = Validation(run.corpus, layout_of(settings), settings.trainer.val_rules, ranks)
        if settings.trainer.patience and not validation.size:
            raise UserError("trainer.patience needs validation rules, and there are none.")
        stop_requests = cleanup.enter_context(StopRequests().listening())
        tracker = ranks.on_each(
            lambda: _begin_records(settings, run, first_step, cleanup) if ranks.leads else Tracker()
        )
        with memory.explaining_memory(memory.advice(settings, ranks)):
            module = _module(settings, resumed)
            del resumed  # or every rank would hold its tensors to the end
            _fit(
                settings, run, ranks, module, val_losses, loader, validation, tracker, stop_requests
            )


def _resume_point(run: Run, settings: TrainSettings, ranks: Ranks) -> Checkpoint | None:
    saved = ranks.on_leader(lambda: [name for name in (LAST, BEST) if (run.folder / name).exists()])
    if not saved:
        return None
    checkpoint = ranks.on_each(lambda: Checkpoint.read(run.folder / saved[0]))
    run_folder.refuse_differences(run.folder, checkpoint.config, settings)
    run_folder.refuse_other_corpus(run.folder, checkpoint.corpus_fingerprint, run.corpus)
    if checkpoint.config["trainer"]["val_rules"] != settings.trainer.val_rules:
        return replace(checkpoint, val_losses={})  # losses on other rules can't be compared
    return checkpoint


def _is_finished(checkpoint: Checkpoint, settings: TrainSettings) -> bool:
    plateaued = has_plateaued(checkpoint.val_losses, settings.trainer)
    return plateaued or checkpoint.global_step >= settings.trainer.max_steps


def _say_if_the_data_changed(resumed: Checkpoint) -> None:
    for name, then, now in [
        ("stream", resumed.stream_version, STREAM_VERSION),
        ("sampler", resumed.sampler_version, SAMPLER_VERSION),
    ]:
        if then != now:
            notice(
                f"This run was saved with version {then} of the {name}, and goes on with version "
                f"{now}. Its batches may differ from those that it would have had."
            )


def _begin_records(settings: TrainSettings, run: Run, step: int, cleanup: ExitStack) -> Tracker:
    run.corpus.save(run.folder / run_folder.CORPUS)
    forget_after(run.folder, step)
    run_folder.record(run.folder, "train", run.id, settings)
    config = settings.model_dump(mode="json") | {"corpus_fingerprint": run.corpus.fingerprint}
    return cleanup.enter_context(
        tracked(
            settings.logger,
            run.folder,
            job_type="train",
            run_id=run.id,
            group=run.id,
            config=config,
        )
    )


def _module(settings: TrainSettings, resumed: Checkpoint | None) -> LanguageModel:
    torch.manual_seed(settings.seed % 2**63)
    backbone = resumed.backbone() if resumed else build_backbone(**settings.backbone.model_dump())
    if settings.trainer.compile:
        compile_blocks(backbone)
    module = LanguageModel(
        backbone.train(),
        Recipe(**settings.optimizer.model_dump()),
        seed=settings.seed,
        max_steps=settings.trainer.max_steps,
        clip=settings.trainer.gradient_clip_val or math.inf,
    )
    if resumed:
        module.resume(resumed.global_step, resumed.optimizer_state)
    return module


def _fit(
    settings: TrainSettings,
    run: Run,
    ranks: Ranks,
    module: LanguageModel,
    val_losses: dict[int, float],
    loader: DataLoader[Batch],
    validation: Validation,
    tracker: Tracker,
    stop_requests: StopRequests,
) -> None:
    def checkpoint() -> Checkpoint:
        return Checkpoint(
            run_id=run.id,
            global_step=module.steps_done,
            config=settings.model_dump(mode="json"),
            corpus_fingerprint=run.corpus.fingerprint,
            dialect=run.corpus.dialect,
            backbone_config=plain_config(module.backbone),
            state_dict=move_data_to_device(module.backbone.state_dict(), "cpu"),
            optimizer_state=move_data_to_device(trainer.optimizers[0].state_dict(), "cpu"),
            val_losses=val_losses,
            stream_version=STREAM_VERSION,
            sampler_version=SAMPLER_VERSION,
        )

    def save(name: Path) -> None:
        ranks.on_leader(lambda: checkpoint().save(run.folder / name))

    supervisor = Supervisor(
        module, settings, ranks, tracker, validation, val_losses, save, stop_requests
    )
    trainer = Trainer(
        accelerator=ranks.device.type,
        devices=ranks.devices,
        num_nodes=settings.trainer.num_nodes,
        strategy=_ddp() if ranks.size > 1 else "auto",
        precision="bf16-mixed" if _uses_bf16(settings, ranks.device) else "32-true",
        accumulate_grad_batches=memory.accumulation(settings, ranks),
        max_steps=settings.trainer.max_steps - module.first_step,
        max_epochs=-1,
        callbacks=[supervisor],
        profiler=supervisor.meter,
        default_root_dir=run.folder,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        use_distributed_sampler=False,
    )
    if ranks.leads:
        notice(
            f"{'Resuming' if module.first_step else 'Training'} {settings.model.name} "
            f"({module.backbone.num_parameters():,} parameters) on {len(run.corpus.train):,} "
            f"{run.corpus.name} rules, {ranks.size} x {ranks.device.type}, in {run.folder}"
        )
    with (
        # Lightning's handlers would replace ours. They save nothing, exit with 0, and can hang.
        patch.object(trainer._signal_connector, "register_signal_handlers"),
        attention_kernels(settings.trainer.attention)
        if ranks.device.type == "cuda"
        else nullcontext(),
        frozen_heap(),
        ending_workers(),
    ):
        trainer.fit(module, loader)
    saved = f"step {module.steps_done} is saved in {run.folder / LAST}"
    if supervisor.stopped_by:
        message = f"Interrupted; {saved}. To resume, launch again with run_dir={run.folder}"
        raise Interrupted(message, supervisor.stopped_by)
    if ranks.leads:
        notice(f"Done; {saved}. Next: reanalogy evaluate checkpoint={run.folder}")


def _ddp() -> DDPStrategy:
    """No buffer ever changes, so none is synced. The option's name depends on torch's version."""
    if "forward_sync_buffers" in inspect.signature(DistributedDataParallel).parameters:
        return DDPStrategy(gradient_as_bucket_view=True, forward_sync_buffers=False)
    return DDPStrategy(gradient_as_bucket_view=True, broadcast_buffers=False)


def _uses_bf16(settings: TrainSettings, device: torch.device) -> bool:
    if settings.trainer.precision != "auto":
        return settings.trainer.precision == "bf16-mixed"
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
