"""Hydra configs, found as `pkg://reanalogy.conf`."""
