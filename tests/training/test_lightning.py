"""What a Lightning user reaches for, through the command line."""

import csv
import json
import re
import sys
from pathlib import Path

import pytest
import torch
from lightning.pytorch import Trainer

from reanalogy.cli.main import main
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.data import FactDataModule
from reanalogy.errors import Diverged, UserError
from reanalogy.models.backbones import build_backbone
from reanalogy.models.checkpoint import Checkpoint
from reanalogy.models.module import LanguageModel
from reanalogy.models.optimizers import Recipe
from reanalogy.training.callbacks import CoordinatedStop, FactScore, NanGuard, SpeedMeter

SMALL = ("n_rules=1", "top_k=2", "n_facts=2")
SPY = """
from lightning.pytorch import Callback

seen = []

class Spy(Callback):
    def __init__(self, label):
        self.label = label

    def on_validation_end(self, trainer, module):
        seen.append((self.label, trainer.global_step, set(trainer.callback_metrics)))

    def state_dict(self):
        return {"odd": Spy} if self.label == "unsafe" else {}
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("my_spy", None)


def test_a_callback_of_ones_own_sees_the_metrics_and_the_true_step(lab, here):
    Path("my_spy.py").write_text(SPY)
    spy = ("+callbacks.spy._target_=my_spy.Spy", "+callbacks.spy.label=x", "trainer.val_rules=1")
    lab.train("run", *spy, "trainer.max_steps=2")
    lab.train("run", *spy, "trainer.max_steps=3", "trainer.accumulate_grad_batches=2")
    seen = sys.modules["my_spy"].seen
    assert [(label, step) for label, step, _ in seen] == [("x", 2), ("x", 3)]
    assert seen[1][2] >= {"train/loss", "val/loss", "val/iil/fact_score"}


def test_a_backbone_and_a_callback_take_one_yaml_file_each(lab, here):
    for name, text in {
        "backbone/qwen": "{architecture: qwen3, layers: 1, width: 8, heads: 1, mlp_width: 8, "
        "dropout: 0.1, config: {num_key_value_heads: 1}}",
        "callbacks/top": "top: {_target_: lightning.pytorch.callbacks.ModelCheckpoint, "
        "dirpath: top, monitor: val/loss}",
    }.items():
        Path("mine", name).parent.mkdir(parents=True)
        Path(f"mine/{name}.yaml").write_text(text)
    chosen = ("backbone=qwen", "callbacks=[top,early_stopping]", "trainer.val_rules=1")
    lab.train("run", "--config-dir", "mine", *chosen)
    assert lab.checkpoint(here / "run")["backbone_config"]["model_type"] == "qwen3"
    (kept,) = Path("top").iterdir()
    lab.evaluate("out", f"checkpoint={kept}", *SMALL)


def test_a_callbacks_unsafe_state_does_not_cost_the_run(lab, here, refused):
    Path("my_spy.py").write_text(SPY)
    spy = ("+callbacks.spy._target_=my_spy.Spy", "+callbacks.spy.label=unsafe")
    assert "my_spy.Spy" in refused(lab.train, "run", *spy, "checkpoint_every=2")
    assert lab.checkpoint(here / "run")["global_step"] == 2
    assert len(lab.curve(lab.train(here / "run"))) == 6


def stock(name, **arguments):
    keys = {"_target_": f"lightning.pytorch.callbacks.{name}"} | arguments
    return [f"+callbacks.it.{key}={value}" for key, value in keys.items()]


def test_a_model_checkpoint_keeps_off_the_runs_own(lab, tmp_path):
    lab.train(tmp_path, *stock("ModelCheckpoint", filename="best", every_n_train_steps=6))
    found = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.ckpt")}
    assert found == {"checkpoints/last.ckpt", "model_checkpoint/best.ckpt"}


def test_a_run_that_stopped_early_stays_finished_until_it_is_given_more_patience(lab, tmp_path):
    def step(patience):
        stopper = stock("EarlyStopping", monitor="val/loss", min_delta=9, patience=patience)
        lab.train(tmp_path, *stopper, "trainer.val_rules=1", "trainer.val_check_interval=1")
        return lab.checkpoint(tmp_path)["global_step"]

    assert step(1) == step(1) == 2 < step(2)


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        (stock("GradientAccumulationScheduler", scheduling="{0:2}"), "accumulation changed"),
        (stock("StochasticWeightAveraging", swa_lrs=0.01), "counts epochs"),
        (stock("EarlyStopping", monitor="val/loss"), "validation, which is off"),
        ([*stock("EarlyStopping", monitor="val/los"), "trainer.val_rules=1"], "val/los"),
    ],
)
def test_a_callback_that_cannot_work_is_refused(lab, tmp_path, refused, overrides, named):
    assert named in refused(lab.train, tmp_path, *overrides)


def test_a_fast_dev_run_leaves_nothing_to_resume(lab, tmp_path):
    lab.train(tmp_path, "+trainer.fast_dev_run=true")
    assert len(lab.curve(lab.train(tmp_path))) == 6


def test_lightnings_loggers(lab, tmp_path):
    from_csv = lab.train(tmp_path / "csv", "logger=csv", "trainer.max_steps=2")
    (path,) = from_csv.rglob("metrics.csv")
    rows = csv.DictReader(path.read_text().splitlines())
    assert {int(row["step"]): float(row["train/loss"]) for row in rows} == lab.curve(from_csv)
    pytest.importorskip("tensorboard")
    board = lab.train(tmp_path / "board", "logger=tensorboard", "trainer.max_steps=2")
    assert any(b"train/loss" in path.read_bytes() for path in board.rglob("events.*"))
    assert lab.curve(board) == lab.curve(from_csv)


def test_further_arguments_reach_the_trainer(lab, tmp_path):
    profiler = ("+trainer.profiler._target_=lightning.pytorch.profilers.SimpleProfiler",)
    profiler += ("+trainer.profiler.filename=profile", "+trainer.num_sanity_val_steps=1")
    monitor = "+callbacks.lr._target_=lightning.pytorch.callbacks.LearningRateMonitor"
    lab.train(
        tmp_path,
        *profiler,
        monitor,
        "trainer.val_rules=1",
        "optimizer=adam",
        "optimizer.warmup_steps=9",
    )
    assert "training_step" in next(tmp_path.rglob("fit-profile.txt")).read_text()
    assert list(lab.curve(tmp_path, "val/loss")) == [6]
    lines = [line for line in lab.lines(tmp_path / "metrics.jsonl") if "lr-AdamW" in line]
    watched = {line["step"] + 1: line["lr-AdamW"] for line in lines}  # it logs before the step
    assert watched == pytest.approx(lab.curve(tmp_path, "train/lr"))


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ("+trainer.limit_train_batches=5", "exact resume"),
        ("+trainer.strategy=fsdp", "FSDP"),
        ("+trainer.profiler=fancy", "Lightning refuses"),
        ("trainer.profiler=simple", "needs a +"),
        ("+callbacks.x._target_=nowhere.Thing", "Can't build callbacks.x"),
        ("+callbacks.x._target_=lightning.pytorch.callbacks.EarlyStopping", "monitor"),
        ("+callbacks.x.patience=3", "names no class"),
        ("+logger.grup=a", "Did you mean logger.group?"),
        ("model=gpt model.rule_last=1", "doesn't apply"),
        ("backbone.architecture=lama", "Did you mean llama?"),
        ("backbone.architecture=bert", "bert"),
        ("backbone=llama_tiny +backbone.config.tie_word_embedding=1", "tie_word_embeddings?"),
        ("backbone=llama_tiny +backbone.config.vocab_size=9", "vocabulary is fixed"),
        ("backbone=mamba_tiny backbone.dropout=0.1", "no dropout"),
        ("backbone=gpt2_tiny +backbone.config.n_positions=16", "1024"),
        ("+trainer.devices=2", "leave out the +"),
        ("init_from=runs/none", "doesn't exist"),
        ("--config-path nowhere", "--config-path"),
    ],
)
def test_what_cannot_work_is_refused_by_name(lab, here, capsys, overrides, named):
    with pytest.raises(SystemExit, match="1"):
        lab.train("run", *overrides.split())
    assert named in capsys.readouterr().err
    assert not list(here.glob("run/[!.]*"))


@pytest.mark.parametrize(
    "backbone",
    [("backbone=llama_tiny", "+backbone.config.num_key_value_heads=1"), ("backbone=mamba_tiny",)],
    ids=["llama", "mamba"],
)
def test_another_architecture_resumes_exactly_exports_and_is_scored(lab, tmp_path, backbone):
    straight = lab.train(tmp_path / "straight", *backbone, "trainer.max_steps=2")
    for steps in (1, 2):
        resumed = lab.train(tmp_path / "resumed", *backbone, f"trainer.max_steps={steps}")
    assert lab.same_weights(straight, resumed)
    main(["export", str(resumed), "-o", str(tmp_path / "export")])
    lab.evaluate(tmp_path / "out", f"checkpoint={tmp_path / 'export'}", *SMALL)
    assert lab.lines(tmp_path / "out/samples.jsonl")


def test_fp16_takes_the_steps_of_fp32_and_resumes_exactly(lab, tmp_path):
    half, full = "trainer.precision=16-mixed", lab.train(tmp_path / "full", "trainer.max_steps=4")
    straight = lab.train(tmp_path / "straight", half, "trainer.max_steps=4")
    for metric in ("train/loss", "train/gradient_norm"):
        assert lab.curve(straight, metric) == pytest.approx(lab.curve(full, metric), rel=0.02)
    assert lab.curve(straight) != lab.curve(full)
    for steps in (2, 4):
        resumed = lab.train(tmp_path / "resumed", half, f"trainer.max_steps={steps}")
    assert lab.same_weights(straight, resumed)


def test_a_budget_in_tokens_ends_the_run_and_its_decay(lab, tmp_path):
    budget = ("trainer.max_tokens=7000", "trainer.max_steps=99", "optimizer.warmup_steps=0")
    lab.train(tmp_path, *budget, "keep_every=3")
    *_, before, tokens = lab.curve(tmp_path, "train/tokens").values()
    first, *_, last = lab.curve(tmp_path, "train/lr").values()
    assert before < 7000 <= tokens
    assert 0 < last < 0.3 * first
    kept = sorted(path.name for path in tmp_path.glob("checkpoints/step*"))
    assert kept == ["step_000003.ckpt", "step_000006.ckpt"]
    lab.train(tmp_path, *budget)
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["train_tokens"] == lab.checkpoint(tmp_path)["train_tokens"] == tokens
    assert 1 < record["train_flops"] / (6 * record["parameters"] * tokens) < 2
    assert {"version", "commit"} <= record.keys()


def test_a_checkpoint_loads_as_a_lightning_module(lab, tmp_path):
    old = Path(__file__).parent / "run_v1"
    for folder in (lab.train(tmp_path, "trainer.max_steps=1"), old):
        model = LanguageModel.load_from_checkpoint(folder / "checkpoints/last.ckpt", max_steps=9)
        torch.testing.assert_close(
            model.backbone.state_dict(), lab.checkpoint(folder)["state_dict"]
        )
        assert (model.recipe.name, model.max_steps) == ("muon", 9)


@pytest.mark.filterwarnings("ignore")  # Lightning's advice
def test_the_notebook_example_in_the_docs(lab, here):
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text()
    code = re.search(r"```python\n(from lightning.*?)```", page, re.DOTALL)[1]
    smaller = {'"pypi"': "rules", "2000": "4", "500": "2", "val_rules=64": "val_rules=1"}
    for big, small in smaller.items():
        assert big in code
        code = code.replace(big, small)
    exec(code, names := {"rules": load_corpus("file", path=lab.rules)})
    assert "val/iil/fact_score" in next(here.rglob("metrics.csv")).read_text()
    assert names["trainer"].early_stopping_callback.best_score < 9
    data = ("data=file", f"data.path={lab.rules}")
    lab.evaluate("out", "checkpoint=mine.ckpt", *data, *SMALL)
    other = FactDataModule(Corpus("other", "python", ("x[a-z]+",), (), ()), batch_tokens=1024)
    trainer = Trainer(max_steps=1, accelerator="cpu", logger=False, enable_checkpointing=False)
    trainer.fit(names["model"], other)
    trainer.save_checkpoint("tuned.ckpt")
    stages = Checkpoint.read(Path("tuned.ckpt")).stages
    assert [stage.source["name"] for stage in stages] == ["other", "file"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("epochs", [{}, {"limit_train_batches": 2}], ids=["endless", "epochs"])
def test_a_plain_trainer_resumes_exactly_with_our_callbacks(lab, here, epochs):
    def fit(steps, resume=None, lr=0.01, tokens=1024):
        torch.manual_seed(0)
        backbone = build_backbone("gpt2", 1, 8, 1, 8, 0.1)
        model = LanguageModel(backbone, Recipe("muon", lr, 0, 0, 1), seed=0, max_steps=4, clip=1)
        ours = [NanGuard(), CoordinatedStop("stopped.ckpt"), SpeedMeter(), FactScore()]
        quiet = {"logger": False, "enable_progress_bar": False, "accelerator": "cpu"}
        trainer = Trainer(
            max_steps=steps, callbacks=ours, num_sanity_val_steps=0, **quiet, **epochs
        )
        data = FactDataModule(load_corpus("file", path=lab.rules), batch_tokens=tokens, val_rules=1)
        trainer.fit(model, data, ckpt_path=resume)
        trainer.save_checkpoint("saved.ckpt")
        assert trainer.callback_metrics["val/direct/fact_score"] >= 0
        return model.state_dict(), model.totals()

    straight, _ = fit(4), fit(2)
    torch.testing.assert_close(fit(4, "saved.ckpt"), straight, atol=0, rtol=0)
    torch.testing.assert_close(fit(-1), straight, atol=0, rtol=0)  # the module's own limit
    with pytest.raises(UserError, match="would be zero"):
        fit(5)
    fit(2)
    with pytest.raises(UserError, match="data's options"):
        fit(4, "saved.ckpt", tokens=2048)
    with pytest.raises(Diverged):
        fit(4, lr=1e30)
