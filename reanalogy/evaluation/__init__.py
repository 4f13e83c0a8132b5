"""`reanalogy evaluate`: sweeps of checkpoints, and suites for pretrained models."""
