#!/usr/bin/env bash
# From the repository's root: sbatch docs/train.sbatch experiment=paper_regpt
#SBATCH --job-name=reanalogy
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=6
#SBATCH --mem-per-cpu=4G
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# Some versions of srun don't inherit --cpus-per-task, and would leave the loaders one core.
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" .venv/bin/python train.py "$@" \
  trainer.num_nodes="$SLURM_NNODES" \
  trainer.devices="$SLURM_NTASKS_PER_NODE" \
  run_dir="runs/slurm-$SLURM_JOB_ID"
status=$?

# The run saved itself on the warning that time was running out.
if [ "$status" -eq $((128 + $(kill -l USR1))) ]; then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
