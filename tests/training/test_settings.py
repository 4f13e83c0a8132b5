from pathlib import Path

import hydra
import pytest
import torch
from lightning.pytorch.plugins.environments import MPIEnvironment
from omegaconf import OmegaConf

import reanalogy.conf
from reanalogy.data.blocks import SHARD_TOKENS
from reanalogy.runs.launch import cluster_environment
from reanalogy.training.records import point_to_gpu_preset
from reanalogy.training.settings import TrainSettings

CONF = Path(reanalogy.conf.__file__).parent
OF_EVALUATE = ("benchmark", "llm", "suite")
PRESETS = sorted(path for path in CONF.glob("*/*.yaml") if path.parent.name not in OF_EVALUATE)


def composed(*overrides):
    with hydra.initialize_config_module("reanalogy.conf", version_base="1.3"):
        return TrainSettings.parse(OmegaConf.to_container(hydra.compose("train", [*overrides])))


@pytest.mark.parametrize("choice", [f"{path.parent.name}={path.stem}" for path in PRESETS])
def test_every_preset_is_valid(choice):
    assert composed(choice).trainer.max_steps > 0


def test_the_papers_presets():
    regpt, gpt = composed("experiment=paper_regpt"), composed("experiment=paper_gpt")
    assert (regpt.model.name, gpt.model.name) == ("regpt", "gpt")
    assert regpt.model_dump(exclude={"model"}) == gpt.model_dump(exclude={"model"})
    assert (gpt.backbone.architecture, gpt.backbone.layers) == ("gpt2", 24)
    assert (gpt.optimizer.name, gpt.optimizer.lr) == ("adam", 0.001)
    assert gpt.trainer.patience
    assert gpt.optimizer.warmup_steps and gpt.trainer.gradient_clip_val
    assert (gpt.optimizer.decay_share, gpt.backbone.dropout) == (0, 0)


@pytest.mark.parametrize("model", ["gpt", "regpt"])
def test_the_gpu_preset_gives_each_of_eight_gpus_a_shard_and_ends_its_schedule(model):
    gpu = composed("experiment=gpu", f"model={model}", "trainer.devices=8")
    assert gpu.data.batch_tokens == 8 * SHARD_TOKENS == 8 * gpu.trainer.micro_batch_tokens
    assert gpu.optimizer.decay_share > 0
    assert (gpu.trainer.max_time, gpu.trainer.compile, gpu.backbone.dropout) == (None, "auto", 0)


@pytest.mark.parametrize(
    ("preset", "device", "lines"), [("demo", "cuda", 1), ("demo", "cpu", 0), ("gpu", "cuda", 0)]
)
def test_a_cpu_preset_on_a_gpu_points_to_the_gpu_preset(capsys, preset, device, lines):
    point_to_gpu_preset(composed(f"experiment={preset}").data.batch_tokens, torch.device(device))
    assert capsys.readouterr().err.count("experiment=gpu\n") == lines


def test_mpi_is_left_alone_unless_it_launched_the_job(lab, tmp_path, monkeypatch):
    def no_library():
        raise RuntimeError("cannot load MPI library")

    monkeypatch.setattr(MPIEnvironment, "detect", no_library)
    assert len(lab.curve(lab.train(tmp_path))) == 6
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    with pytest.raises(RuntimeError, match="MPI library"):
        cluster_environment()


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("trainer.max_step=3", "Did you mean trainer.max_steps?"),
        ("+trainer.max_step=3", "Did you mean trainer.max_steps?"),
        ("devices=2", "Did you mean trainer.devices?"),
        ("model=bert", "gpt, regpt"),
        ("trainer.max_steps=-1", "trainer.max_steps=-1"),
        ("trainer.max_steps=many", "integer"),
        ("trainer.devices=0", "trainer.devices=0"),
        ("trainer.max_time=20m", "HH:MM:SS"),
        ("data.n_facts=13", "12"),
        ("data.batch_tokens=10", "1024"),
        ("backbone.width=33", "multiple"),
        ("optimizer.lr=nan", "optimizer.lr"),
        ("seed=1,2", "--multirun"),
        ("seed=[1", "Can't read the settings"),
        ("seed", "key=value"),
        ("seed=${nowhere}", "nowhere"),
        ("trainer.num_nodes=2", "launcher"),
        ("data.path=missing.txt", "missing.txt"),
    ],
)
def test_a_mistake_is_named_before_any_work(lab, tmp_path, refused, override, named):
    assert named in refused(lab.train, tmp_path, override)
    assert not list(tmp_path.glob("[!.]*"))


def test_slurm_tasks_must_match_the_devices(lab, tmp_path, refused, monkeypatch):
    for name, value in {"NTASKS": "1", "NNODES": "1", "JOB_NAME": "job", "JOB_ID": "7"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert "--ntasks-per-node=2" in refused(lab.train, tmp_path, "trainer.devices=2")
    for name, value in {
        "SLURM_NTASKS": 2,
        "SLURM_NTASKS_PER_NODE": 2,
        "ENVIRONMENT": "BATCH",
    }.items():
        monkeypatch.setenv(name, str(value))
    assert "with srun" in refused(lab.train, tmp_path, "trainer.devices=2")


def test_more_gpus_than_there_are(lab, tmp_path, refused):
    message = refused(lab.train, tmp_path, "trainer.accelerator=cuda", "trainer.devices=99")
    assert "99 CUDA devices" in message


def test_a_job_for_several_unusable_gpus_is_refused(lab, tmp_path, refused, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 8)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    message = refused(lab.train, tmp_path, "trainer.accelerator=auto", "trainer.devices=8")
    assert "Update the driver" in message


def test_multirun_may_stand_between_overrides(lab, tmp_path):
    lab.train(tmp_path, "trainer.max_steps=1", "-m", "seed=1,2")
    assert [lab.checkpoint(tmp_path / job)["config"]["seed"] for job in "01"] == [1, 2]
