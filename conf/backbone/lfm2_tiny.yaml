# Learns in minutes on a CPU.
architecture: lfm2
layers: 4
width: 96
heads: 3
mlp_width: 192
dropout: 0.0
