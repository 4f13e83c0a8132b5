# Recognition and induction on formal grammars; see docs/flore.md.
name: flore
tasks: [recognition, induction]
normal: [plain, with_path, path_only, guided]  # the recognition prompts in normal notation
swapped: [plain, with_path, path_only, guided]  # and in swapped notation
matched: true  # word both notations alike; false words them unequally, as the paper does
language: en  # or zh
n_recognition: 500  # strings, half of them derivable; every setting asks about the same ones
n_induction: 200  # sets of strings
n_inputs: 5  # strings that an induction prompt shows
n_tests: 10  # unseen strings, and near misses, that score the grammar
min_steps: 8  # λ: the length of a positive's derivation
max_steps: 10
search_steps: 20  # μ: how deep the verifier searches before it answers "unknown"
