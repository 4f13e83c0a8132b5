"""Writing checkpoint files: atomically, and in the background."""

from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning.pytorch.plugins.io import TorchCheckpointIO
from torch.serialization import get_unsafe_globals_in_checkpoint
from torch.utils._pytree import tree_leaves

from reanalogy.errors import RankFailure, UserError
from reanalogy.models.checkpoint import read_checkpoint
from reanalogy.utils.files import replacing

_UNSAFE = "{} can't be loaded safely. Keep only tensors and plain values in a state_dict()."


def write_checkpoint(contents: dict[str, Any], path: Path) -> None:
    """Replace `path`, but only with a complete file that `weights_only=True` can load."""
    try:
        with replacing(path) as scratch:
            unsafe = _save(contents, scratch)
            # A run can resume without its callbacks' states, so try to save the rest.
            if unsafe and _save({**contents, "callbacks": {}}, scratch):
                raise UserError(f"Can't write {path}: {_UNSAFE.format(min(unsafe))}")
    except (OSError, RuntimeError) as error:
        # torch answers a failed write with a RuntimeError of its own.
        cause = error if isinstance(error, OSError) else error.__context__
        reason = getattr(cause, "strerror", None) or str(error).partition("\n")[0]
        raise UserError(
            f"Can't write {path}: {reason}. Any earlier checkpoint there is intact; "
            "fix that and launch again with the same run_dir."
        ) from error
    if unsafe:
        raise UserError(f"{path} lacks the callbacks' states: {_UNSAFE.format(min(unsafe))}")


def _save(contents: dict[str, Any], path: Path) -> list[str]:
    """Save the checkpoint, and return the classes in it that can't be loaded safely."""
    with path.open("wb") as file:
        torch.save(contents, file)
    return get_unsafe_globals_in_checkpoint(path)


def host_copy(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Return a copy on the CPU that training can't change. Shared tensors are copied once."""
    leaves = {id(leaf): leaf for leaf in tree_leaves(checkpoint)}
    copies = {}
    for key, leaf in leaves.items():
        if isinstance(leaf, torch.Tensor):
            copies[key] = leaf.detach().to("cpu", non_blocking=leaf.is_cuda, copy=True)
        elif isinstance(leaf, np.generic):  # such as a schedule's rate; it wouldn't load safely
            copies[key] = leaf.item()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return deepcopy(checkpoint, memo=copies)


class _Write(NamedTuple):
    paths: list[Path]
    contents: dict[str, Any]
    future: Future[None]


class AtomicCheckpointIO(TorchCheckpointIO):
    """A `Trainer` plugin for our checkpoints. Lightning's own saves are not atomic across disks.

    With `storage_options={"background": True}`, a save returns once the state is copied, and a
    thread writes it. `"more_paths"` get the same checkpoint. Writes keep their order.
    """

    def __init__(self) -> None:
        super().__init__()
        self.saved_step: int | None = None  # of the latest checkpoint that is safely written
        self._writes: list[_Write] = []  # one under way, and at most one that waits its turn

    @cached_property
    def _writer(self) -> ThreadPoolExecutor:
        """Made on first use, since a `Trainer` that spawns its ranks pickles its plugins."""
        return ThreadPoolExecutor(1, "checkpoints")

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        options = storage_options or {}
        paths = [Path(path), *options.get("more_paths", ())]
        self._drop_superseded(paths)
        self.wait(leave=1)
        contents = host_copy(checkpoint)
        earlier = [write.future for write in self._writes]
        future = self._writer.submit(self._write, contents, paths, earlier)
        self._writes.append(_Write(paths, contents, future))
        if not options.get("background"):
            self.wait()

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return read_checkpoint(Path(path))

    def poll(self) -> None:
        """Raise the error of any write that has failed."""
        self.wait(leave=sum(not write.future.done() for write in self._writes))

    def wait(self, leave: int = 0) -> None:
        """Wait for all writes but the last `leave`, and raise the error of any that failed."""
        while len(self._writes) > leave:
            try:
                self._writes.pop(0).future.result()
            except UserError as error:  # only rank 0 writes
                raise RankFailure(str(error)) from error

    def teardown(self) -> None:
        self.wait()

    def _drop_superseded(self, paths: list[Path]) -> None:
        """Cancel a queued write to the same paths, so that a slow disk doesn't stall training."""
        last = self._writes[-1] if len(self._writes) > 1 else None
        if last and set(last.paths) <= set(paths) and last.future.cancel():
            self._writes.pop().contents.clear()  # the executor's queue still holds it

    def _write(self, contents: dict[str, Any], paths: list[Path], earlier: list[Future]) -> None:
        for future in earlier:  # if one failed, these may record a best.ckpt that is missing
            future.result()
        for path in paths:
            write_checkpoint(contents, path)
        self.saved_step = contents.get("global_step")
        contents.clear()  # here, since freeing gigabytes would hold up a step
