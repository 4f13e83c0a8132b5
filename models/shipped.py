"""The ReGPT that comes with the package: `reanalogy export` of `experiment=shipped_reward`."""

from functools import cache
from pathlib import Path

from reanalogy.models.generation.beams import BeamLimits
from reanalogy.models.numpy_runtime.lfm2 import NumpyLfm2
from reanalogy.models.numpy_runtime.search import NumpyBeamSearch

FOLDER = Path(__file__).parent / "weights"


@cache
def shipped_proposer() -> NumpyBeamSearch:
    """The model in NumPy, for `infer`, which has little use for unlikely rules and can't wait."""
    return NumpyBeamSearch(NumpyLfm2(FOLDER), BeamLimits(margin=5, floor=-15))
