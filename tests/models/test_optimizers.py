import copy

import pytest
import torch

from reanalogy.models.backbones import build_backbone
from reanalogy.models.forward import summed_loss
from reanalogy.models.optimizers import MOMENTUM, Muon, Recipe
from reanalogy.models.schedule import lr_factor


def test_muon_agrees_with_torchs_own(backbone):
    start, reference = copy.deepcopy(backbone.state_dict()), copy.deepcopy(backbone)
    matrices = {n: w for n, w in reference.named_parameters() if w.ndim == 2 and n.count(".") > 2}
    others = [weight for name, weight in reference.named_parameters() if name not in matrices]
    theirs = [
        torch.optim.Muon(
            matrices.values(), 0.01, 0.1, momentum=MOMENTUM, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, 0.01, betas=(0.9, 0.95), weight_decay=0),
    ]
    ours = Muon(backbone, 0.01, 0.1)
    for _ in range(3):
        backbone.zero_grad()
        summed_loss(backbone, torch.randint(200, (8, 40))).backward()
        for mine, other in zip(backbone.parameters(), reference.parameters(), strict=True):
            other.grad = mine.grad.clone()
        for optimizer in (ours, *theirs):
            optimizer.step()
    for name, expected in reference.state_dict().items():
        error = (backbone.state_dict()[name] - expected).norm()
        assert error < 0.1 * (expected - start[name]).norm(), name  # theirs works in bf16


def test_schedule():
    tuned = Recipe("muon", lr=1, weight_decay=0, warmup_steps=3, decay_share=0.5)
    rates = [lr_factor(tuned, step, 10) for step in range(10)]
    assert rates == pytest.approx([0.25, 0.5, 0.75, 1, 1, 1, 0.8, 0.6, 0.4, 0.2])
    paper = Recipe("adam", lr=0.001, weight_decay=0, warmup_steps=0, decay_share=0)
    assert {lr_factor(paper, step, 10) for step in range(10)} == {1}


def test_muon_leaves_an_untied_head_to_adamw_and_frozen_layers_alone():
    model = build_backbone("llama", 2, 8, 1, 16, 0)
    optimizer = Recipe("muon", 0.1, 0.1, 0, 0).build(model)
    assert any(weight is model.lm_head.weight for weight in optimizer.param_groups[0]["params"])
    model.model.layers[0].requires_grad_(False)
    model.model.layers[1].mlp.down_proj.requires_grad_(False)  # and so all of its shape
    before = [weight.clone() for weight in model.parameters()]
    summed_loss(model, torch.randint(128, (2, 9))).backward()
    optimizer.step()
    for weight, old in zip(model.parameters(), before, strict=True):
        assert torch.equal(weight, old) != weight.requires_grad


def test_the_rate_never_goes_below_zero():
    assert [lr_factor(Recipe("adam", 1, 0, 0, 0.5), step, 4) for step in (3, 4, 9)] == [0.5, 0, 0]
