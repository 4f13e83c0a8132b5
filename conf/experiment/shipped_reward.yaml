# @package _global_
# The second stage of the model that comes with the package; see docs/model-card.md.
defaults:
  - reward
  - override /data: wild

init_from: runs/shipped

model:
  reward:
    fact_weight: 0.42
    supervised_weight: 0.015

data:
  n_facts: [1, 12]
  varied_rules: 0.2
  natural_facts: 0.1

optimizer:
  decay_share: 0.6

trainer:
  max_steps: 600
  val_check_interval: 300
