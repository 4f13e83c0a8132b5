# @package _global_
# The paper's GPT for one column of its Table 2; data.n_facts picks the column.
defaults:
  - override /data: wild
  - override /model: gpt
  - override /backbone: gpt2_24
  - override /optimizer: adam
  - override /trainer: plateau

checkpoint_every: null  # by the clock, since a checkpoint has 3.6 GB

data:
  n_facts: 5
  batch_tokens: 131072  # the paper gives none; this is 16,384 on each of 8 GPUs

optimizer:
  warmup_steps: 500  # ours; the paper mentions none

trainer:
  micro_batch_tokens: 16384  # so that fewer GPUs run the same steps
