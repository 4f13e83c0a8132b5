# The paper's protocol: one shot set, 8 and 16 shots, and 1,000 sums in each base.
defaults:
  - solver_learner
  - _self_

shots: [8, 16]
repeats: 1
n_sums: 1000
