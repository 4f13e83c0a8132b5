"""What training and evaluation share: the run folder, checkpoints, ranks and tracking."""
