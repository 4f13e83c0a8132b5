# The paper's: train until the validation loss plateaus.
defaults:
  - default

gradient_clip_val: null
max_steps: 1000000
patience: 5
val_check_interval: 1000
val_rules: 2048
