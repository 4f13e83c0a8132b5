# @package _global_
# Beyond curve_large, with 60 times its compute: a few minutes a run on one GPU.
defaults:
  - curve_small

checkpoint_every: 2000

backbone: {layers: 6, width: 256, heads: 4, mlp_width: 512}

data:
  batch_tokens: 32768

optimizer:
  lr: 0.004
  warmup_steps: 100

trainer:
  compile: true
  max_steps: 5000
