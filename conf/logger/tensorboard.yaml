# TensorBoard's files in the run folder, and no W&B. It needs: pip install tensorboard
defaults:
  - none

_target_: lightning.pytorch.loggers.TensorBoardLogger
