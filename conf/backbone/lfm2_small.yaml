# The shipped model: a million parameters, for an hour or two on a CPU.
architecture: lfm2
layers: 6
width: 128
heads: 4
mlp_width: 256
dropout: 0.0
