"""A training run from start to end: new or resumed, on any number of ranks."""

import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.strategies import DDPStrategy
from torch.utils.data import DataLoader

from reanalogy.data import Batch, FactStream, Layout
from reanalogy.data.stream import BLOCK_STEPS
from reanalogy.errors import UserError
from reanalogy.models.backbones import build_backbone, compile_blocks
from reanalogy.models.module import LanguageModel
from reanalogy.models.optimizers import Recipe
from reanalogy.terminal import notice
from reanalogy.training import run_folder
from reanalogy.training.checkpoints import BEST, LAST, Checkpoint, plain_config
from reanalogy.training.ranks import Ranks, explaining_memory
from reanalogy.training.run_folder import Run
from reanalogy.training.settings import TrainSettings
from reanalogy.training.signals import Interrupted, StopRequests, ignore_in_worker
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
        first_step = resumed.global_step if resumed else 0
        loader = _loader(settings, run, ranks, first_step)
        validation = Validation(run.corpus, _layout(settings), settings.trainer.val_rules, ranks)
        if settings.trainer.patience and not validation.size:
            raise UserError("trainer.patience needs validation rules, and there are none.")
        stop_requests = cleanup.enter_context(StopRequests().listening())
        tracker = ranks.on_each(
            lambda: _begin_records(settings, run, first_step, cleanup) if ranks.leads else Tracker()
        )
        advice = "Raise trainer.accumulate_grad_batches, which leaves the run as it is, or lower"
        with explaining_memory(f"{advice} data.batch_tokens."):
            _fit(settings, run, ranks, resumed, loader, validation, tracker, stop_requests)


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


def _layout(settings: TrainSettings) -> Layout:
    model = settings.model
    return Layout(model.name == "regpt", settings.data.n_facts, model.rule_last, model.plain_rules)


def _loader(settings: TrainSettings, run: Run, ranks: Ranks, first_step: int) -> DataLoader[Batch]:
    stream = FactStream(
        run.corpus.train,
        _layout(settings),
        dialect=run.corpus.dialect,
        sampler=settings.data.sampler,
        batch_tokens=settings.data.batch_tokens,
        seed=settings.seed,
        first_step=first_step,
        rank=ranks.rank,
        world_size=ranks.size,
        accumulation=settings.trainer.accumulate_grad_batches,
    )
    on_gpu = ranks.device.type == "cuda"
    # On a CPU, a worker would only take a core away from the model.
    workers = 4 * on_gpu if settings.data.workers is None else settings.data.workers
    return DataLoader(
        stream,
        batch_size=None,
        num_workers=workers,
        pin_memory=on_gpu,
        prefetch_factor=BLOCK_STEPS if workers else None,  # enough to cover making the next block
        worker_init_fn=ignore_in_worker,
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
    resumed: Checkpoint | None,
    loader: DataLoader[Batch],
    validation: Validation,
    tracker: Tracker,
    stop_requests: StopRequests,
) -> None:
    module = _module(settings, resumed)
    val_losses = dict(resumed.val_losses) if resumed else {}

    def save(name: Path) -> None:
        checkpoint = Checkpoint(
            run_id=run.id,
            global_step=module.steps_done,
            config=settings.model_dump(mode="json"),
            corpus_fingerprint=run.corpus.fingerprint,
            dialect=run.corpus.dialect,
            backbone_config=plain_config(module.backbone),
            state_dict=module.backbone.state_dict(),
            optimizer_state=trainer.optimizers[0].state_dict(),
            val_losses=val_losses,
        )
        ranks.on_leader(lambda: checkpoint.save(run.folder / name))

    supervisor = Supervisor(
        module, settings, ranks, tracker, validation, val_losses, save, stop_requests
    )
    ddp = DDPStrategy(gradient_as_bucket_view=True, broadcast_buffers=False)
    trainer = Trainer(
        accelerator=ranks.device.type,
        devices=ranks.devices,
        num_nodes=settings.trainer.num_nodes,
        strategy=ddp if ranks.size > 1 else "auto",
        precision="bf16-mixed" if _uses_bf16(settings, ranks.device) else "32-true",
        accumulate_grad_batches=settings.trainer.accumulate_grad_batches,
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
            f"{'Resuming' if resumed else 'Training'} {settings.model.name} "
            f"({module.backbone.num_parameters():,} parameters) on {len(run.corpus.train):,} "
            f"{run.corpus.name} rules, {ranks.size} x {ranks.device.type}, in {run.folder}"
        )
    # Lightning's handlers would replace ours. They save nothing, exit with 0, and can hang.
    with patch.object(trainer._signal_connector, "register_signal_handlers"):
        trainer.fit(module, loader)
    saved = f"step {module.steps_done} is saved in {run.folder / LAST}"
    if supervisor.stopped_by:
        message = f"Interrupted; {saved}. To resume, launch again with run_dir={run.folder}"
        raise Interrupted(message, supervisor.stopped_by)
    if ranks.leads:
        notice(f"Done; {saved}. Next: reanalogy evaluate checkpoint={run.folder}")


def _uses_bf16(settings: TrainSettings, device: torch.device) -> bool:
    if settings.trainer.precision != "auto":
        return settings.trainer.precision == "bf16-mixed"
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
