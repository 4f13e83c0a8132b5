"""95% intervals for a mean over rules, by the percentile bootstrap."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

N_RESAMPLES = 1000


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def estimate(values: Sequence[float]) -> Estimate:
    """The mean of one value per rule, and how far another draw of rules could move it."""
    mean = fmean(values)
    if min(values) == max(values):
        return Estimate(mean, mean, mean)
    means = _resamples(len(values)) @ np.asarray(values) / len(values)
    low, high = np.percentile(means, [2.5, 97.5]).round(6).tolist()
    return Estimate(mean, min(low, mean), max(high, mean))


@lru_cache(maxsize=2)
def _resamples(n_rules: int) -> np.ndarray:
    """(N_RESAMPLES, n_rules): how often each resample draws each rule. All cells share them."""
    rng = np.random.default_rng(0)
    draws = (rng.integers(n_rules, size=n_rules) for _ in range(N_RESAMPLES))
    return np.array([np.bincount(drawn, minlength=n_rules) for drawn in draws], dtype=float)
