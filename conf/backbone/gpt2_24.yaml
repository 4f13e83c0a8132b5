# The paper's main model, at GPT-2 medium's width.
architecture: gpt2
layers: 24
width: 1024
heads: 16
mlp_width: 4096
dropout: 0.0  # ours; the paper mentions none
