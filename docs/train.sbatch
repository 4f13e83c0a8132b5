#!/usr/bin/env bash
# From the repository's root: sbatch docs/train.sbatch experiment=paper_regpt
#                         or: sbatch docs/train.sbatch evaluate checkpoint=runs/my-run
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

script=train.py
if [ "$1" = evaluate ]; then
  script=evaluate.py
  shift
fi

# Some versions of srun don't inherit --cpus-per-task, and would leave the loaders one core.
# Your settings come last, so they win.
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" .venv/bin/python "$script" \
  trainer.num_nodes="$SLURM_NNODES" \
  trainer.devices="$SLURM_NTASKS_PER_NODE" \
  run_dir="runs/slurm-$SLURM_JOB_ID" \
  "$@"
status=$?

# In an array, the last task's own id names the whole array.
job=$SLURM_JOB_ID
if [ -n "$SLURM_ARRAY_JOB_ID" ]; then
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
fi

# The run saved itself on the warning that time was running out.
if [ "$status" -eq $((128 + $(kill -l USR1))) ]; then
  scontrol requeue "$job"
fi
exit "$status"
