# @package _global_
# diversity with 2.8 times the parameters, at two of its sizes: 12 runs of 5 CPU minutes.
defaults:
  - diversity

backbone: {layers: 4, width: 96, heads: 3, mlp_width: 192}

hydra:
  sweeper:
    params:
      data.n_rules: 300,1000
