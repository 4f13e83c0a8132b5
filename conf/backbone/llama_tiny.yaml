# Llama with about as many parameters as lfm2_tiny.
architecture: llama
layers: 4
width: 96
heads: 3
mlp_width: 192
dropout: 0.0
