"""Means, with 95% intervals that cover the draw of rules and, given several, of training seeds."""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np

Bounds = tuple[float, float]  # the least and the most that one item can score

SHARE, DIFFERENCE_OF_SHARES, UNBOUNDED = (0.0, 1.0), (-1.0, 1.0), (-math.inf, math.inf)
_Z = NormalDist().inv_cdf(0.975)


class Score(NamedTuple):
    value: float
    stderr: float | None = None  # a single observation has none
    low: float | None = None  # None where the sample supports no interval
    high: float | None = None
    n: int = 0  # items; a figure quoted from a paper has none

    @property
    def is_quoted(self) -> bool:
        return self.n == 0

    @property
    def margins(self) -> tuple[float, float]:
        """How far the interval reaches below and above the value; 0 if there is none."""
        if self.low is None or self.high is None:
            return 0.0, 0.0
        return self.value - self.low, self.high - self.value


def score(
    terms: Sequence[np.ndarray], clusters: Iterable[Hashable], bounds: Bounds = UNBOUNDED
) -> Score:
    """Return the sum of the terms' means. Each term is (seeds, items), with seeds of its own.

    Items that share a cluster count as one observation.
    """
    numbers: dict[Hashable, int] = {}
    index = np.array([numbers.setdefault(cluster, len(numbers)) for cluster in clusters])
    items = np.sum([term.mean(axis=0) for term in terms], axis=0)
    value, stderr, margin = fmean(items.tolist()), None, 0.0
    if len(numbers) > 1:
        stderr = float(_by_cluster(items, index).std(ddof=1)) / math.sqrt(len(numbers))
        if seeded := [term for term in terms if len(term) > 1]:
            stderr, margin = _over_seeds(seeded, index, stderr**2)
        elif bounds == UNBOUNDED:
            margin = stderr * _t_quantile(len(numbers) - 1)
    low, high = value - margin, value + margin
    if bounds != UNBOUNDED:  # seeds that happen to agree say no more than the items allow
        low = max(bounds[0], min(low, _score_limit(items, index, bounds[0])))
        high = min(bounds[1], max(high, _score_limit(items, index, bounds[1])))
    if math.isclose(low, high, abs_tol=1e-12):  # no spread and no bounds, so nothing to go by
        return Score(value, stderr, None, None, len(items))
    return Score(value, stderr, min(low, value), max(high, value), len(items))


def mean_of(parts: Sequence[Score]) -> Score:
    """Return the mean of scores on separate items, whose errors add in quadrature."""
    value, n = fmean(part.value for part in parts), sum(part.n for part in parts)
    if any(part.stderr is None or part.low is None for part in parts):
        return Score(value, None, None, None, n)
    errors = [(part.stderr, *part.margins) for part in parts]
    stderr, below, above = (math.hypot(*kind) / len(parts) for kind in zip(*errors, strict=True))
    return Score(value, stderr, value - below, value + above, n)


def difference_of(first: Score, second: Score) -> Score:
    """Return the difference of scores on separate items. Their margins add in quadrature."""
    value, n = first.value - second.value, first.n + second.n
    if first.low is None or second.low is None:
        return Score(value, n=n)
    below, above = map(math.hypot, first.margins, reversed(second.margins))
    return Score(
        value, math.hypot(first.stderr or 0, second.stderr or 0), value - below, value + above, n
    )


def _score_limit(items: np.ndarray, index: np.ndarray, bound: float) -> float:
    """Return the true mean nearest to `bound` that a score test accepts, found by bisection.

    The test takes its variance from the likeliest distribution with that mean, which may put mass
    on `bound`. This is Wilson's interval for hits and misses, and Tango's for their differences.
    """
    sizes = np.bincount(index)
    means, weights = np.bincount(index, items) / sizes, sizes / len(items)
    mean, n_effective = float(items.mean()), 1 / float(weights @ weights)
    accepted, rejected = mean, bound
    while abs(rejected - accepted) > 1e-7:
        limit = (accepted + rejected) / 2
        # The empirical likelihood's multiplier at which the test's statistic would equal _Z.
        tilt, gaps = _Z**2 / (n_effective * (limit - mean)), limit - means
        if tilt * (bound - limit) >= 1 or tilt * (weights @ (gaps / (1 + tilt * gaps))) <= 0:
            accepted = limit
        else:
            rejected = limit
    return rejected


def _by_cluster(items: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Return a value for each cluster, which moves the mean in proportion to its size."""
    sizes, mean = np.bincount(index), items.mean()
    if len(sizes) == len(items):
        return items
    return mean + (np.bincount(index, items) - mean * sizes) * len(sizes) / len(items)


def _over_seeds(
    terms: Sequence[np.ndarray], index: np.ndarray, between_rules: float
) -> tuple[float, float]:
    """Return the standard error and the half-width, with seeds and rules as crossed effects.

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
    """Return Student's t at 97.5%. The angle arctan(t / sqrt(df)) has density cos ** (df - 1)."""
    angles = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (df - 1))
    return math.sqrt(df) * math.tan(np.interp(0.95 * mass[-1], mass, angles[1:]))
