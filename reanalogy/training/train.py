"""A training run from start to end: new or resumed, on any number of ranks."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback
from lightning.pytorch.loggers import Logger

from reanalogy.data import Layout
from reanalogy.data.blocks import SHARD_TOKENS
from reanalogy.data.datamodule import FactDataModule
from reanalogy.data.stream import STREAM_VERSION
from reanalogy.errors import UserError
from reanalogy.models.architectures import sizes_of
from reanalogy.models.backbones import backbone_from, compile_blocks
from reanalogy.models.checkpoint_io import stages_of
from reanalogy.models.devices import attention_kernels, should_compile
from reanalogy.models.module import LanguageModel
from reanalogy.models.optimizers import Recipe
from reanalogy.models.policy_gradient import PolicyGradient, RewardOptions
from reanalogy.rules import SAMPLER_VERSION
from reanalogy.runs.folder import BEST, CORPUS, LAST, lock_run_dir, write_record
from reanalogy.runs.provenance import provenance
from reanalogy.runs.ranks import Ranks, explaining_memory
from reanalogy.runs.stages import CORPORA_CHANGED, Stage, totals
from reanalogy.runs.tracking import Tracker, read_metrics, tracked, truncate_metrics
from reanalogy.training import memory
from reanalogy.training.callbacks import CoordinatedStop, FactScore, NanGuard, SpeedMeter
from reanalogy.training.callbacks.checkpoints import RunCheckpoints
from reanalogy.training.callbacks.progress import Progress
from reanalogy.training.init_from import initial_backbone
from reanalogy.training.loggers import JsonlLogger, TrackerLogger
from reanalogy.training.resume import Run, open_run
from reanalogy.training.settings import TrainSettings
from reanalogy.training.trainer import build_trainer, explaining_lightning
from reanalogy.utils.terminal import notice, override

_NO_VALIDATION = {"limit_val_batches": 0}


@dataclass(frozen=True)
class Extensions:
    """The user's own objects, built from the config."""

    callbacks: Sequence[Callback] = ()
    loggers: Sequence[Logger] = ()
    trainer_arguments: Mapping[str, Any] = field(default_factory=dict)


def train(
    settings: TrainSettings,
    overridden: Collection[str],
    folder: Path,
    ranks: Ranks,
    extensions: Extensions,
) -> float:
    """Returns the last value of the objective, for a sweeper."""
    with ExitStack() as cleanup:
        ranks.on_rank_zero(lambda: cleanup.enter_context(lock_run_dir(folder)))
        run = ranks.on_rank_zero(lambda: open_run(folder, settings, overridden))
        if _is_finished(run):
            outcome = f"{folder} finished at step {run.resumed and run.resumed.global_step}. To go "
            outcome += "on, raise trainer.max_steps, and any other limit that is set."
        else:
            with explaining_memory(memory.advice(settings, ranks)):
                outcome = _fit(run, ranks, extensions, cleanup)
        if ranks.is_rank_zero:
            notice(outcome if (folder / LAST).exists() else "Done; nothing was saved.")
        return ranks.on_rank_zero(lambda: _objective(folder, settings.objective))


