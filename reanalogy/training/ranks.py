"""Starting and joining the processes of a job, whether Lightning, torchrun or SLURM launches it.

They join before any work, so that one of them can pick the run folder for all.
"""

import atexit
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments import SLURMEnvironment
from torch import distributed

from reanalogy.errors import OutOfMemory, UserError, explained
from reanalogy.models.devices import default_device, require_gpus
from reanalogy.training.settings import DeviceSettings

T = TypeVar("T")


class Ranks:
    """This process's place in the job, and the ways in which it talks to the others."""

    def __init__(self, fabric: Fabric, devices: int) -> None:
        self.rank = fabric.global_rank
        self.size = fabric.world_size
        self.device = fabric.device
        self.devices = devices  # on each node
        self._fabric = fabric

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def on_leader(self, work: Callable[[], T]) -> T:
        """Only the first rank does the work. All get its result, or its `UserError`."""
        result = self.on_each(work if self.leads else lambda: None)
        return self._fabric.broadcast(result)  # type: ignore[return-value]

    def on_each(self, work: Callable[[], T]) -> T:
        """Every rank does the work, and a `UserError` on any is raised on all."""
        problems = []
        try:
            result = work()
        except (UserError, OSError) as error:
            problems.append(explained(error) if isinstance(error, OSError) else error)
        for problem in self.gather(problems):
            raise problem
        return result

    def gather(self, items: list[T]) -> list[T]:
        """Every rank's items, on every rank. The lists may differ in length."""
        if self.size == 1:
            return items
        shares: list[Any] = [None] * self.size
        distributed.all_gather_object(shares, items)
        return [item for share in shares for item in share]

    def total(self, value: torch.Tensor | float) -> float:
        summed = torch.as_tensor(value, dtype=torch.float64, device=self.device).clone()
        if self.size > 1:
            distributed.all_reduce(summed)
        return summed.item()


@contextmanager
def joined(settings: DeviceSettings) -> Iterator[Ranks]:
    """Leaves the process as it was found, so that a sweep can go on to its next job."""
    accelerator, devices = hardware(settings)
    _check_launcher(devices, settings.num_nodes)
    environment, threads = os.environ.copy(), torch.get_num_threads()
    # Setting it at all may change how MKL splits its sums, and decoding may set it at any time.
    torch.set_num_threads(threads)
    fabric = Fabric(
        accelerator=accelerator,
        devices=devices,
        num_nodes=settings.num_nodes,
        strategy="ddp" if devices * settings.num_nodes > 1 else "auto",
    )
    in_step = False  # whether the other ranks are known to be leaving too
    try:
        fabric.launch()
        yield Ranks(fabric, devices)
        in_step = True
    except UserError as error:
        in_step = not isinstance(error, OutOfMemory)
        raise
    finally:
        if distributed.is_initialized():
            _part(fabric, in_step)
        os.environ.clear()
        os.environ.update(environment)
        torch.set_num_threads(threads)


def _part(fabric: Fabric, in_step: bool) -> None:
    children: list[subprocess.Popen[bytes]] = getattr(fabric.strategy.launcher, "procs", [])
    if in_step:
        fabric.barrier()  # a launcher that saw one rank fail would kill a leader that is still busy
        if children:  # under another launcher, the group serves the sweep's next job
            distributed.destroy_process_group()
    else:  # the others may be waiting in a collective, so a tidy exit could hang
        atexit.register(os._exit, 1)
    while children:
        child = children.pop()  # or Lightning's watchdog answers its death by killing us
        with suppress(subprocess.TimeoutExpired):
            child.wait(timeout=20 * in_step)
        child.kill()


def hardware(settings: DeviceSettings) -> tuple[str, int]:
    """The kind of device, and how many on each node."""
    kind, gpus = settings.accelerator, torch.cuda.device_count()
    wanted = max(gpus, 1) if settings.devices == "auto" else settings.devices
    if kind == "auto" and wanted * settings.num_nodes == 1:
        return default_device(), 1
    # A job for several GPUs is refused rather than left to crawl on their host.
    if kind == "cpu" or (kind == "auto" and not gpus):
        return "cpu", 1 if settings.devices == "auto" else settings.devices
    require_gpus(wanted)
    return "cuda", wanted


def _check_launcher(devices: int, nodes: int) -> None:
    """A job with too few or too many processes would hang, waiting for the rest."""
    if distributed.is_torchelastic_launched():
        launcher, started = "torchrun", int(os.environ["WORLD_SIZE"])
        per_node = int(os.environ["LOCAL_WORLD_SIZE"])
        advice = f"--nproc-per-node={devices} --nnodes={nodes}"
    elif SLURMEnvironment.detect():
        launcher, started = "SLURM", int(os.environ["SLURM_NTASKS"])
        per_node = started // int(os.environ.get("SLURM_NNODES", nodes))
        advice = f"--ntasks-per-node={devices} --nodes={nodes}"
        in_script = os.environ.get("ENVIRONMENT") == "BATCH" and "SLURM_STEP_ID" not in os.environ
        if started > 1 and (in_script or "SLURM_NTASKS_PER_NODE" not in os.environ):
            raise UserError(f"Under SLURM, start the {started} tasks with srun {advice}.")
    else:
        if nodes > 1 and "MASTER_ADDR" not in os.environ:
            raise UserError(
                f"trainer.num_nodes={nodes} needs a launcher. Use torchrun or srun, or set "
                "MASTER_ADDR, MASTER_PORT and NODE_RANK on every node."
            )
        return
    if (started, per_node) != (devices * nodes, devices):
        raise UserError(
            f"{launcher} started {started} processes, {per_node} to a node, but trainer.devices="
            f"{devices} and trainer.num_nodes={nodes}. Change those, or launch with {advice}."
        )
