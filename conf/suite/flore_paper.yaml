# The paper's prompts, language and size. It scored samples of its 30,500 items: use `limit`.
defaults: [flore, _self_]

swapped: [plain]
matched: false
language: zh
n_recognition: 30000
n_induction: 500
search_steps: 10
max_tokens: 8192  # the default of llm.max_tokens; a model with less room gets what fits
