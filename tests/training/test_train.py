import json
import re
import shutil
import weakref
from pathlib import Path

import pytest
import torch

from reanalogy.cli.main import main
from reanalogy.corpus import Corpus
from reanalogy.errors import UserError
from reanalogy.models import module
from reanalogy.models.checkpoint import read_checkpoint
from reanalogy.models.checkpoint_io import write_checkpoint
from reanalogy.models.learner import ByteLearner
from reanalogy.models.module import LanguageModel
from reanalogy.runs import folder as run_folder
from reanalogy.runs.folder import LAST
from reanalogy.settings import flattened
from reanalogy.training import init_from, resume

DROPOUT = ("backbone=gpt2_tiny", "optimizer=adam")


@pytest.mark.parametrize("recipe", [(), DROPOUT], ids=["muon", "dropout"])
def test_raising_the_step_limit_continues_a_run_exactly(lab, tmp_path, recipe):
    """Past the warm-up and into the decay, so long as the first launch ended before its own."""
    recipe += ("optimizer.warmup_steps=1", "optimizer.decay_share=0.3")
    straight = lab.train(tmp_path / "straight", *recipe, "trainer.max_steps=10")
    lab.train(tmp_path / "resumed", *recipe, "trainer.max_steps=3")
    resumed = lab.train(tmp_path / "resumed", *recipe, "trainer.max_steps=10")
    rates = lab.curve(resumed, "train/lr")
    assert [rates[step] / rates[3] for step in (1, 4, 8, 10)] == pytest.approx([0.5, 1, 1, 1 / 3])
    assert lab.curve(resumed) == lab.curve(straight)
    assert lab.same_weights(resumed, straight)


def test_after_a_decay_a_raised_limit_raises_the_rate_again(lab, tmp_path):
    recipe = ("optimizer.warmup_steps=0", "optimizer.decay_share=0.5", "optimizer.lr=0.004")
    lab.train(tmp_path, *recipe, "trainer.max_steps=4")
    rates = lab.curve(lab.train(tmp_path, *recipe, "trainer.max_steps=8"), "train/lr")
    assert [1000 * rate for rate in rates.values()] == pytest.approx([4, 4, 4, 2, 4, 3, 2, 1])


def test_a_resumed_checkpoint_is_freed_before_training(lab, tmp_path, monkeypatch):
    lab.train(tmp_path, "trainer.max_steps=1")
    load, loss, loaded, held = torch.load, module.summed_loss, weakref.WeakSet(), []

    def noting(*arguments, **options):
        contents = load(*arguments, **options)
        loaded.update(contents["state_dict"].values())
        held.append(len(loaded))
        return contents

    monkeypatch.setattr(torch, "load", noting)
    monkeypatch.setattr(module, "summed_loss", lambda *a: held.append(len(loaded)) or loss(*a))
    lab.train(tmp_path, "trainer.max_steps=2")
    assert held[0] > 0 == held[-1]


def test_the_cap_on_a_forward_pass_changes_no_step(lab, tmp_path, monkeypatch):
    recipe, sizes, loss = ("data.batch_tokens=8192", "trainer.max_steps=3"), [], module.summed_loss
    single = lab.train(tmp_path / "single", *recipe)
    monkeypatch.setattr(module, "summed_loss", lambda b, t: sizes.append(t.numel()) or loss(b, t))
    capped = lab.train(tmp_path / "capped", *recipe, "trainer.micro_batch_tokens=3000")
    assert (len(sizes), max(sizes) <= 3000) == (9, True)
    for metric in ("train/loss", "train/gradient_norm", "speed/padding"):
        assert lab.curve(capped, metric) == pytest.approx(lab.curve(single, metric), rel=1e-5)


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
    corpus = resume.load_corpus("file", path=lab.rules)
    monkeypatch.setattr(init_from, "load_corpus", lambda *_, **__: corpus)
    lab.train(tmp_path, "data=local", "trainer.max_steps=2")
    monkeypatch.delattr(resume, "load_corpus")
    monkeypatch.delattr(init_from, "load_corpus")
    assert lab.checkpoint(lab.train(tmp_path, "data=local"))["global_step"] == 6


