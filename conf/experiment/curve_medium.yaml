# @package _global_
# Twice the parameters and tokens of curve_small: 8 CPU minutes a run.
defaults:
  - curve_small

backbone: {layers: 4, width: 80, heads: 2, mlp_width: 160}

data:
  batch_tokens: 4096

trainer:
  max_steps: 1900
