# The paper's third study: shots with and without a chain of thought.
defaults: [symbolic_paper]
tasks: ordering
experiments: application
shots: [1, 2, 3, 4, 5]
chain_of_thought: [false, true]
