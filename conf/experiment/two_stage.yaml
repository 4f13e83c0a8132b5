# @package _global_
# The default model in about the default's time, of which reward training takes the end.
defaults:
  - reward
  - override /data: pypi

init_from: null
checkpoint_every: 250

model:
  rule_last: 0.9
  plain_rules: true
  reward:
    after_steps: 3500
    fact_weight: 0.9

data:
  batch_tokens: 4096

optimizer:
  lr: 0.007  # which has fallen to a tenth by the second stage
  weight_decay: 0.05
  warmup_steps: 30

trainer:
  max_steps: 3850
  val_check_interval: 3500
