# @package _global_
# A first look, in about three minutes on two cores.
data:
  n_facts: [2, 8]

trainer:
  max_steps: 1500
  val_check_interval: 500
  val_rules: 128
