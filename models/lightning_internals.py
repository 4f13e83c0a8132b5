"""The only code that touches what is private to Lightning."""

from lightning.pytorch import Trainer


def start_at(trainer: Trainer, step: int) -> None:
    """Set the fit loop's counters as if `step` steps had run at the present accumulation.

    Lightning restores counts of batches, which go wrong if the accumulation has changed.
    """
    loop = trainer.fit_loop.epoch_loop
    steps, batches = loop.automatic_optimization.optim_progress.optimizer.step, loop.batch_progress
    steps.total.ready = steps.total.completed = loop._batches_that_stepped = step
    for counter in ("ready", "started", "processed", "completed"):
        setattr(batches.total, counter, step * trainer.accumulate_grad_batches)


def disable_signal_handlers(trainer: Trainer) -> None:
    """Disable Lightning's handlers, which save nothing, exit with 0, and can hang on several ranks.

    Without them there is no need to poll the ranks for a SIGTERM, which makes each batch wait.
    """
    trainer._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]
    trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor = lambda: None  # type: ignore[method-assign]


def is_logged(trainer: Trainer, step: int) -> bool:
    """Return whether the loggers are due after this step, counting from 1."""
    return step % max(trainer.log_every_n_steps, 1) == 0  # type: ignore[attr-defined]
