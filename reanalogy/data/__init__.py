"""Rules as batches of tokens.

vocabulary.py defines the tokens, and layout.py turns a rule into one row of them. stream.py yields
batches, from the rows that blocks.py sorts by length. loader.py runs it in worker processes, and
datamodule.py in Lightning. augmentation.py and exrex_rule.py are optional sources of rows.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reanalogy.data.vocabulary import decode

if TYPE_CHECKING:
    from reanalogy.data.datamodule import FactDataModule
    from reanalogy.data.layout import Layout
    from reanalogy.data.loader import StreamLoader
    from reanalogy.data.stream import Batch, FactStream

__all__ = ["Batch", "FactDataModule", "FactStream", "Layout", "StreamLoader", "decode"]


def __getattr__(name: str) -> Any:
    """Import on first use, since `infer` needs the vocabulary and must start without torch."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"FactDataModule": "datamodule", "StreamLoader": "loader"}.get(name, "stream")
    return getattr(import_module(f"{__name__}.{module}"), name)
