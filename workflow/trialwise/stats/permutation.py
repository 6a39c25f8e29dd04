"""A permutation test of equal means, with Welch's statistic."""

import numpy as np

from trialwise.stats.quadrature import Floats

PERMUTATIONS = 4999
TIE_TOLERANCE = 1e-9


def permutation_p(samples: list[Floats], alternative: str, seed: int) -> float:
    """Exact if the groups come from one distribution, of any shape. Two groups are tested in each tail separately."""
    values, sizes = np.concatenate(samples), np.array([len(sample) for sample in samples])
    shuffled = np.random.default_rng(seed).permuted(np.tile(values, (PERMUTATIONS, 1)), axis=1)
    groups = np.hsplit(np.vstack([values, shuffled]), sizes.cumsum()[:-1])  # the first row is the data as they are
    means = np.column_stack([group.mean(axis=1) for group in groups])
    variances = np.column_stack([group.var(axis=1, ddof=1) for group in groups]).clip(1e-12 * values.var()) / sizes
    centre = np.average(means, axis=1, weights=1 / variances, keepdims=True)
    statistic = ((means - centre) ** 2 / variances).sum(axis=1)
    as_large = statistic >= statistic[0] * (1 - TIE_TOLERANCE)
    if len(samples) > 2:
        return float(as_large.mean())
    first_is_higher = means[:, 0] > means[:, 1]
    one_tail = float((as_large & (first_is_higher == first_is_higher[0])).mean())
    return min(2 * one_tail, 1) if alternative == "two-sided" else one_tail
