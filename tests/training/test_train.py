import json
import shutil
from pathlib import Path

import pytest
import torch

from reanalogy.cli.main import main
from reanalogy.errors import UserError
from reanalogy.models import module
from reanalogy.settings import flattened
from reanalogy.training import run_folder
from reanalogy.training.checkpoints import LAST, Checkpoint
from reanalogy.training.validation import Validation

DROPOUT = ("backbone=gpt2_tiny", "optimizer=adam")


@pytest.mark.parametrize("recipe", [(), DROPOUT], ids=["muon", "dropout"])
def test_raising_the_step_limit_continues_a_run_exactly(lab, tmp_path, recipe):
    straight = lab.train(tmp_path / "straight", *recipe)
    lab.train(tmp_path / "resumed", *recipe, "trainer.max_steps=3")
    resumed = lab.train(tmp_path / "resumed", *recipe, "data.workers=2")
    assert lab.curve(resumed) == lab.curve(straight)
    assert lab.same_weights(resumed, straight)


def test_a_finished_run_is_left_alone(lab, tmp_path, capsys):
    before = (lab.train(tmp_path) / LAST).read_bytes()
    lab.train(tmp_path, "trainer.max_steps=2")
    assert "finished at step 6" in capsys.readouterr().err
    assert (tmp_path / LAST).read_bytes() == before


def test_a_different_run_is_refused_by_name(lab, tmp_path, refused, patterns):
    folder = lab.train(tmp_path / "run")
    files = {path: path.read_bytes() for path in folder.rglob("*.*") if path.name != ".lock"}
    other_rules = tmp_path / "other.txt"
    other_rules.write_text("\n".join(patterns[1:]))
    for change, named in {
        "seed=1": "seed was 0, and is now 1",
        "model=gpt": "model.name was regpt",
        "backbone.width=64": "backbone.width was 32",
        "data=pypi": "data.name was file",
        f"data.path={other_rules}": "fingerprint",
    }.items():
        assert named in refused(lab.train, folder, change, "trainer.max_steps=9")
    assert files == {path: path.read_bytes() for path in files}


def test_a_named_corpus_is_resumed_from_the_runs_own_copy(lab, tmp_path, monkeypatch):
    corpus = run_folder.load_corpus("file", path=lab.rules)
    monkeypatch.setattr(run_folder, "load_corpus", lambda *_, **__: corpus)
    lab.train(tmp_path, "data=local", "trainer.max_steps=2")
    monkeypatch.delattr(run_folder, "load_corpus")
    assert lab.checkpoint(lab.train(tmp_path, "data=local"))["global_step"] == 6


def test_each_launch_without_run_dir_gets_a_new_folder(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        lab.train(None, "trainer.max_steps=1")
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]
    assert len(list(tmp_path.glob(f"runs/*/{LAST}"))) == 2


def test_accumulation_moves_neither_loss_nor_validation(lab, tmp_path):
    validating = ("trainer.val_rules=3", "trainer.val_check_interval=4")
    whole = lab.train(tmp_path / "whole", *validating)
    lab.train(tmp_path / "split", *validating, "trainer.max_steps=3", "trainer.val_rules=0")
    split = lab.train(tmp_path / "split", *validating, "trainer.accumulate_grad_batches=2")
    assert list(lab.curve(split, "val/loss")) == [4, 6]
    for metric in ("train/loss", "train/gradient_norm", "val/loss"):
        assert lab.curve(split, metric) == pytest.approx(lab.curve(whole, metric), abs=1e-4)
    assert all(0 <= share < 0.5 for share in lab.curve(whole, "speed/padding").values())


def test_a_plateau_stops_the_run_and_last_does_not_go_stale(lab, tmp_path, monkeypatch):
    losses = iter([3.0, 2.0, 2.5, 2.1])
    scores = {"val/direct/fact_score": 0, "val/direct/novel_fact_score": 0}
    monkeypatch.setattr(Validation, "run", lambda *_: (scores | {"val/loss": next(losses)}, []))
    plateau = ("trainer.val_rules=1", "trainer.val_check_interval=1", "trainer.patience=2")
    lab.train(tmp_path, *plateau, "trainer.max_steps=3")
    lab.train(tmp_path, *plateau)
    assert [lab.checkpoint(tmp_path, name)["global_step"] for name in ("best", "last")] == [2, 4]


