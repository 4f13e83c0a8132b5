# GPT-2 with as many parameters as lfm2_tiny.
architecture: gpt2
layers: 3
width: 96
heads: 3
mlp_width: 288
dropout: 0.1
