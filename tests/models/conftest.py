import pytest
import torch

from reanalogy.models.backbones import build_backbone


@pytest.fixture(params=["gpt2", "lfm2"])
def backbone(request):
    """Untrained, with weights large enough that its output depends on the context."""
    torch.manual_seed(0)
    model = build_backbone(request.param, layers=2, width=32, heads=2, mlp_width=64, dropout=0)
    with torch.no_grad():
        for weight in model.parameters():
            weight *= 12 if weight.ndim > 1 else 1
    return model.eval()
