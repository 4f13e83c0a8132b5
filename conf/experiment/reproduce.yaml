# @package _global_
# `make reproduce` on the large corpus: the tuned recipe, with one model for all fact counts.
defaults:
  - override /data: wild

checkpoint_every: 250

trainer:
  max_steps: 7000
  val_check_interval: 1000
  val_rules: 128
