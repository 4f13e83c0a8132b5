defaults:
  - launcher
  - _self_
  - data: null  # the corpus that the first checkpoint trained on
  - logger: wandb
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

checkpoint: null  # a run folder, a .ckpt file, or a list of them to compare
run_dir: null  # a new folder under runs/
seed: 0

split: test
n_rules: 1000  # null for all
methods: [direct, iil]  # and iil_model; the baselines always run
top_k: [2, 6, 10, 14, 18]
n_facts: [2, 5, 8, 12]
batch_size: 32  # prompts at a time

data:
  name: null
  path: null
  dialect: null

trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