def test_best_stands_in_for_a_lost_last_and_scratch_files_go(lab, tmp_path):
    before = lab.curve(lab.train(tmp_path, "trainer.val_rules=1", "trainer.max_steps=3"))
    (tmp_path / LAST).rename(tmp_path / "checkpoints/.last.ckpt.0123abcd.tmp")
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"step": 4, "train/lo')
    assert lab.curve(lab.train(tmp_path)).items() > before.items()
    assert {path.name for path in tmp_path.glob("checkpoints/*")} == {"best.ckpt", "last.ckpt"}


def test_max_time_saves_and_ends(lab, tmp_path):
    assert lab.checkpoint(lab.train(tmp_path, "trainer.max_time=00:00:00"))["global_step"] == 1


def spoil_loss(monkeypatch, at_step, spoil):
    real, steps = module.summed_loss, iter(range(1, 99))
    monkeypatch.setattr(
        module,
        "summed_loss",
        lambda *batch: real(*batch) * (spoil() if next(steps) == at_step else 1),
    )


def test_nan_stops_the_run_and_leaves_the_last_good_checkpoint(lab, tmp_path, refused, monkeypatch):
    spoil_loss(monkeypatch, 4, lambda: torch.nan)
    message = refused(lab.train, tmp_path, "checkpoint_every=2", "trainer.log_every_n_steps=50")
    assert "NaN" in message
    saved = lab.checkpoint(tmp_path)
    assert saved["global_step"] == 2
    assert all(weights.isfinite().all() for weights in saved["state_dict"].values())


def test_out_of_memory_names_the_setting(lab, tmp_path, refused, monkeypatch):
    spoil_loss(monkeypatch, 1, lambda: torch.empty(2**58))
    assert "trainer.accumulate_grad_batches" in refused(
        lab.train, tmp_path, "data.batch_tokens=2048"
    )
    assert len(lab.curve(lab.train(tmp_path))) == 6  # taking the advice is no change of run


def test_a_failed_write_raises_and_the_old_file_survives(lab, tmp_path, monkeypatch):
    path = lab.train(tmp_path) / LAST
    before = path.read_bytes()

    def half_written(contents, file):
        file.write(b"half")
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(torch, "save", half_written)
    with pytest.raises(UserError, match="Permission denied"):
        Checkpoint.read(path).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_folder_in_use_is_refused(lab, tmp_path, refused, monkeypatch):
    monkeypatch.setattr(run_folder, "_LOCK_SECONDS", 0)
    with run_folder.claimed(tmp_path):
        assert "Another launch" in refused(lab.train, tmp_path)


def test_a_run_in_format_1_resumes_and_evaluates(lab, tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "run_v1", tmp_path / "run")
    stored = json.loads((folder / "run.json").read_text())["config"]
    groups = {group: stored[group] for group in ("data", "model", "backbone", "optimizer")}
    same = [f"{key}={json.dumps(value)}" for key, value in flattened(groups) if key != "data.path"]
    lab.train(folder, *same, f"data.path={folder / 'corpus.json'}", "trainer.max_steps=3")
    assert list(lab.curve(folder)) == [1, 2, 3]
    lab.evaluate(tmp_path / "out", f"checkpoint={folder}", "n_rules=1", "top_k=2", "n_facts=2")
    assert (tmp_path / "out/results.csv").exists()


@pytest.mark.skipif(not shutil.which("g++"), reason="torch.compile needs a C++ compiler")
def test_a_compiled_run_matches_and_can_be_evaluated(lab, tmp_path):
    recipe = ("trainer.val_rules=2",)
    compiled = lab.train(tmp_path / "compiled", *recipe, "trainer.compile=true")
    plain = lab.train(tmp_path / "plain", *recipe)
    assert lab.curve(compiled) == pytest.approx(lab.curve(plain), abs=1e-4)
    lab.evaluate(tmp_path / "out", f"checkpoint={compiled}", "n_rules=1", "top_k=2", "n_facts=2")


def test_export_command(lab, tmp_path, refused):
    command = ["export", str(lab.train(tmp_path / "run")), "-o", str(tmp_path / "model")]
    main(command)
    assert {"model.safetensors", "tokenizer.json"} <= {p.name for p in tmp_path.glob("model/*")}
    assert "not an empty folder" in refused(main, command)
