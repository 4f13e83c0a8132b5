# @package _global_
# GPT and ReGPT on more and more rules, with the same tokens: 30 runs of 2 CPU minutes.
# diversity_larger adds a second model size. See docs/reproduction.md.
defaults:
  - curve_small
  - override /data: pypi

data:
  n_facts: 5

trainer:
  val_check_interval: 350
  val_rules: 64

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      data.n_rules: 100,300,1000,3000,null
      model: gpt,regpt
