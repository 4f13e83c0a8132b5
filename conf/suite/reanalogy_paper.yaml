# @package _global_
# The columns of the paper's Table 2, on the corpus that stands in for the paper's.
defaults:
  - reanalogy@suite
  - _self_

suite:
  default_data: wild
n_facts: [2, 5, 8, 12]
