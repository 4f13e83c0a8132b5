"""Holding NumPy's matrix products to one thread. NumPy has no call for it, so OpenBLAS is asked.

The runtime's products are small, and on a busy machine OpenBLAS's threads wait for each other at
every one: `infer` then takes ten times as long.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import NamedTuple

# In the wheels of NumPy 2, in those of NumPy 1, and in a system's own OpenBLAS.
_SYMBOLS = (
    "scipy_openblas_{}_num_threads64_",
    "openblas_{}_num_threads64_",
    "openblas_{}_num_threads",
)


class OpenBlas(NamedTuple):
    get_threads: Callable[[], int]
    set_threads: Callable[[int], object]


@cache
def openblas() -> OpenBlas | None:
    """The one that NumPy is linked to, or None if it can't be found."""
    for symbol in _SYMBOLS:
        with suppress(ImportError, OSError, AttributeError):
            library = ctypes.CDLL(import_module("numpy.linalg._umath_linalg").__file__)
            return OpenBlas(library[symbol.format("get")], library[symbol.format("set")])
    return None


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Afterwards, the caller's own NumPy code has its threads back."""
    blas = openblas()
    if not blas or (before := blas.get_threads()) == 1:
        yield
        return
    blas.set_threads(1)
    try:
        yield
    finally:
        blas.set_threads(before)
