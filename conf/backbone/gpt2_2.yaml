# The paper's smallest depth. It gives no width, so that is our choice.
architecture: gpt2
layers: 2
width: 256
heads: 4
mlp_width: 1024
dropout: 0.0  # ours; the paper mentions none
