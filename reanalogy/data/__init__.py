"""Rules as tokens: the vocabulary, the layouts of a sequence, the stream and its DataModule."""

from typing import Any

from reanalogy.data.layout import Layout
from reanalogy.data.stream import Batch, FactStream
from reanalogy.data.vocabulary import decode

__all__ = ["Batch", "FactDataModule", "FactStream", "Layout", "decode"]


def __getattr__(name: str) -> Any:
    if name != "FactDataModule":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from reanalogy.data.datamodule import FactDataModule  # Lightning is slow to import

    return FactDataModule
