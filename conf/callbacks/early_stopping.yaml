# Stops once the Fact Score does. trainer.patience does the same for the loss.
early_stopping:
  _target_: lightning.pytorch.callbacks.EarlyStopping
  monitor: val/direct/novel_fact_score
  mode: max
  patience: 3
