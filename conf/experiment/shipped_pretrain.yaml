# @package _global_
# The first stage of the model that comes with the package, for one GPU; see docs/model-card.md.
defaults:
  - shipped

checkpoint_every: 2000

backbone: {layers: 8, mlp_width: 288}  # as much as fits in 6 MB

data:
  batch_tokens: 65536
  varied_rules: 0.4
  natural_facts: 0.15
  workers: 8

optimizer:
  weight_decay: 0.03
  decay_share: 0.8

trainer:
  max_steps: 14000
  log_every_n_steps: 100
  val_rules: 256