def test_each_launch_without_run_dir_gets_a_new_folder(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        lab.train(None, "trainer.max_steps=1")
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]
    assert len(list(tmp_path.glob(f"runs/*/{LAST}"))) == 2


def test_accumulation_moves_neither_loss_nor_validation(lab, tmp_path):
    validating = ("trainer.val_rules=3", "trainer.val_check_interval=4")
    single = lab.train(tmp_path / "single", *validating)
    lab.train(tmp_path / "split", *validating, "trainer.max_steps=3", "trainer.val_rules=0")
    split = lab.train(tmp_path / "split", *validating, "trainer.accumulate_grad_batches=2")
    assert list(lab.curve(split, "val/loss")) == [4, 6]
    for metric in ("train/loss", "train/gradient_norm", "val/loss"):
        assert lab.curve(split, metric) == pytest.approx(lab.curve(single, metric), abs=1e-4)
    assert all(0 <= share < 0.5 for share in lab.curve(single, "speed/padding").values())


def test_a_plateau_stops_the_run_and_last_does_not_go_stale(lab, tmp_path, monkeypatch):
    losses = iter([3.0, 2.0, 2.5, 2.1])
    monkeypatch.setattr(
        LanguageModel, "on_validation_epoch_end", lambda self: self.log("val/loss", next(losses))
    )
    plateau = ("trainer.val_rules=1", "trainer.val_check_interval=1", "trainer.patience=2")
    lab.train(tmp_path, *plateau, "trainer.max_steps=3")
    lab.train(tmp_path, *plateau)
    assert [lab.checkpoint(tmp_path, name)["global_step"] for name in ("best", "last")] == [2, 4]


def test_best_replaces_a_lost_last_and_temporary_files_go(lab, tmp_path):
    before = lab.curve(lab.train(tmp_path, "trainer.val_rules=1", "trainer.max_steps=3"))
    (tmp_path / LAST).rename(tmp_path / "checkpoints/.last.ckpt.0123abcd.tmp")
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"step": 4, "train/lo')
    assert lab.curve(lab.train(tmp_path)).items() > before.items()
    assert {path.name for path in tmp_path.glob("checkpoints/*")} == {"best.ckpt", "last.ckpt"}


def test_max_time_saves_and_ends_and_does_not_call_the_run_done(lab, tmp_path, capsys):
    assert lab.checkpoint(lab.train(tmp_path, "trainer.max_time=00:00:00"))["global_step"] == 1
    assert "before the end of the schedule" in capsys.readouterr().err


def test_validation_decodes_its_first_rules_in_one_batch(lab, tmp_path, monkeypatch):
    sizes, answer = [], ByteLearner.answer
    monkeypatch.setattr(ByteLearner, "answer", lambda s, p: sizes.append(len(p)) or answer(s, p))
    many = tmp_path / "rules.json"
    Corpus("many", "python", (r"\d+",), tuple(rf"{n}\d+" for n in range(50)), ()).save(many)
    limits = ("trainer.val_rules=50", "trainer.val_decoded_rules=40", "trainer.max_steps=1")
    lab.train(tmp_path / "run", f"data.path={many}", "data.batch_tokens=4096", *limits)
    assert sizes == [40, 40, 1, 1]  # for `direct` and `iil`, and then on the one training rule