def _fit(run: Run, ranks: Ranks, extensions: Extensions, cleanup: ExitStack) -> str:
    """Trains, and returns the closing message."""
    settings = run.settings
    model, earlier_stages = ranks.on_all_ranks(lambda: _model(settings, run, ranks))
    if settings.init_from:
        sizes = settings.backbone.model_copy(update=sizes_of(model.backbone.config))
        settings = settings.model_copy(update={"backbone": sizes})
        ranks.on_all_ranks(lambda: memory.require_room(settings, ranks))
    limits, wandb = settings.trainer, TrackerLogger(run.folder)
    about: dict[str, Any] = {"run_id": run.id, "config": settings.model_dump(mode="json")}
    about["earlier_stages"] = earlier_stages
    about |= {"corpus_fingerprint": run.corpus.fingerprint, "dialect": run.corpus.dialect}
    about |= {"stream_version": STREAM_VERSION, "sampler_version": SAMPLER_VERSION}
    stages = [Stage(**record) for record in stages_of(about)]
    val_patterns, unseen = ranks.on_rank_zero(lambda: _val_patterns(run, stages))
    data = ranks.on_all_ranks(lambda: _datamodule(settings, run, val_patterns))
    log_samples = settings.logger.log_samples or not any(stage.is_private for stage in stages)
    batch_size = memory.prompts_per_batch(settings, ranks)
    stop = CoordinatedStop(run.folder / LAST, limits.max_seconds, override("run_dir", run.folder))
    speed = SpeedMeter()
    callbacks = [
        NanGuard(),
        RunCheckpoints(run.folder, settings, about, _val_losses(run)),
        stop,
        speed,
        FactScore(limits.val_decoded_rules, batch_size, log_samples, set(unseen)),
        Progress(),
        *extensions.callbacks,
    ]
    loggers = [*extensions.loggers, wandb, JsonlLogger(run.folder)]
    arguments = {**extensions.trainer_arguments, **({} if data.val_episodes else _NO_VALIDATION)}
    trainer = build_trainer(settings, ranks, run.folder, callbacks, loggers, arguments)
    metadata: dict[str, Any] = provenance() | {"parameters": model.backbone.num_parameters()}
    wandb.tracker = ranks.on_all_ranks(
        lambda: (
            _begin_records(settings, run, metadata, cleanup) if ranks.is_rank_zero else Tracker()
        )
    )
    if ranks.device.type == "cuda":
        cleanup.enter_context(attention_kernels(limits.attention))
    else:
        memory.keep_freed_memory()
    point_to_gpu_preset(settings, ranks)
    cleanup.callback(data.teardown, "fit")  # which Lightning skips after an error
    with explaining_lightning():
        trainer.fit(model, data, ckpt_path=run.resume_from, weights_only=True)
    if ranks.is_rank_zero and (run.folder / LAST).exists():
        about["train_tokens"], about["train_flops"] = model.totals()
        about["counted_from_step"] = model.counted_from_step
        metadata |= totals([Stage(**record) for record in stages_of(about)])
        metadata["training_share"] = speed.training_share
        write_record(run.folder, "train", run.id, settings, **metadata)
        if settings.logger.log_model:
            wandb.tracker.log_checkpoints(run.id, [run.folder / LAST, run.folder / BEST])
    saved = f"step {trainer.global_step} is saved in {run.folder / LAST}"
    if stop.ran_out_of_time:
        return (
            f"trainer.max_time passed before the end of the schedule; {saved}. To resume, launch "
            f"again with {override('run_dir', run.folder)}"
        )
    return f"Done; {saved}. Next: reanalogy evaluate {override('checkpoint', run.folder)}"


def point_to_gpu_preset(settings: TrainSettings, ranks: Ranks) -> None:
    if (
        ranks.is_rank_zero
        and ranks.device.type == "cuda"
        and settings.data.batch_tokens < SHARD_TOKENS
    ):
        notice("This preset is sized for a CPU, and leaves a GPU idle. For a GPU: experiment=gpu")


def _val_patterns(run: Run, stages: Sequence[Stage]) -> tuple[list[str], list[str]]:
    """The validation rules for the loss, and for the Fact Score: those that no stage trains on.

    An older run keeps all its rules for the loss, which decides its best checkpoint and its end.
    """
    unseen, is_older = list(run.corpus.val), run.settings.presets_version < CORPORA_CHANGED
    try:
        for stage in stages if run.settings.trainer.val_rules else ():
            unseen = stage.trained_rules(run.folder, run.corpus).unseen(unseen, run.corpus.dialect)
    except UserError:
        if not is_older:
            raise
        unseen = []  # it must still resume, so it logs no score
    return list(run.corpus.val) if is_older else unseen, unseen


