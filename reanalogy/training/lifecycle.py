"""What surrounds `train` on each rank: choosing, locking and opening the run's folder."""

import logging
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from lightning.fabric.utilities.warnings import PossibleUserWarning
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from reanalogy.errors import RankFailure, UserError
from reanalogy.models.devices import attention_kernels
from reanalogy.runs.folder import RunDir
from reanalogy.runs.jobs import Job
from reanalogy.runs.ranks import Ranks, explaining_memory
from reanalogy.settings import flattened
from reanalogy.training.memory import MicroBatches
from reanalogy.training.resume import open_run
from reanalogy.training.run import Run
from reanalogy.training.settings import TrainSettings
from reanalogy.training.sweeps import choose_run_dir, wandb_group, wandb_name
from reanalogy.utils.targets import import_target
from reanalogy.utils.terminal import notice


def run_job(
    train: Callable[[Run, Ranks], None], job: Job, settings: TrainSettings, ranks: Ranks
) -> float:
    """Call `train` on the job's run, unless it has finished. Return the objective's last value."""
    _silence_lightning()
    for key, name in flattened(settings.model_dump()):
        if key.endswith("._target_"):  # now, as building a corpus may take minutes
            import_target(key, name)
    run_dir = ranks.on_rank_zero(lambda: choose_run_dir(job, settings))
    if job.number is not None and not settings.logger.group:
        settings = settings.with_values({"logger.group": wandb_group(job.folder)})
    with ExitStack() as stack:
        ranks.on_rank_zero(lambda: stack.enter_context(run_dir.lock()))
        run = ranks.on_rank_zero(lambda: open_run(run_dir, settings, job.overridden))
        run.name = wandb_name(job, run.settings.model.name)
        if not run.is_finished:
            micro_batches = MicroBatches(settings.data.batch_tokens, settings.trainer, ranks)
            ranks.on_all_ranks(lambda: micro_batches.require_room(run.settings.backbone))
            if ranks.device.type == "cuda":
                stack.enter_context(attention_kernels(settings.trainer.attention))
            with explaining_memory(micro_batches.advice), _explaining_lightning():
                train(run, ranks)
        elif ranks.is_rank_zero:
            notice(
                f"{run_dir} finished at step {run.first_step}. To train further, raise "
                "trainer.max_steps, and any other limit that is set."
            )
        return ranks.on_rank_zero(lambda: _objective(run_dir, settings.objective))


def _objective(run_dir: RunDir, name: str | None) -> float:
    latest = {key: value for line in run_dir.read_metrics() for key, value in line.items()}
    if name and name not in latest:
        raise UserError(
            f"The run never logged {name}. Set objective to one of {', '.join(latest)}."
        )
    return latest[name] if name else latest.get("val/loss", latest.get("train/loss", math.nan))


def _silence_lightning() -> None:
    """Hide Lightning's banners and hints, which are about choices that we made for the user."""
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("lightning.pytorch.profilers").setLevel(logging.INFO)  # their reports
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", message=".*LeafSpec.*")


@contextmanager
def _explaining_lightning() -> Iterator[None]:
    """Report without a traceback the mistakes that Lightning finds only once it is fitting."""
    signs = ("Early stopping conditioned on", "not used in producing", "with multiple optimizers")
    try:
        yield
    except (MisconfigurationException, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in signs):
            raise
        raise RankFailure(f"Lightning stopped: {error}") from error
