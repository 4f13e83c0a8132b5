# @package _global_
# table2 with the authors' own corpus and sampler.
defaults:
  - table2
  - override /data: reanalogy

data:
  sampler: authors