def _datamodule(settings: TrainSettings, run: Run, val_patterns: list[str]) -> FactDataModule:
    if settings.model.plain_rules and run.corpus.dialect != "python":
        raise UserError("model.plain_rules needs Python's syntax. Set data.dialect=python.")
    return FactDataModule(
        run.corpus,
        layout_of(settings),
        sampler=settings.data.sampler,
        batch_tokens=settings.data.batch_tokens,
        seed=settings.seed,
        workers=settings.data.workers,
        val_rules=settings.trainer.val_rules,
        val_patterns=val_patterns,
        varied_rules=settings.data.varied_rules or 0.0,
        natural_facts=settings.data.natural_facts or 0.0,
    )


def layout_of(settings: TrainSettings) -> Layout:
    model, data = settings.model, settings.data
    negatives = data.n_counterexamples or 0, data.noise or 0.0
    return Layout(model.name != "gpt", data.n_facts, model.rule_last, model.plain_rules, *negatives)


def _model(
    settings: TrainSettings, run: Run, ranks: Ranks
) -> tuple[LanguageModel, list[dict[str, Any]]]:
    """The module, and the stages that its weights had been trained in before this run."""
    if not settings.init_from:
        memory.require_room(settings, ranks)
    if run.resumed:
        backbone, stages = backbone_from(run.resumed.backbone_config), run.resumed.earlier_stages
    else:
        backbone, stages = initial_backbone(settings, run.folder if ranks.is_rank_zero else None)
    wanted = settings.trainer.compile
    if should_compile(ranks.device) if wanted == "auto" else wanted:
        compile_blocks(backbone, settings.trainer.attention)
    module: Callable[..., LanguageModel] = LanguageModel
    if reward := settings.model.reward:
        module = partial(PolicyGradient, options=RewardOptions(**reward.model_dump()))
    model = module(
        backbone.train(),
        Recipe(**settings.optimizer.model_dump()),
        seed=settings.seed,
        max_steps=settings.trainer.max_steps,
        clip=settings.trainer.gradient_clip_val or math.inf,
        max_tokens=settings.trainer.max_tokens,
    )
    return model, stages


def _begin_records(
    settings: TrainSettings, run: Run, metadata: dict[str, Any], cleanup: ExitStack
) -> Tracker:
    write_record(run.folder, "train", run.id, settings, **metadata)
    copy, source = run.folder / CORPUS, Path(settings.data.path or "").expanduser()
    if not run.resumed and copy.resolve() != source.resolve():
        run.corpus.save(copy)
    truncate_metrics(run.folder, run.resumed.global_step if run.resumed else 0)
    limits, origin = settings.trainer, f", from {settings.init_from}" * bool(settings.init_from)
    notice(
        f"{'Resuming' if run.resumed else 'Training'} {settings.model.name} "
        f"({settings.backbone.architecture}, {metadata['parameters']:,} parameters{origin}) on "
        f"{len(run.corpus.train):,} {run.corpus.name} rules, in {run.folder}"
    )
    if (limits.max_tokens or 0) > limits.max_steps * settings.data.batch_tokens:
        notice("trainer.max_steps will end this run before trainer.max_tokens does.")
    config = settings.model_dump(mode="json") | metadata
    config["corpus_fingerprint"] = run.corpus.fingerprint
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


def _val_losses(run: Run) -> dict[int, float]:
    """The validation losses of earlier launches. They are dropped if `val_rules` has changed."""
    if run.resumed and run.resumed.config["trainer"]["val_rules"] == run.settings.trainer.val_rules:
        return dict(run.resumed.val_losses)
    return {}


def _is_finished(run: Run) -> bool:
    """Whether the last checkpoint is the end, under the settings of this launch."""
    if not (resumed := run.resumed):
        return False
    stopped = resumed.stopped_early and resumed.config["callbacks"] == run.settings.callbacks
    config, losses = run.settings.model_dump(), _val_losses(run)
    return replace(resumed, config=config, val_losses=losses, stopped_early=stopped).is_last


def _objective(folder: Path, name: str | None) -> float:
    latest = {key: value for line in read_metrics(folder) for key, value in line.items()}
    if name and name not in latest:
        raise UserError(
            f"The run never logged {name}. Set objective to one of {', '.join(latest)}."
        )
    return latest[name] if name else latest.get("val/loss", latest.get("train/loss", math.nan))
