# @package _global_
# The paper's Table 1: ReGPT at each size on the two small corpora, one job after another.
# Its pretrained rows come from a paper_regpt run, evaluated with data=kb13 or data=nl_rx_turk.
defaults:
  - paper_regpt

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: kb13,nl_rx_turk
      backbone: gpt2_2,gpt2_6,gpt2_24
