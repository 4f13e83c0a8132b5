"""Each part from the user's own file, through the command line."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import torch

from reanalogy.cli.main import main
from reanalogy.errors import UserError
from reanalogy.models.checkpoint import Checkpoint
from reanalogy.models.generation.decoding import log_likelihoods
from reanalogy.models.module import LanguageModel

EXAMPLES = Path(__file__).parents[2] / "examples"
GRU = ("+backbone._target_=examples.backbone.GRU", "+backbone.config.width=16")
ONE_CYCLE = "+scheduler._target_=torch.optim.lr_scheduler.OneCycleLR"
MINE = """
import numpy, torch
from torch.optim.lr_scheduler import LambdaLR, StepLR
from reanalogy.models.module import LanguageModel

class Doubled(LanguageModel):
    def loss(self, batch):
        return 2 * super().loss(batch)

class ConstantRate(LanguageModel):
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.25)

class StepsByEpoch(LanguageModel):
    def configure_optimizers(self):
        optimizer = super().configure_optimizers()
        return [optimizer], [StepLR(optimizer, 2, 0.5)]

class WithWeight(LanguageModel):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.scale = torch.nn.Parameter(torch.ones(()))

    def loss(self, batch):
        return self.scale * super().loss(batch)

class SeesAhead(torch.nn.Embedding):
    def __init__(self):
        super().__init__(256, 256)

    def forward(self, tokens):
        return super().forward(tokens.roll(-1, 1))

class Mean(LanguageModel):
    def loss(self, batch):
        return super().loss(batch) / batch.tokens.numel()

class Small(LanguageModel):
    def loss(self, batch):
        return super().loss(batch) / 1000

class PerToken(LanguageModel):
    def loss(self, batch):
        return self(batch.tokens).sum(2)

class ForgetsSuper(LanguageModel):
    def on_save_checkpoint(self, contents):
        contents["mine"] = 1

class ForgetsReturn(LanguageModel):
    def configure_optimizers(self):
        super().configure_optimizers()

class TwoOptimizers(LanguageModel):
    def configure_optimizers(self):
        return [super().configure_optimizers(), super().configure_optimizers()]

class TakesNoClosure(torch.optim.SGD):
    def step(self):
        super().step()

class LearnsToSeeAhead(SeesAhead):
    def reset_parameters(self):
        torch.nn.init.zeros_(self.weight)

def numpy_schedule(optimizer):
    return LambdaLR(optimizer, lambda step: numpy.cos(step / 10))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A user's folder, outside the package, with a copy of the examples and a file of their own."""
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if Path(path) != EXAMPLES.parent])
    yield
    forget_their_modules()


def forget_their_modules():
    for name in [name for name in sys.modules if name.partition(".")[0] in ("mine", "examples")]:
        del sys.modules[name]


def rates(lab, *overrides):
    return list(lab.curve(lab.train(Path("run"), *overrides), "train/lr").values())


@pytest.mark.parametrize("name", ["loss", "module", "optimizer", "scheduler", "backbone"])
def test_an_examples_command_learns_validates_and_resumes_exactly(lab, name):
    command = re.search(r"python train.py (.*)", (EXAMPLES / f"{name}.py").read_text())[1]
    given = [word for word in command.split() if not word.startswith("run_dir")]
    given += ["trainer.max_steps=4", "optimizer.warmup_steps=0"]
    straight = lab.train(Path("straight"), *given, "trainer.val_rules=1")
    lab.train(Path("resumed"), *given, "trainer.max_time=00:00:00")
    assert lab.same_weights(lab.train(Path("resumed"), *given), straight)
    assert lab.curve(straight)[4] < lab.curve(straight)[1]
    assert list(lab.curve(straight, "val/iil/fact_score")) == [4]


def test_an_optimizer_gets_the_rate_the_decay_and_added_keys_and_follows_our_schedule(lab):
    given = ("+optimizer._target_=torch.optim.RAdam", "+optimizer.betas=[0.5,0.6]")
    assert rates(lab, *given, "optimizer.lr=0.06", "optimizer.warmup_steps=0") == pytest.approx(
        [0.06, 0.05, 0.04, 0.03, 0.02, 0.01]
    )
    (group,) = lab.checkpoint(Path("run"))["optimizer_state"]["param_groups"]
    assert (list(group["betas"]), group["weight_decay"]) == ([0.5, 0.6], 0.05)
    model = LanguageModel.load_from_checkpoint("run/checkpoints/last.ckpt")
    with pytest.raises(UserError, match="Pass recipe="):
        model.configure_optimizers()


