"""Starting and joining the processes of a job, by ourselves or under torchrun or SLURM.

They join before any work, so that one of them can pick the run folder for all. A `Trainer` then
finds them joined.
"""

import atexit
import gc
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta

import torch
from lightning.pytorch.plugins import environments
from torch import distributed

from reanalogy.errors import RankFailure, UserError
from reanalogy.models.devices import default_device, require_gpus
from reanalogy.runs.ranks import Ranks
from reanalogy.runs.settings import DeviceSettings
from reanalogy.terminal import notice

_CLUSTERS = (
    environments.TorchElasticEnvironment,
    environments.SLURMEnvironment,
    environments.LSFEnvironment,
)
_MPI_VARIABLES = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK", "MV2_COMM_WORLD_SIZE"}
_LOST_PEER = ("closed by peer", "reset by peer", "remote process exited", "gloo/transport")
_PATIENCE = timedelta(minutes=30)  # the others wait while the leader builds a corpus
_RESUME = "Launch again with the same run_dir, and training goes on from its last checkpoint."


@contextmanager
def launch(settings: DeviceSettings, command: str, variables: Mapping[str, str]) -> Iterator[Ranks]:
    """Any ranks that we start run `reanalogy COMMAND`, with `variables` in their environment.

    It leaves the process as it was found, so that a sweep can go on to its next job.
    """
    kind, devices = hardware(settings)
    _check_launcher(devices, settings.num_nodes)
    environment, threads = os.environ.copy(), torch.get_num_threads()
    children: list[subprocess.Popen[bytes]] = []
    leaving, in_step = threading.Event(), False  # whether the others are known to be leaving too
    try:
        rank = local_rank = 0
        if (size := devices * settings.num_nodes) > 1:
            cluster = cluster_environment()
            os.environ.update(MASTER_ADDR=cluster.main_address, MASTER_PORT=str(cluster.main_port))
            os.environ.setdefault("OMP_NUM_THREADS", str(max(threads // devices, 1)))
            local_rank, rank = cluster.local_rank(), cluster.global_rank()
            if isinstance(cluster, environments.LightningEnvironment):
                rank = cluster.node_rank() * devices + local_rank
            if not cluster.creates_processes_externally:
                os.environ.update(LOCAL_RANK="0", WORLD_SIZE=str(size))
                children += [_start_rank(n, command, variables) for n in range(1, devices)]
                threading.Thread(target=_watch, args=(children, leaving), daemon=True).start()
        # Setting it at all may change how MKL splits its sums, and decoding may set it at any time.
        chosen = size == 1 or "OMP_NUM_THREADS" in environment
        torch.set_num_threads(threads if chosen else max(threads // devices, 1))
        device = torch.device(kind, local_rank) if kind == "cuda" else torch.device("cpu")
        if kind == "cuda":
            torch.cuda.set_device(device)
        with _explaining_deaths():
            if size > 1 and not distributed.is_initialized():
                backend = "nccl" if kind == "cuda" else "gloo"
                distributed.init_process_group(
                    backend, rank=rank, world_size=size, timeout=_PATIENCE
                )
                atexit.register(_destroy_group)
            yield Ranks(rank, size, device, devices)
        in_step = True
    except UserError as error:
        in_step = not isinstance(error, RankFailure)
        raise
    finally:
        leaving.set()
        _leave(children, in_step)
        os.environ.clear()
        os.environ.update(environment)
        torch.set_num_threads(threads)


def cluster_environment() -> environments.ClusterEnvironment:
    """Lightning's choice, but its probe for MPI raises where mpi4py has no MPI library to load."""
    for cluster in _CLUSTERS:
        if cluster.detect():
            return cluster()
    if _MPI_VARIABLES & os.environ.keys() and environments.MPIEnvironment.detect():
        return environments.MPIEnvironment()
    return environments.LightningEnvironment()


def _start_rank(rank: int, command: str, variables: Mapping[str, str]) -> subprocess.Popen[bytes]:
    # With our own import path, so that it finds the same callbacks.
    own = {"LOCAL_RANK": str(rank), "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    arguments = [sys.executable, "-P", "-m", "reanalogy", command]
    return subprocess.Popen(arguments, env={**os.environ, **variables, **own})


def _watch(children: list[subprocess.Popen[bytes]], leaving: threading.Event) -> None:
    """Ends the job if a rank has died and this one hasn't noticed, as under NCCL it may not."""
    while not leaving.wait(1):
        if any(child.poll() for child in children) and not leaving.wait(20):
            notice(f"reanalogy: Another rank has died. {_RESUME}")
            for child in children:
                child.kill()
            os._exit(1)


def _leave(children: list[subprocess.Popen[bytes]], in_step: bool) -> None:
    if distributed.is_initialized() and in_step:
        distributed.barrier()  # a launcher that saw one rank fail would kill a leader that is busy
        if children:  # under another launcher, the group serves the sweep's next job
            _destroy_group()
    elif distributed.is_initialized():  # the others may be in a collective, so a tidy exit may hang
        atexit.register(os._exit, 1)
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(timeout=20 * in_step)
        child.kill()
        child.wait()


def _destroy_group() -> None:
    """Ends gloo's threads. One that freed a tensor while Python was exiting would abort it."""
    if distributed.is_initialized():
        gc.collect()  # a finished job's model may still hold the group
        distributed.destroy_process_group()


@contextmanager
def _explaining_deaths() -> Iterator[None]:
    hint = "If the system killed it for lack of memory,"
    try:
        yield
    except RuntimeError as error:
        if str(error).startswith("DataLoader worker"):
            raise RankFailure(
                f"A loader worker has died. {hint} lower data.workers. {_RESUME}"
            ) from error
        if any(sign in str(error) for sign in _LOST_PEER):
            raise RankFailure(f"Another rank has died. {hint} use fewer. {_RESUME}") from error
        raise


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
    elif environments.SLURMEnvironment.detect():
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
