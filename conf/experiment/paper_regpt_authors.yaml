# @package _global_
# paper_regpt with the authors' own corpus and sampler.
defaults:
  - paper_regpt
  - override /data: reanalogy

data:
  sampler: authors
