defaults:
  - launcher
  - _self_
  - data: null  # the corpus that the first checkpoint trained on; without one, local
  - suite: null  # a benchmark for a pretrained LLM
  - llm: null
  - logger: wandb
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

checkpoint: null  # a run folder, a .ckpt file, or a list to compare; null or shipped is the shipped model
run_dir: null  # a new folder under runs/
seed: 0

split: test
n_rules: 1000  # null for all
methods: [direct, iil]  # and iil_model, iil_verified; the baselines always run
top_k: [2, 6, 10, 14, 18]
n_facts: [2, 5, 8, 12]
batch_size: 32  # prompts at a time

suite: null
llm: null
limit: null  # a suite's items for each task and setting; null for all
dry_run: false  # show a suite's prompts and count its calls, but make none
export: null  # a JSON Lines file to write a suite's items to, instead of running them

data:
  name: null
  path: null
  dialect: null

trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
