"""Lightning's hooks fire on every batch. These say where a batch stands in its step."""

from lightning.pytorch import Trainer

from reanalogy.models.lightning_internals import is_logged

_STEPS_BETWEEN_POLLS = 10  # asking the other ranks anything makes a GPU wait


def starts_step(trainer: Trainer, batch_index: int) -> bool:
    return batch_index % trainer.accumulate_grad_batches == 0


def ends_step(trainer: Trainer, batch_index: int) -> bool:
    return starts_step(trainer, batch_index + 1)


def may_poll_ranks(trainer: Trainer) -> bool:
    return trainer.world_size == 1 or trainer.global_step % _STEPS_BETWEEN_POLLS == 0


def ends_logged_step(trainer: Trainer, batch_index: int) -> bool:
    due = is_logged(trainer, trainer.global_step) or trainer.should_stop
    return due and ends_step(trainer, batch_index)
