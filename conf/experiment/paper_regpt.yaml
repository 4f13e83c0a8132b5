# @package _global_
# The paper's ReGPT for one column of its Table 2; data.n_facts picks the column.
defaults:
  - paper_gpt
  - override /model: regpt

model:
  rule_last: 1.0
