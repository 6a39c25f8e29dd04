"""Wilcoxon's rank tests, with Hodges and Lehmann's estimate and its interval.

As in R's wilcox.test, p and the interval are exact for samples of under 50 with no ties or zeros. Otherwise they come
from the normal approximation, corrected for ties and for continuity. SciPy gives p, but not the interval.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from trialwise.stats.quadrature import Floats

EXACT_BELOW = 50
TAIL = 0.025
ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class Ranked:
    statistic: float
    most: float
    """The largest that the statistic could be."""
    p: float
    exact: bool
    estimate: float
    low: float
    high: float
    """The interval is unbounded if the sample is too small for any result to have p < .05."""


def _signed_rank_counts(n: int) -> Floats:
    """How many subsets of the ranks 1 to n have each sum."""
    counts = np.zeros(n * (n + 1) // 2 + 1)
    counts[0] = 1
    for rank in range(1, n + 1):
        counts[rank:] = counts[rank:] + counts[:-rank]
    return counts


def _rank_sum_counts(m: int, n: int) -> Floats:
    """How many ways of giving m of the ranks 1 to m + n to the first sample give each U."""
    counts = np.zeros((m + 1, m * (m + n) + 1))  # by the number of ranks taken, and their sum
    counts[0, 0] = 1
    for rank in range(1, m + n + 1):
        counts[1:, rank:] = counts[1:, rank:] + counts[:-1, :-rank]
    return counts[m, m * (m + 1) // 2 :][: m * n + 1]


def _exact_cut(counts: Floats) -> int:
    """How many of the statistic's lowest values are significant."""
    return int((counts.cumsum() / counts.sum() < TAIL - ROUNDING_ERROR).sum())


def _normal_cut(most: int, variance: float) -> int:
    return max(int(most / 2 + special.ndtri(TAIL) * np.sqrt(variance) + 0.5), 0)


def _tied(values: Floats) -> int:
    """The sum of t³ - t over each set of t equal values."""
    sizes = np.unique(values, return_counts=True)[1]
    return int((sizes**3 - sizes).sum())


def _ranked(shifts: Floats, cut: int, *, statistic: float, most: float, p: float, exact: bool) -> Ranked:
    """The estimate is the median of the shifts, and the interval leaves out the most extreme at each end."""
    ordered = np.concatenate([[-np.inf], np.sort(shifts), [np.inf]])
    estimate, low, high = float(np.median(shifts)), ordered[cut], ordered[-1 - cut]
    return Ranked(statistic=statistic, most=most, p=p, exact=exact, estimate=estimate, low=low, high=high)


def signed_rank(values: Floats, alternative: str) -> Ranked:
    """Zeros are left out of the test, and kept in the estimate."""
    n, nonzero = len(values), values[values != 0]
    exact = n < EXACT_BELOW and len(nonzero) == n and not _tied(np.abs(values))
    method = "exact" if exact else "asymptotic"
    p = stats.wilcoxon(nonzero, alternative=alternative, method=method, correction=True).pvalue
    ranks = stats.rankdata(np.abs(nonzero))
    averages = np.add.outer(values, values)[np.triu_indices(n)] / 2
    if exact:
        cut = _exact_cut(_signed_rank_counts(n))
    else:
        cut = _normal_cut(len(averages), len(averages) * (2 * n + 1) / 12 - _tied(values) / 48)
    return _ranked(averages, cut, statistic=ranks[nonzero > 0].sum(), most=ranks.sum(), p=p, exact=exact)


def rank_sum(first: Floats, second: Floats, alternative: str) -> Ranked:
    m, n = len(first), len(second)
    exact = max(m, n) < EXACT_BELOW and not _tied(np.concatenate([first, second]))
    test = stats.mannwhitneyu(first, second, alternative=alternative, method="exact" if exact else "asymptotic")
    if exact:
        cut = _exact_cut(_rank_sum_counts(m, n))
    else:
        ties = (_tied(first) + _tied(second)) / ((m + n) * (m + n - 1))
        cut = _normal_cut(m * n, m * n / 12 * (m + n + 1 - ties))
    differences = np.subtract.outer(first, second).ravel()
    return _ranked(differences, cut, statistic=test.statistic, most=m * n, p=test.pvalue, exact=exact)
