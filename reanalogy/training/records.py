"""What a training run records: run.json, corpus.json, metrics.jsonl and its run in W&B."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities import rank_zero_only

from reanalogy.data.blocks import SHARD_TOKENS
from reanalogy.models.backbones import count_parameters
from reanalogy.models.checkpoint import module_keys, stages_of
from reanalogy.models.module import LanguageModel
from reanalogy.runs.folder import BEST, CORPUS, LAST, RunDir, provenance
from reanalogy.runs.ranks import Ranks
from reanalogy.runs.stages import totals
from reanalogy.runs.tracking import Tracker, tracked
from reanalogy.training.callbacks import CoordinatedStop, SpeedMeter
from reanalogy.training.run import Run
from reanalogy.utils.terminal import notice, override


class RunLogger(Logger):
    """Logs to `metrics.jsonl`, and to W&B. Unlike `WandbLogger`, it survives any failure of W&B."""

    name = version = ""  # the run folder has a name already

    def __init__(self, run_dir: RunDir) -> None:
        super().__init__()
        self._run_dir = run_dir
        self.tracker = Tracker()

    @property
    def save_dir(self) -> str:
        return str(self._run_dir)

    @property
    def experiment(self) -> Any:
        """The W&B run, or None."""
        return self.tracker.run

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.tracker.log(step or 0, metrics)
        self._run_dir.append_metrics(step or 0, metrics)

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """Do nothing, since run.json has the settings."""


@contextmanager
def recording(
    run: Run, ranks: Ranks, trainer: Any, model: LanguageModel, logger: RunLogger
) -> Iterator[None]:
    """On rank 0, begin the run's records and its W&B run. After the block, complete them."""
    metadata: dict[str, Any] = {"parameters": count_parameters(model.backbone)}

    def begin() -> None:
        _begin_files(run, metadata)
        _announce(run, metadata["parameters"])
        point_to_gpu_preset(run.settings.data.batch_tokens, ranks.device)
        config = run.settings.model_dump(mode="json") | provenance() | metadata
        config["corpus_fingerprint"] = run.corpus.fingerprint
        details = {"job_type": "train", "id": run.id, "name": run.name, "group": run.id}
        wandb = tracked(run.settings.logger, run.dir.path, config=config, **details)
        logger.tracker = stack.enter_context(wandb)

    with ExitStack() as stack:
        ranks.on_rank_zero(begin)
        yield
        if ranks.is_rank_zero and (run.dir / LAST).exists():
            callbacks = {type(callback): callback for callback in reversed(trainer.callbacks)}
            metadata |= totals(stages_of(run.checkpoint_keys | module_keys(model)))
            metadata["training_share"] = callbacks[SpeedMeter].training_share()
            run.dir.write_record("train", run.id, run.settings, **metadata)
            if run.settings.logger.log_model:
                logger.tracker.log_checkpoints(run.id, [run.dir / LAST, run.dir / BEST])
            _say_what_next(run, trainer.global_step, callbacks[CoordinatedStop].ran_out_of_time)
        elif ranks.is_rank_zero:
            notice("Done; nothing was saved.")


def _begin_files(run: Run, metadata: Mapping[str, Any]) -> None:
    run.dir.write_record("train", run.id, run.settings, **metadata)
    source = Path(run.settings.data.path or "").expanduser()
    if not run.resumed and (run.dir / CORPUS).resolve() != source.resolve():
        run.corpus.save(run.dir / CORPUS)
    run.dir.truncate_metrics(run.first_step)


def _announce(run: Run, parameters: int) -> None:
    settings = run.settings
    backbone = settings.backbone.target or settings.backbone.architecture
    targets = [settings.model.target, settings.optimizer.target, settings.scheduler.get("_target_")]
    details = "".join(f", with {target}" for target in targets if target)
    details += f", from {settings.init_from}" if settings.init_from else ""
    notice(
        f"{'Resuming' if run.resumed else 'Training'} {settings.model.name} "
        f"({backbone}, {parameters:,} parameters{details}) on "
        f"{len(run.corpus.train[: settings.data.n_rules]):,} {run.corpus.name} rules, in {run.dir}"
    )
    if (settings.trainer.max_tokens or 0) > settings.trainer.max_steps * settings.data.batch_tokens:
        notice("trainer.max_steps will end this run before trainer.max_tokens does.")


def point_to_gpu_preset(batch_tokens: int, device: torch.device) -> None:
    if device.type == "cuda" and batch_tokens < SHARD_TOKENS:
        notice("This preset is sized for a CPU, and leaves a GPU idle. For a GPU: experiment=gpu")


def _say_what_next(run: Run, step: int, ran_out_of_time: bool) -> None:
    saved = f"step {step} is saved in {run.dir / LAST}"
    if ran_out_of_time:
        notice(
            f"trainer.max_time passed before the end of the schedule; {saved}. To resume, launch "
            f"again with {run.override}"
        )
        return
    command = f"reanalogy evaluate {override('checkpoint', run.dir.path)}"
    if run.settings.backbone.target:
        command += f" +backbone._target_={run.settings.backbone.target}"
    notice(f"Done; {saved}. Next: {command}")
