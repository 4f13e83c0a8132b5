"""Files, tables, the terminal, seeds and worker processes."""
