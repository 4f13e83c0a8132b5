# @package _global_
# paper_gpt with the authors' own corpus and sampler.
defaults:
  - paper_gpt
  - override /data: reanalogy

data:
  sampler: authors
