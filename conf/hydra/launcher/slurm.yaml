# A SLURM job for each job of a sweep, with a task for each rank; see docs/clusters.md.
defaults:
  - submitit_slurm

nodes: ${trainer.num_nodes}
tasks_per_node: ${trainer.devices}
gpus_per_node: ${gpus:${trainer.accelerator},${trainer.devices}}  # none with trainer.accelerator=cpu
cpus_per_task: 6
mem_per_cpu: 4G
timeout_min: 240
signal_delay_s: 300  # the warning, on which a job saves and is requeued
max_num_timeout: 100  # requeues
stderr_to_stdout: true
setup:  # some versions of srun don't inherit this, and would leave the loaders one core
  - export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
