"""How a model is trained. `python train.py` and `reanalogy train` call this on every rank."""

from typing import TYPE_CHECKING

from reanalogy.runs.folder import LAST
from reanalogy.runs.ranks import Ranks

if TYPE_CHECKING:
    from reanalogy.training.run import Run


def train(run: "Run", ranks: Ranks) -> None:
    """Train a new run, or resume one.

    The loss is in models/module.py, the learning rate in models/schedule.py, and the Fact Score
    in reanalogy/scoring/metrics.py. The top-level models/ is imported as `reanalogy.models`.
    """
    # Imported here since torch takes seconds, and a mistake in the settings shouldn't wait for it.
    from reanalogy.training import build, callbacks, init_from, records
    from reanalogy.training.memory import MicroBatches
    from reanalogy.training.trainer import build_trainer

    settings, limits = run.settings, run.settings.trainer
    micro_batches = MicroBatches(settings.data.batch_tokens, limits, ranks)

    data = build.datamodule(run, settings.data, build.layout(settings.model, settings.data))

    backbone = ranks.on_all_ranks(lambda: build.backbone(run, settings.backbone))
    recipe = build.recipe(settings.optimizer, settings.scheduler)
    model = build.module(settings.model, backbone, recipe, limits, settings.seed)
    init_from.continue_from_source(model, run)
    build.compile_if_wanted(backbone, limits, ranks.device)

    all_callbacks = [
        callbacks.CheckCustomParts(),
        callbacks.NanGuard(),
        callbacks.RunCheckpoints(run),
        callbacks.CoordinatedStop(run.dir / LAST, limits.max_seconds, run.override),
        callbacks.SpeedMeter(),
        callbacks.FactScore(
            max_rules=limits.val_decoded_rules,
            batch_size=micro_batches.prompts,
            log_samples=run.may_log_samples,
            patterns=set(run.unseen_val_rules),
        ),
        callbacks.Progress(),
        *build.user_callbacks(settings.callbacks),
    ]

    logger = records.RunLogger(run.dir)  # to metrics.jsonl and W&B
    loggers = [*build.user_loggers(settings.logger, run.dir), logger]

    trainer = build_trainer(run, ranks, micro_batches.count, data, all_callbacks, loggers)
    with records.recording(run, ranks, trainer, model, logger):
        trainer.fit(model, data, ckpt_path=run.resume_from, weights_only=True)
