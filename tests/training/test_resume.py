"""Nothing lost, and nothing wrong in silence."""

import os
import shlex
import shutil
from pathlib import Path

import hydra
import pytest

from reanalogy.cli.main import main
from reanalogy.cli.overrides import for_hydra
from reanalogy.corpus import load_corpus
from reanalogy.runs.folder import LAST
from reanalogy.utils.terminal import override

SMALL = ("n_rules=1", "top_k=2", "n_facts=2")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.fixture(scope="module")
def original(lab, tmp_path_factory):
    return lab.train(tmp_path_factory.mktemp("original"), "keep_every=4")


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


@pytest.mark.parametrize(
    "name", ["corpus.json", "metrics.jsonl", "run.json", "reanalogy.json", LAST]
)
def test_a_file_that_is_not_ours_is_never_written_over(lab, tmp_path, refused, name):
    load_corpus("file", path=lab.rules).save(tmp_path / name)
    before = contents(tmp_path)
    assert str(name) in refused(lab.train, tmp_path)
    assert contents(tmp_path) == before


def test_a_run_without_its_checkpoints_keeps_its_history(lab, run, refused):
    shutil.rmtree(run / "checkpoints")
    before = contents(run)
    assert "checkpoints are gone" in refused(lab.train, run, "trainer.max_steps=9")
    assert contents(run) == before


def test_a_launch_killed_before_its_first_save_starts_again(lab, run):
    shutil.rmtree(run / "checkpoints")
    early = "".join((run / "metrics.jsonl").read_text().splitlines(keepends=True)[:2])
    (run / "metrics.jsonl").write_text(early)
    (run / "run.json").write_text((run / "run.json").read_text().replace("train_tokens", "x"))
    assert len(lab.curve(lab.train(run))) == 6
    assert (run / "metrics.jsonl.earlier").read_text() == early


def test_an_export_in_a_run_folder_does_not_hide_its_checkpoint(lab, run, tmp_path):
    main(["export", str(run / "checkpoints/step_000004.ckpt"), "-o", str(tmp_path / "export")])
    shutil.copytree(tmp_path / "export", run, dirs_exist_ok=True)
    out = lab.evaluate(tmp_path / "out", f"checkpoint={run}", *SMALL)
    assert "last.ckpt" in (out / "results.csv").read_text()


@pytest.mark.parametrize("name", [LAST, "run.json", "corpus.json"], ids=str)
def test_a_damaged_file_is_kept_and_the_run_resumes(lab, original, run, capsys, name):
    damaged = bytearray((run / name).read_bytes())
    damaged[len(damaged) // 2 : len(damaged) // 2 + 64] = bytes(64)
    (run / name).write_bytes(damaged)
    lab.train(run, "trainer.max_steps=7")
    assert f"{name} is damaged" in capsys.readouterr().err
    assert (run / f"{name}.damaged").read_bytes() == damaged
    assert lab.curve(run).items() > lab.curve(original).items()
    assert lab.checkpoint(run)["run_id"] == lab.checkpoint(original)["run_id"]
    assert (run / name).exists()


def test_a_finished_run_gets_its_last_checkpoint_back(lab, run):
    shutil.copy(run / LAST, run / "checkpoints/best.ckpt")
    (run / LAST).write_bytes(b"")
    assert lab.checkpoint(lab.train(run))["global_step"] == 6


def test_a_moved_run_resumes_from_its_own_copy_of_the_rules(lab, run):
    lab.train(run, "data.path=gone.txt", "trainer.max_steps=7")
    assert lab.checkpoint(run)["global_step"] == 7


def test_a_setting_that_the_run_predates_cannot_change(lab, tmp_path, refused):
    folder = shutil.copytree(Path(__file__).parent / "run_v1", tmp_path / "run")
    message = refused(lab.train, folder, "model.plain_rules=true")
    assert "model.plain_rules was unset, and is now True" in message


@pytest.mark.parametrize("name", ["1.10", "résultats", "a b (2)", "true"])
def test_a_folder_has_the_name_typed_and_the_printed_command_works(
    lab, tmp_path, monkeypatch, capsys, name
):
    monkeypatch.chdir(tmp_path)
    lab.train(name, "trainer.max_steps=1")
    assert os.listdir() == [name]  # noqa: PTH208
    _, *command = shlex.split(capsys.readouterr().err.partition("Next: ")[2])
    main([*command, *SMALL, "logger=none", "trainer.accelerator=cpu"])


@pytest.mark.parametrize("name", ["a,b", "it's [1]", "${x}", "back\\", "$(ls)"])
def test_any_name_survives_a_shell_and_hydra(name):
    (word,) = for_hydra(shlex.split(override("run_dir", name)))
    with hydra.initialize_config_module("reanalogy.conf", version_base="1.3"):
        assert hydra.compose("train", [word]).run_dir == name


def test_a_relative_config_path(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    Path("mine/study.yaml").write_text("{defaults: [train, _self_], seed: 7}")
    lab.train("run", "--config-path", "mine", "--config-name", "study", "trainer.max_steps=1")
    assert lab.checkpoint(tmp_path / "run")["config"]["seed"] == 7


def test_a_failed_export_leaves_nothing(original, tmp_path, refused):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        message = refused(main, ["export", str(original), "-o", str(tmp_path / "model")])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "too large" in message
    assert not list(tmp_path.iterdir())
