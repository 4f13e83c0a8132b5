# @package _global_
# Twice the parameters and tokens of curve_medium: 32 CPU minutes a run.
defaults:
  - curve_medium

backbone: {layers: 4, width: 112, heads: 4, mlp_width: 224}

trainer:
  max_steps: 4400
