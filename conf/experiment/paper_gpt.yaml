# @package _global_
# The paper's GPT for one column of its Table 2; data.n_facts picks the column.
defaults:
  - override /data: wild
  - override /model: gpt
  - override /backbone: gpt2_24
  - override /optimizer: adam
  - override /trainer: plateau

data:
  n_facts: 5
  batch_tokens: 131072  # the paper gives none; this is 16,384 on each of 8 GPUs

trainer:
  micro_batch_tokens: 16384  # so that fewer GPUs run the same steps
