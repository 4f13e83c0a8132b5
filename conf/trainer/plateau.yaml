# The paper's: train until the validation loss plateaus. The paper gives none of these numbers.
defaults:
  - default

gradient_clip_val: 1.0  # ours
max_steps: 1000000
patience: 5
val_check_interval: 1000
val_rules: 2048
val_decoded_rules: 256
