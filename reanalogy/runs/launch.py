"""Run a job on all its ranks, which either a launcher or torch starts.

The ranks join before any work, so that rank 0 can pick the run folder for all. A `Trainer` then
finds them joined.
"""

import atexit
import gc
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

import torch
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    LSFEnvironment,
    MPIEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from torch import distributed, multiprocessing

from reanalogy.errors import Died, Interrupted, RankFailure, UserError
from reanalogy.models.devices import hardware
from reanalogy.runs.ranks import Ranks
from reanalogy.runs.settings import DeviceSettings
from reanalogy.utils.workers import forwarding_signals

T = TypeVar("T")

_LOST_PEER = ("closed by peer", "reset by peer", "remote process exited", "gloo/transport")
_TIMEOUT = timedelta(minutes=30)  # the others wait while rank 0 builds a corpus
_MPI_VARIABLES = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK", "MV2_COMM_WORLD_SIZE"}

warnings.filterwarnings("ignore", "The `srun` command is available")  # a login node has it too


def launch(settings: DeviceSettings, work: Callable[[Ranks], T]) -> T:
    """Call `work` on every rank, and return its result. Both must be picklable."""
    kind, devices = hardware(settings.accelerator, settings.devices, settings.num_nodes)
    _check_size(cluster := cluster_environment(), devices, settings.num_nodes)
    multiprocessing.set_start_method(None, force=True)  # joblib's can't start our workers
    run = partial(_run_rank, work, cluster, kind, devices, devices * settings.num_nodes)
    if devices == 1 or cluster.creates_processes_externally:
        return run()
    # Not torch's elastic agent, which kills a rank that is still saving 30 s after a signal.
    outcomes = multiprocessing.get_context("spawn").SimpleQueue()
    arguments = (run, cluster.main_port, outcomes)
    ranks = multiprocessing.spawn(_spawned, arguments, devices, join=False)
    died = multiprocessing.ProcessExitedException
    with forwarding_signals(ranks.pids()) as received, suppress(died):
        while not ranks.join(grace_period=10):
            pass
    outcome = Died("A rank", "trainer.devices") if outcomes.empty() else outcomes.get()
    if received and isinstance(outcome, Died):
        raise Interrupted("Interrupted. To resume, launch again with its run_dir.", received[0])
    if isinstance(outcome, UserError):
        raise outcome
    return outcome


def _spawned(local_rank: int, run: Callable[[], Any], port: int, outcomes: Any) -> None:
    os.environ.update(LOCAL_RANK=str(local_rank), MASTER_PORT=str(port))
    multiprocessing.set_start_method(None, force=True)
    try:
        outcome = run()
    except UserError as error:
        outcome = error
    if local_rank == 0 or isinstance(outcome, RankFailure):
        outcomes.put(outcome)


def _run_rank(
    work: Callable[[Ranks], T], cluster: ClusterEnvironment, kind: str, devices: int, size: int
) -> T:
    if isinstance(cluster, LightningEnvironment) and size > 1:  # it leaves this to a `Trainer`
        cluster.set_global_rank(cluster.node_rank() * devices + cluster.local_rank())
    device = torch.device(kind, cluster.local_rank()) if kind == "cuda" else torch.device("cpu")
    if kind == "cuda":
        torch.cuda.set_device(device)
    # Setting it at all may change how MKL splits its sums, and decoding may set it at any time.
    threads = torch.get_num_threads()
    torch.set_num_threads(threads if "OMP_NUM_THREADS" in os.environ else threads // devices or 1)
    ranks, in_step = Ranks(cluster.global_rank(), size, device, devices), False
    try:
        if size > 1 and not distributed.is_initialized():  # one group serves a whole sweep
            _join(cluster, ranks)
        result, in_step = work(ranks), True
        return result
    except UserError as error:
        in_step = not isinstance(error, RankFailure)
        raise
    except RuntimeError as error:
        if str(error).startswith("DataLoader worker"):
            raise Died("A loader worker", "data.workers") from error
        if any(sign in str(error) for sign in _LOST_PEER):
            raise Died("Another rank", "trainer.devices") from error
        raise
    finally:
        torch.set_num_threads(threads)
        if size > 1 and in_step:
            distributed.barrier()  # a launcher that saw one rank fail would kill a busy rank 0
        elif size > 1:
            atexit.register(os._exit, 1)  # the others may be in a collective, so exiting may hang


def _join(cluster: ClusterEnvironment, ranks: Ranks) -> None:
    url, place = f"tcp://{cluster.main_address}:{cluster.main_port}", (ranks.rank, ranks.size)
    store, _, _ = next(distributed.rendezvous(url, *place, timeout=_TIMEOUT))
    # torchrun's store outlives a restart, with the dead ranks' addresses in it. Its nodes don't
    # all count restarts alike.
    attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
    if ranks.size > ranks.devices:
        attempt = str(store.add(f"joins/{ranks.rank}", 1))
    store = distributed.PrefixStore(f"attempt/{attempt}", store)
    backend = "nccl" if ranks.device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, None, _TIMEOUT, ranks.size, ranks.rank, store)
    # A gloo thread that freed a tensor while Python was exiting would abort it.
    atexit.register(lambda: distributed.is_initialized() and distributed.destroy_process_group())
    atexit.register(gc.collect)  # runs first; a finished job's model may still hold the group


def cluster_environment() -> ClusterEnvironment:
    """Detect the launcher. Lightning misses `srun` in `salloc`, and its MPI probe can raise."""
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    # The shell of `srun --pty` has its step's variables too, but no other task runs this program.
    in_shell = "SLURM_PTY_PORT" in os.environ and os.getenv("SLURM_TASK_PID") != str(os.getpid())
    in_step = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1 and not in_shell
    if in_step or SLURMEnvironment.detect():
        tasks = int(os.environ["SLURM_NTASKS"])
        in_script = os.environ.get("ENVIRONMENT") == "BATCH" and "SLURM_STEP_ID" not in os.environ
        if tasks > 1 and (in_script or {"SLURM_PROCID", "SLURM_NTASKS_PER_NODE"} - {*os.environ}):
            raise UserError(f"Under SLURM, start the {tasks} tasks with srun --ntasks-per-node=N.")
        return SLURMEnvironment()
    if LSFEnvironment.detect():
        return LSFEnvironment()
    if _MPI_VARIABLES & os.environ.keys() and MPIEnvironment.detect():
        return MPIEnvironment()
    return LightningEnvironment()


def _check_size(cluster: ClusterEnvironment, devices: int, nodes: int) -> None:
    """Refuse a job with too few or too many processes, which would hang."""
    if isinstance(cluster, LightningEnvironment):
        if nodes > 1 and "MASTER_ADDR" not in os.environ:
            raise UserError(
                f"trainer.num_nodes={nodes} needs a launcher. Use torchrun or srun, or set "
                "MASTER_ADDR, MASTER_PORT and NODE_RANK on every node."
            )
        return
    started = cluster.world_size()
    started_on = int(os.getenv("GROUP_WORLD_SIZE") or os.getenv("SLURM_NNODES") or nodes)
    if (started, started_on) != (devices * nodes, nodes):
        raise UserError(
            f"The launcher started {started} processes on {started_on} nodes, but trainer.devices="
            f"{devices} and trainer.num_nodes={nodes}. Change those, or use srun --ntasks-per-node="
            f"{devices} --nodes={nodes}, or torchrun --nproc-per-node={devices} --nnodes={nodes}."
        )
