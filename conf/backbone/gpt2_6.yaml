# The paper's middle depth. It gives no width, so that is our choice.
architecture: gpt2
layers: 6
width: 512
heads: 8
mlp_width: 2048
dropout: 0.0  # ours; the paper mentions none
