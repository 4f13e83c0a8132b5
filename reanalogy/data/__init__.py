"""Rules as tokens: the vocabulary, the layouts of a sequence, and the training stream."""

from reanalogy.data.layout import Layout
from reanalogy.data.stream import Batch, FactStream
from reanalogy.data.vocabulary import decode

__all__ = ["Batch", "FactStream", "Layout", "decode"]
