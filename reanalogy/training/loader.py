"""A rank's `DataLoader`, and the life of its worker processes."""

import gc
import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager

from torch.utils.data import DataLoader

from reanalogy.corpus import Corpus
from reanalogy.data import Batch, FactStream, Layout
from reanalogy.data.stream import BLOCK_STEPS, useful_workers
from reanalogy.training.memory import accumulation
from reanalogy.training.ranks import Ranks
from reanalogy.training.settings import TrainSettings
from reanalogy.training.signals import ignore_in_worker


def layout_of(settings: TrainSettings) -> Layout:
    model = settings.model
    return Layout(model.name == "regpt", settings.data.n_facts, model.rule_last, model.plain_rules)


def build_loader(
    settings: TrainSettings, corpus: Corpus, ranks: Ranks, first_step: int
) -> DataLoader[Batch]:
    parts = accumulation(settings, ranks)
    stream = FactStream(
        corpus.train,
        layout_of(settings),
        dialect=corpus.dialect,
        sampler=settings.data.sampler,
        batch_tokens=settings.data.batch_tokens,
        seed=settings.seed,
        first_step=first_step,
        rank=ranks.rank,
        world_size=ranks.size,
        accumulation=parts,
    )
    on_gpu = ranks.device.type == "cuda"
    # On a CPU, a worker would only take a core away from the model.
    workers = 4 * on_gpu if settings.data.workers is None else settings.data.workers
    return DataLoader(
        stream,
        batch_size=None,
        num_workers=workers and useful_workers(workers, parts),
        pin_memory=on_gpu,
        prefetch_factor=BLOCK_STEPS if workers else None,  # enough to cover making the next block
        worker_init_fn=ignore_in_worker,
    )


@contextmanager
def frozen_heap() -> Iterator[None]:
    """Keeps the garbage collector off all that exists already.

    A forked worker would crash if it freed an earlier job's CUDA tensors. And walking torch's own
    objects is a third of the cost of sampling.
    """
    gc.collect()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


@contextmanager
def ending_workers() -> Iterator[None]:
    """Kills the workers started within it. They ignore the SIGTERM with which torch ends them."""
    others = set(multiprocessing.active_children())
    try:
        yield
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
            worker.join()
