name: muon
lr: 0.007
weight_decay: 0.05
warmup_steps: 30
decay_share: 1.0  # the last share of max_steps, over which the rate falls to zero
