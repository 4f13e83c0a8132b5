# Grouping, ordering and mapping under five experiments. See docs/symbolic.md.
name: symbolic
tasks: [grouping, ordering, mapping]
experiments: [application, induction, results_validation, rules_validation, incorporation]
shots: [0, 5]
seeds: [714, 123, 889, 912, 743]  # the paper's; each is mixed with the run's seed
n_items: 100  # for each seed, task and setting; even, since half are corrupted
cipher: permutation  # a new one for each item; or shift, always by 3
sentences: null  # a text file with a sentence a line, in place of ours

# The studies. Each value in a list is a setting of its own.
errors: 3  # wrong or withheld parts in a corrupted question; shots always show 3
polygons: 30  # in a grouping question; shots always show 30
chain_of_thought: false  # in application, ask for steps and show them in the shots
