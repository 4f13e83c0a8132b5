"""A backbone of your own: a GRU. A checkpoint never imports code, so name the class each time.

python train.py +backbone._target_=examples.backbone.GRU +backbone.config.width=128 run_dir=runs/gru
python evaluate.py checkpoint=runs/gru +backbone._target_=examples.backbone.GRU n_rules=20
"""

from torch import Tensor, nn


class GRU(nn.Module):
    def __init__(self, width: int = 256) -> None:
        super().__init__()
        self.embedding = nn.Embedding(256, width)
        self.gru = nn.GRU(width, width, batch_first=True)
        self.head = nn.Linear(width, 256)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map tokens (rows, width) to logits (rows, width, 256), without looking ahead."""
        states, _ = self.gru(self.embedding(tokens))
        return self.head(states)
