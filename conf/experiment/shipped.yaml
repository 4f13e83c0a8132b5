# @package _global_
# The first stage of the model that comes with the package; see docs/model-card.md.
defaults:
  - override /data: wild
  - override /backbone: lfm2_small

init_from: null  # the rate below is for new weights
checkpoint_every: 250

data:
  n_facts: [1, 12]
  batch_tokens: 6144

model:
  rule_last: 0.9
  plain_rules: true

optimizer:
  lr: 0.005
  warmup_steps: 100
  decay_share: 0.6

trainer:
  compile: true  # a little faster on some CPUs; it needs a C++ compiler
  max_steps: 11000
  val_rules: 128
