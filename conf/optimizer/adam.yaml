# The paper's: Adam at a constant 0.001.
name: adam
lr: 0.001
weight_decay: 0.0
warmup_steps: 0
decay_share: 0.0
