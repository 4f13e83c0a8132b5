# Inferring a rule against applying one. See docs/solver-learner.md.
name: solver_learner

tasks: [arithmetic, syntax, spatial, cipher]  # or single variants, such as arithmetic_base12
settings: [zero_shot, with_mapping, without_mapping, solver_learner]  # and executor
shots: [8]  # each from 1 to 16
repeats: 10  # shot sets, and so solvers, for each task
n_sums: 100  # questions in each base, 16 of them kept for shots; other tasks have 100
cpu_seconds: 5  # for one solver on all its tests