def test_an_optimizer_may_lack_weight_decay_and_repeat_a_step(lab, refused):
    lbfgs = (
        "+optimizer._target_=torch.optim.LBFGS",
        "+optimizer.max_iter=3",
        "trainer.max_steps=1",
    )
    lab.train(Path("run"), *lbfgs, "+optimizer._partial_=true")
    assert lab.checkpoint(Path("run"))["optimizer_state"]["state"][0]["func_evals"] == 3
    assert lab.curve(Path("run"), "train/tokens")[1] <= 1024
    assert "one pass" in refused(lab.train, "split", *lbfgs, "trainer.accumulate_grad_batches=2")


def test_a_scheduler_is_stepped_once_a_step_whatever_the_accumulation(lab):
    given = ("+scheduler._target_=torch.optim.lr_scheduler.StepLR", "+scheduler.step_size=2")
    given += ("+scheduler.gamma=0.5", "optimizer.lr=0.004")
    lab.train(Path("run"), *given, "trainer.max_steps=3")
    found = rates(lab, *given, "trainer.accumulate_grad_batches=2")
    assert found == [0.004, 0.004, 0.002, 0.002, 0.001, 0.001]


@pytest.mark.parametrize(
    ("module", "expected"),
    [("ConstantRate", [0.25] * 3), ("StepsByEpoch", [0.007, 0.007, 0.0035])],
)
def test_the_rates_of_configure_optimizers_are_honoured(lab, module, expected):
    assert rates(lab, f"+model._target_=mine.{module}", "trainer.max_steps=3") == expected


def test_a_schedule_in_numpy_can_be_saved(lab):
    lab.train(Path("run"), "+scheduler._target_=mine.numpy_schedule", "trainer.max_steps=2")
    assert lab.checkpoint(Path("run"))["lr_schedulers"][0]["last_epoch"] == 2


def test_a_loss_is_minimised_and_logged_in_a_sweep(lab):
    modules = "+model._target_=reanalogy.models.module.LanguageModel,mine.Small"
    lab.train(Path("sweep"), "-m", modules, "trainer.max_steps=1")
    for metric in ("train/loss", "train/gradient_norm"):
        plain, small = (lab.curve(Path("sweep", job), metric)[1] for job in "01")
        assert small == pytest.approx(plain / 1000, rel=1e-4)


def test_a_modules_own_weight_is_trained_and_resumed_and_evaluation_needs_no_class(lab):
    given = ("+model._target_=mine.WithWeight", "optimizer.decay_share=0")
    straight = lab.train(Path("straight"), *given, "trainer.max_steps=2")
    for steps in (1, 2):
        resumed = lab.train(Path("resumed"), *given, f"trainer.max_steps={steps}")
    scales = [lab.checkpoint(run)["module_state_dict"]["scale"] for run in (straight, resumed)]
    assert scales[0] == scales[1] != 1
    tuned = lab.train(Path("tuned"), *given, "init_from=resumed", "optimizer.lr=1e-12")
    assert lab.checkpoint(tuned)["module_state_dict"]["scale"] == pytest.approx(scales[0])
    forget_their_modules()
    lab.evaluate("out", "checkpoint=resumed", "n_rules=1", "top_k=2", "n_facts=2")
    assert "mine" not in sys.modules


def test_a_backbone_is_never_imported_by_its_checkpoint(lab, refused):
    lab.train(Path("run"), *GRU, "trainer.max_steps=1")
    assert json.loads(Path("run/run.json").read_text())["parameters"] == 10080
    forget_their_modules()
    assert "+backbone._target_=" in refused(lab.train, "tuned", "init_from=run")
    assert "backbone._target_ was" in refused(lab.train, "run")
    assert "Share the .ckpt" in refused(main, ["export", "run", "-o", "export"])
    assert "examples.backbone" not in sys.modules
    tuned = lab.train(Path("tuned"), "init_from=run", GRU[0], "trainer.max_steps=1")
    assert lab.checkpoint(tuned)["config"]["backbone"]["config"] == {"width": 16}
    lab.train(tuned, "init_from=run", GRU[0], "trainer.max_steps=2")
    lab.train(Path("reward"), "experiment=reward", "init_from=run", GRU[0], "trainer.max_steps=1")


