"""Around Lightning's Trainer: settings, ranks, the run folder, checkpoints, signals and W&B."""
