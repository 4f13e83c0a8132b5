# @package _global_
# A first look, in about three minutes on two cores.
data:
  n_facts: [2, 8]
  batch_tokens: 2048

trainer:
  max_steps: 1250
  val_check_interval: 625
  val_rules: 128
