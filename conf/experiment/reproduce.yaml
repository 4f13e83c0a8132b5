# @package _global_
# The tuned recipe on the large corpus, for a third longer: one model for all fact counts.
defaults:
  - override /data: wild

checkpoint_every: 250

trainer:
  max_steps: 7000
  val_check_interval: 1000
  val_rules: 128
