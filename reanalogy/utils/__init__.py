"""Files, the terminal, seeds and worker processes."""
