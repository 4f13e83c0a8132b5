# The paper's first study: the question has more wrong rules than the shots show.
defaults: [symbolic_paper]
tasks: ordering
experiments: rules_validation
errors: [3, 6, 9, 12, 15, 18]
