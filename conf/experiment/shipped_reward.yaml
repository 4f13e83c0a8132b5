# @package _global_
# The second stage of the model that comes with the package; see docs/model-card.md.
defaults:
  - reward
  - override /data: wild

init_from: runs/shipped-pretrain

model:
  reward:
    group_size: 8
    fact_weight: 0.35

data:
  batch_tokens: 49152
  natural_facts: 0.1
  workers: 5

trainer:
  precision: 32-true
  max_steps: 300
