from types import SimpleNamespace

import pytest
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment, SLURMEnvironment

from reanalogy.data import datamodule


@pytest.mark.parametrize(
    ("device", "cores", "devices", "cluster", "workers"),
    [
        ("cpu", 16, 1, LightningEnvironment, 0),
        ("cuda", 16, 1, LightningEnvironment, 15),
        ("cuda", 64, 8, LightningEnvironment, 7),
        ("cuda", 8, 8, LightningEnvironment, 1),
        ("cuda", 200, 1, LightningEnvironment, 16),
        ("cuda", 6, 8, SLURMEnvironment, 5),
    ],
)
def test_default_workers_follow_the_cores(monkeypatch, device, cores, devices, cluster, workers):
    monkeypatch.setattr(datamodule, "usable_cores", lambda: cores)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "6")
    strategy = SimpleNamespace(root_device=torch.device(device), cluster_environment=cluster())
    trainer = SimpleNamespace(strategy=strategy, num_devices=devices)
    assert datamodule.default_workers(trainer) == workers
