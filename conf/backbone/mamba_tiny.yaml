# A state-space model. Without the mamba-ssm kernels, as on a CPU, it scans slowly.
architecture: mamba
layers: 4
width: 96
heads: 1  # it has none
mlp_width: 192  # its inner width
dropout: 0.0
