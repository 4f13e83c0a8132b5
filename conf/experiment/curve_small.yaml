# @package _global_
# The least of three budgets at which to set ReGPT against GPT: 2 CPU minutes a run.
defaults:
  - override /data: wild

checkpoint_every: 250

backbone: {layers: 3, width: 64, heads: 2, mlp_width: 128}

data:
  batch_tokens: 2048

trainer:
  max_steps: 1750
  val_rules: 0
