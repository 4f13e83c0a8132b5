"""Checkpoint files: written whole or not at all, checked when read, and unable to run code."""

import warnings
import zipfile
from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import lightning
import torch
from lightning.pytorch.plugins.io import TorchCheckpointIO
from torch.utils._pytree import tree_leaves

from reanalogy.errors import RankFailure, UserError
from reanalogy.utils.files import replacing

FORMAT_VERSION = 2  # version 1 lacks Lightning's keys

_AUGMENTATIONS = ("varied_rules", "natural_facts")  # both show rules in their plain spelling


class DamagedCheckpoint(UserError):
    def __str__(self) -> str:
        return (
            f"{self.args[0]} is cut short, damaged or not a ReAnalogy checkpoint. "
            "Copy it again, or use another of the run's checkpoints."
        )


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint of any version, as a Lightning checkpoint of the present one, on the CPU."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            if zipfile.ZipFile(file).testzip():  # torch writes these sums, and never checks them
                raise DamagedCheckpoint(path)
            file.seek(0)
            contents = torch.load(file, map_location="cpu", weights_only=True)
            require_known_version(path, contents["format_version"])
            return _with_lightning_keys(_with_run_keys(contents))
        except UserError:
            raise
        except Exception as error:  # torch has many ways of saying that a file is damaged
            raise DamagedCheckpoint(path) from error


def require_known_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has checkpoint format {version}, and this ReAnalogy reads up to "
            f"{FORMAT_VERSION}. Upgrade ReAnalogy."
        )


def _with_lightning_keys(contents: dict[str, Any]) -> dict[str, Any]:
    """Derives them from our own, where they are missing."""
    if "pytorch-lightning_version" in contents:
        return contents
    config = contents["config"]
    return contents | {
        "format_version": FORMAT_VERSION,
        "pytorch-lightning_version": lightning.__version__,
        "epoch": 0,
        "optimizer_states": [contents["optimizer_state"]],
        "lr_schedulers": [],
        "hyper_parameters": {
            "recipe": config.get("optimizer"),
            "seed": config.get("seed"),
            "max_steps": config.get("trainer", {}).get("max_steps"),
            "clip": config.get("trainer", {}).get("gradient_clip_val") or float("inf"),
        },
    }


def _with_run_keys(contents: dict[str, Any]) -> dict[str, Any]:
    """Someone's own `Trainer` has no run, but its DataModule knows all that evaluation needs."""
    if not (data := contents.get("FactDataModule")):
        return contents
    layout = data["layout"]
    model = {key: layout[key] for key in ("rule_last", "plain_rules")}
    config = {
        "model": {"name": "regpt" if layout["with_rule"] else "gpt", **model},
        "data": {"name": data["name"], "path": None, "dialect": data["dialect"]},
    }
    config["data"] |= {key: layout.get(key) or None for key in ("n_counterexamples", "noise")}
    config["data"] |= {key: data["options"].get(key) for key in _AUGMENTATIONS}
    config["data"] |= {"n_facts": layout["n_facts"], "sampler": data["options"]["sampler"]}
    return data | {"run_id": "none", "config": config, "val_losses": {}} | contents


def stages_of(contents: dict[str, Any]) -> list[dict[str, Any]]:
    """A record of each run that a checkpoint's weights were trained in, the latest first."""
    earlier = contents.get("earlier_stages", [])
    if "config" not in contents:
        return earlier
    config = contents["config"]
    model, data = config.get("model", {}), config["data"]
    stage = {
        "source": {key: data.get(key) for key in ("name", "path", "dialect", "column")},
        "fingerprint": contents["corpus_fingerprint"],
        "dialect": contents["dialect"],
        "reward": bool(model.get("reward")),
        "plain_rules": bool(model.get("plain_rules") or any(map(data.get, _AUGMENTATIONS))),
        "presets_version": config.get("presets_version", 1),
    }
    is_from_hub = config.get("init_from") and not earlier  # its pretraining can't be counted
    if not is_from_hub and not contents.get("counted_from_step"):
        stage |= {key: contents.get(key) for key in ("train_tokens", "train_flops")}
    return [stage, *earlier]


def write_checkpoint(contents: dict[str, Any], path: Path) -> None:
    try:
        with replacing(path) as scratch:
            with scratch.open("wb") as file:
                torch.save(contents, file)
            if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(scratch):
                with scratch.open("wb") as file:
                    torch.save({k: v for k, v in contents.items() if k != "callbacks"}, file)
    except (OSError, RuntimeError) as error:
        # torch answers a failed write with a RuntimeError of its own.
        cause = error if isinstance(error, OSError) else error.__context__
        reason = getattr(cause, "strerror", None) or str(error).partition("\n")[0]
        raise UserError(
            f"Can't write {path}: {reason}. Any earlier checkpoint there is intact; "
            "put that right and launch again with the same run_dir."
        ) from error
    if unsafe:
        raise UserError(
            f"A callback's state holds {min(unsafe)}, which can't be loaded safely, so {path} "
            "lacks the callbacks' states. Keep only tensors and plain values in state_dict()."
        )


def host_copy(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """A copy on the CPU that training can't change. What stands in it twice is copied once."""
    tensors = {id(leaf): leaf for leaf in tree_leaves(checkpoint) if isinstance(leaf, torch.Tensor)}
    copies = {
        key: tensor.detach().to("cpu", non_blocking=tensor.is_cuda, copy=True)
        for key, tensor in tensors.items()
    }
    if any(tensor.is_cuda for tensor in tensors.values()):
        torch.cuda.synchronize()
    return deepcopy(checkpoint, memo=copies)


class _Write(NamedTuple):
    paths: list[Path]
    contents: dict[str, Any]
    future: Future[None]


class AtomicCheckpointIO(TorchCheckpointIO):
    """The above as a `Trainer` plugin. Lightning's own stages a file on another file system.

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
        """Raises the error of a write that has failed."""
        self.wait(leave=sum(not write.future.done() for write in self._writes))

    def wait(self, leave: int = 0) -> None:
        """Waits for all writes but the last `leave`, and raises the error of any that failed."""
        while len(self._writes) > leave:
            try:
                self._writes.pop(0).future.result()
            except UserError as error:  # only rank 0 writes
                raise RankFailure(str(error)) from error

    def teardown(self) -> None:
        self.wait()

    def _drop_superseded(self, paths: list[Path]) -> None:
        """So that on a slow disk, training needn't wait for a file that is about to be replaced."""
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