def test_a_resume_needs_the_class_that_was_trained(lab, refused):
    lab.train(Path("run"), *GRU, "trainer.max_steps=1")
    tuning = ("init_from=run", "trainer.max_steps=2")
    lab.train(Path("tuned"), *tuning, GRU[0], "trainer.max_time=00:00:00")
    other = "+backbone._target_=mine.SeesAhead"
    assert "backbone._target_ was" in refused(lab.train, "tuned", *tuning, other)
    forget_their_modules()
    source = Path("examples/backbone.py")
    source.write_text(source.read_text().replace("self.head", "self.output"))
    assert "as they were when it was trained" in refused(lab.train, "run", *GRU)


def test_a_backbone_that_learns_to_see_ahead_is_not_evaluated(lab, refused):
    backbone = "+backbone._target_=mine.LearnsToSeeAhead"
    lab.train(Path("run"), backbone, "trainer.max_steps=1")
    assert "causal" in refused(lab.evaluate, "out", "checkpoint=run", backbone, "n_rules=1")
    validated = (backbone, "trainer.max_steps=1", "trainer.val_rules=1")
    assert "causal" in refused(lab.train, "validated", *validated)


def test_a_backbone_with_no_cache_decodes_as_a_plain_pass_would(lab):
    lab.train(Path("run"), *GRU, "trainer.max_steps=1")
    checkpoint = Checkpoint.read(Path("run/checkpoints/last.ckpt"))
    net = checkpoint.backbone(sys.modules["examples.backbone"].GRU).eval()
    prompts, rests = [b"ab-12", b"x="], [b"3", b"4567"]
    found = log_likelihoods(net, prompts, rests)
    for prompt, rest, value in zip(prompts, rests, found, strict=True):
        odds = net(torch.tensor([list(prompt + rest)]))[0, len(prompt) - 1 : -1].log_softmax(1)
        assert value == pytest.approx(odds[range(len(rest)), list(rest)].sum().item(), abs=1e-4)


def test_weight_averaging_resumes(lab):
    averaging = "+callbacks.average._target_=lightning.pytorch.callbacks.WeightAveraging"
    for steps in (2, 3):
        lab.train(Path("run"), averaging, f"trainer.max_steps={steps}")
    assert list(lab.curve(Path("run"))) == [1, 2, 3]


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ("+model._target_=mine.Missing", "Can't build model._target_"),
        ("model._target_=mine.Doubled", "needs a +"),
        ("+model._target_=mine.Doubled +model.typo=1", "typo"),
        ("+model._target_=mine.Mean", "not their mean"),
        ("+model._target_=mine.PerToken", "scalar"),
        ("+model._target_=mine.ForgetsSuper", "must call super().on_save_checkpoint"),
        ("+model._target_=mine.ForgetsReturn", "must return an optimizer"),
        ("+model._target_=mine.TwoOptimizers", "multiple optimizers"),
        ("+model._target_=mine.ConstantRate +optimizer._target_=torch.optim.SGD", "ignores"),
        ("+optimizer._target_=mine.TakesNoClosure", "closure"),
        (f"{ONE_CYCLE} +scheduler.max_lr=0.1 +scheduler.total_steps=5", "ends at step 5"),
        ("+model.smoothing=0.1", "no setting model.smoothing"),
        ("+model._target_=mine.Doubled experiment=two_stage", "options"),
        ("+optimizer.betas=[0.5,0.6]", "no setting optimizer.betas"),
        ("+optimizer._target_=torch.optim.SGD +optimizer.betas=1", "betas"),
        ("+scheduler.step_size=5", "+scheduler._target_="),
        ("+scheduler._target_=torch.optim.lr_scheduler.StepLR", "step_size"),
        ("+scheduler._target_=torch.optim.lr_scheduler.ReduceLROnPlateau", "with no metric"),
        ("+backbone._target_=torch.nn.Identity", "(rows, width, 256)"),
        ("+backbone._target_=mine.SeesAhead", "causal"),
        (f"{GRU[0]} +backbone.depth=2", "+backbone.config.depth"),
        (f"{GRU[0]} init_from=shipped", "stock backbone"),
    ],
)
def test_a_part_that_cannot_work_is_refused(lab, refused, overrides, named):
    assert named in refused(lab.train, "run", *overrides.split())
