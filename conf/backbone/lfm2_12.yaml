# For a GPU: 92M parameters, at GPT-2 small's width.
architecture: lfm2
layers: 12
width: 768
heads: 12
mlp_width: 2304
dropout: 0.0
