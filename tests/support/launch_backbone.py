"""A backbone that spawned ranks can import."""

import torch
from torch import nn


class Untidy(nn.Module):
    """It has tied weights, a weight that it never uses, and a buffer that changes."""

    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(256, 4), nn.Linear(4, 256)
        self.head.weight = self.embedding.weight
        self.unused = nn.Linear(1, 1)
        self.register_buffer("passes", torch.zeros(()))

    def forward(self, tokens):
        self.passes += self.training
        return self.head(self.embedding(tokens))
