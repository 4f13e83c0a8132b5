# @package _global_
# Our recipe for one H100: 92M parameters and 193M tokens, in an estimated six minutes.
# With trainer.devices=8 it takes the same steps, sooner.
defaults:
  - override /data: wild
  - override /model: regpt_plain
  - override /backbone: lfm2_12

init_from: null  # the rate below is for new weights
checkpoint_every: null  # by the clock

data:
  n_facts: [1, 12]
  batch_tokens: 131072  # a shard of 16,384 for each of 8 GPUs

optimizer:
  lr: 0.003
  warmup_steps: 100
  decay_share: 0.6

trainer:
  micro_batch_tokens: 16384
  max_steps: 1600
  val_check_interval: 800
