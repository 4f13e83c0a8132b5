# From the repository's root: wandb sweep docs/wandb-sweep.yaml, then the agent command it prints.
program: train.py
project: reanalogy
method: grid
metric:
  name: val/iil/novel_fact_score
  goal: maximize
parameters:
  optimizer.lr:
    values: [0.002, 0.005, 0.01]
  seed:
    values: [0, 1]
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - data=pypi
  - ${args_no_hyphens}
