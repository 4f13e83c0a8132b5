"""Rules as tokens: the vocabulary, the layouts of a sequence, the stream and its DataModule."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reanalogy.data.vocabulary import decode

if TYPE_CHECKING:
    from reanalogy.data.datamodule import FactDataModule
    from reanalogy.data.layout import Layout
    from reanalogy.data.loader import StreamLoader
    from reanalogy.data.stream import Batch, FactStream

__all__ = ["Batch", "FactDataModule", "FactStream", "Layout", "StreamLoader", "decode"]

# Imported on first use, since `infer` needs the vocabulary and can't wait for torch.
_MODULE_OF = {
    "Batch": "stream",
    "FactDataModule": "datamodule",
    "FactStream": "stream",
    "Layout": "layout",
    "StreamLoader": "loader",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
