# Local files only.
defaults:
  - wandb

mode: disabled
