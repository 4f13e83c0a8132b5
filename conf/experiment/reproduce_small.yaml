# @package _global_
# `make reproduce` on a small corpus, which can be overfitted, so its best checkpoint counts.
defaults:
  - override /data: kb13

checkpoint_every: 250

trainer:
  max_steps: 1500
  val_check_interval: 250
  val_rules: 64
  patience: 2
