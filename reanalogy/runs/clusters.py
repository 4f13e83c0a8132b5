"""Which launcher started this process, and whether it started as many as the job needs."""

import os
import warnings

from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    LSFEnvironment,
    MPIEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from reanalogy.errors import UserError

_MPI_VARIABLES = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK", "MV2_COMM_WORLD_SIZE"}

warnings.filterwarnings("ignore", "The `srun` command is available")  # a login node has it too


def cluster_environment() -> ClusterEnvironment:
    """Lightning's choice, but it misses `srun` within `salloc`, and its probe for MPI can raise."""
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


def check_size(cluster: ClusterEnvironment, devices: int, nodes: int) -> None:
    """A job with too few or too many processes would hang, waiting for the rest."""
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
