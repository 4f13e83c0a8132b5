# The episodes of GPT and ReGPT, so it follows the same settings.
name: reanalogy
benchmark: ${benchmark}
data: ${data}
default_data: local  # unless data= names a corpus
split: ${split}
n_rules: ${n_rules}
methods: ${methods}
n_facts: ${n_facts}
