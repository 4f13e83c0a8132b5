# @package _global_
# The eight models of the paper's Table 2, one job after another.
defaults:
  - paper_regpt

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: gpt,regpt
      data.n_facts: 2,5,8,12
