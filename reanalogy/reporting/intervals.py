"""Means, with 95% intervals that cover the draw of rules and, given several, of training seeds."""

import math
from collections.abc import Hashable, Sequence
from functools import cache, lru_cache
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

N_RESAMPLES = 1000


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


class Score(NamedTuple):
    value: float
    stderr: float | None  # a single observation has none, and an interval of no width
    low: float
    high: float
    n: int  # items

    @classmethod
    def quoted(cls, value: float) -> Self:
        """A paper's figure, which rests on no item of ours."""
        return cls(value, None, value, value, 0)

    @property
    def is_quoted(self) -> bool:
        return self.n == 0


def estimate(values: Sequence[float]) -> Estimate:
    """The mean of one value per rule, with its percentile bootstrap interval."""
    mean = fmean(values)
    if min(values) == max(values):
        return Estimate(mean, mean, mean)
    means = _resamples(len(values)) @ np.asarray(values) / len(values)
    low, high = np.percentile(means, [2.5, 97.5]).round(6).tolist()
    return Estimate(mean, min(low, mean), max(high, mean))


def score(terms: Sequence[np.ndarray], clusters: Sequence[Hashable]) -> Score:
    """The sum of the terms' means. Each term is (seeds, items), with seeds of its own.

    Items that share a cluster count as one observation.
    """
    numbers: dict[Hashable, int] = {}
    index = np.array([numbers.setdefault(cluster, len(numbers)) for cluster in clusters])
    items = np.sum([term.mean(axis=0) for term in terms], axis=0)
    value, n = fmean(items.tolist()), len(items)
    if len(numbers) == 1:
        return Score(value, None, value, value, n)
    pulls = _by_cluster(items, index)
    variance = float(pulls.var(ddof=1)) / len(pulls)
    if seeded := [term for term in terms if len(term) > 1]:
        stderr, margin = _over_seeds(seeded, index, variance)
        return Score(value, stderr, value - margin, value + margin, n)
    _, low, high = estimate(pulls.tolist())
    if len(numbers) < n:  # weighting by size can carry an interval past every cluster's mean
        means = np.bincount(index, items) / np.bincount(index)
        low, high = np.clip([low, high], means.min(), means.max()).tolist()
    return Score(value, math.sqrt(variance), low, high, n)


def mean_of(parts: Sequence[Score]) -> Score:
    """The parts are scored on separate items, so their errors add in quadrature."""
    value, n = fmean(part.value for part in parts), sum(part.n for part in parts)
    if any(part.stderr is None for part in parts):
        return Score(value, None, value, value, n)
    errors = [(part.stderr, part.value - part.low, part.high - part.value) for part in parts]
    stderr, below, above = (math.hypot(*kind) / len(parts) for kind in zip(*errors, strict=True))
    return Score(value, stderr, value - below, value + above, n)


def _by_cluster(items: np.ndarray, index: np.ndarray) -> np.ndarray:
    """A value for each cluster, which moves their mean in proportion to the cluster's size."""
    sizes, mean = np.bincount(index), items.mean()
    if len(sizes) == len(items):
        return items
    return mean + (np.bincount(index, items) - mean * sizes) * len(sizes) / len(items)


def _over_seeds(
    terms: Sequence[np.ndarray], index: np.ndarray, between_rules: float
) -> tuple[float, float]:
    """The standard error and the interval's half-width, with seeds and rules as crossed effects.

    Seeds and rules each bring their own t quantile, and these are averaged by variance (Cochran and
    Cox). With two or three seeds, a bootstrap is too narrow, as is one Welch's quantile for both.
    """
    sources = []
    for term in terms:
        table = np.array([_by_cluster(row, index) for row in term])
        n_seeds, n_rules = table.shape
        sources.append((float(table.mean(axis=1).var(ddof=1)) / n_seeds, n_seeds - 1))
        residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
        # This noise is in both the seeds' variance and the rules', and must count once.
        between_rules -= float((residuals**2).sum()) / ((n_seeds - 1) * (n_rules - 1) * table.size)
    between_rules, between_seeds = max(between_rules, 0), sum(variance for variance, _ in sources)
    weighted = between_rules * _t_quantile(n_rules - 1)
    if between_seeds:
        welch = 1 / sum((variance / between_seeds) ** 2 / df for variance, df in sources)
        weighted += between_seeds * _t_quantile(round(welch, 1))
    stderr = math.sqrt(between_seeds + between_rules)
    return stderr, weighted / stderr if stderr else 0.0


@cache
def _t_quantile(df: float) -> float:
    """Student's t at 97.5%. The angle arctan(t / sqrt(df)) has the density cos ** (df - 1)."""
    angles = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (df - 1))
    return math.sqrt(df) * math.tan(np.interp(0.95 * mass[-1], mass, angles[1:]))


@lru_cache(maxsize=2)
def _resamples(n_rules: int) -> np.ndarray:
    """(N_RESAMPLES, n_rules): how often each resample draws each rule. All cells share them."""
    rng = np.random.default_rng(0)
    draws = (rng.integers(n_rules, size=n_rules) for _ in range(N_RESAMPLES))
    return np.array([np.bincount(drawn, minlength=n_rules) for drawn in draws], dtype=float)
