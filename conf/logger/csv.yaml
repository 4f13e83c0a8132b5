# Lightning's CSV files in the run folder, and no W&B. Further keys go to the logger.
defaults:
  - none

_target_: lightning.pytorch.loggers.CSVLogger