@pytest.mark.parametrize("sweep", [(), ("-m", "seed=0")], ids=["a run", "a sweep"])
def test_a_run_keeps_what_the_presets_were_when_it_began(lab, tmp_path, refused, sweep):
    """The latest release had no warm-up, no clipping and dropout in the paper's presets."""
    then = {"optimizer.warmup_steps": 0, "trainer.gradient_clip_val": None, "backbone.dropout": 0.1}
    explicit = [f"{key}={json.dumps(value)}" for key, value in then.items()]
    paper = ("experiment=paper_regpt", "trainer.patience=null", *sweep)
    straight = lab.train(tmp_path / "straight", *paper, *explicit) / ("0" if sweep else "")
    folder = lab.train(tmp_path / "run", *paper, *explicit, "trainer.max_steps=2")
    run = folder / ("0" if sweep else "")
    checkpoint, record = lab.checkpoint(run), json.loads((run / "run.json").read_text())
    if not sweep:
        assert "warmup_steps was 0" in refused(lab.train, folder, *paper)
    del checkpoint["config"]["presets_version"], record["config"]["presets_version"]
    torch.save(checkpoint, run / LAST)
    (run / "run.json").write_text(json.dumps(record))
    if not sweep:
        assert "dropout was 0.1" in refused(lab.train, folder, *paper, "backbone.dropout=0")
    for steps in (4, 6):
        lab.train(folder, *paper, f"trainer.max_steps={steps}")
    assert lab.curve(run) == lab.curve(straight)
    assert lab.same_weights(run, straight)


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
    assert "micro_batch_tokens=1024" in refused(lab.train, tmp_path, "data.batch_tokens=2048")
    assert len(lab.curve(lab.train(tmp_path))) == 6  # taking the advice is no change of run


def test_a_batch_beyond_the_machines_memory_is_refused_at_once(lab, tmp_path, refused):
    huge = ("backbone.layers=400", "backbone.width=1024", "data.batch_tokens=4000000")
    assert re.search("needs over .* GB.*micro_batch_tokens", refused(lab.train, tmp_path, *huge))


@pytest.mark.parametrize("cause", ["Permission denied", "an illegal memory access"])
def test_a_failed_write_names_its_cause_and_the_old_file_survives(
    lab, tmp_path, monkeypatch, cause
):
    path = lab.train(tmp_path, "trainer.max_steps=1") / LAST
    before = path.read_bytes()

    def half_written(contents, file):
        file.write(b"half")
        if cause != "Permission denied":
            raise RuntimeError(f"CUDA error: {cause}")
        try:
            raise PermissionError(13, cause)
        finally:
            raise RuntimeError("unexpected pos")  # as torch's writer does when it closes

    monkeypatch.setattr(torch, "save", half_written)
    with pytest.raises(UserError, match=cause):
        write_checkpoint(read_checkpoint(path), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_folder_in_use_is_refused(lab, tmp_path, refused, monkeypatch):
    monkeypatch.setattr(run_folder, "_LOCK_SECONDS", 0)
    with run_folder.RunDir(tmp_path).lock():
        assert "Another launch" in refused(lab.train, tmp_path)


def test_a_run_in_format_1_resumes_and_evaluates(lab, tmp_path, capsys):
    folder = shutil.copytree(Path(__file__).parent / "run_v1", tmp_path / "run")
    stored = json.loads((folder / "run.json").read_text())["config"]
    groups = {group: stored[group] for group in ("data", "model", "backbone", "optimizer")}
    same = [f"{key}={json.dumps(value)}" for key, value in flattened(groups) if key != "data.path"]
    lab.train(folder, *same, f"data.path={folder / 'corpus.json'}", "trainer.max_steps=3")
    assert list(lab.curve(folder)) == [1, 2, 3]
    assert "version 1 of the stream, and resumes with version 3" in capsys.readouterr().err
    lab.train(folder, *same, f"data.path={folder / 'corpus.json'}", "trainer.max_steps=4")
    assert "version" not in capsys.readouterr().err
    lab.evaluate(tmp_path / "out", f"checkpoint={folder}", "n_rules=1", "top_k=2", "n_facts=2")
    assert (tmp_path / "out/results.csv").exists()


def test_export_command(lab, tmp_path, refused):
    command = ["export", str(lab.train(tmp_path / "run")), "-o", str(tmp_path / "model")]
    main(command)
    assert {"model.safetensors", "tokenizer.json"} <= {p.name for p in tmp_path.glob("model/*")}
    assert "new or empty folder" in refused(main, command)
