"""Stand-ins for values that are bounds, which let ordinary tests respect them.

Every function takes `limits`: a row for each value, with the least and the most that it can be. The two are equal for
an estimate.
"""

import numpy as np
from scipy.special import log_ndtr

MOST_STEPS = 500
TOLERANCE = 1e-9
FAR = 1e3
"""Standard deviations from the mean that stand for infinity."""


def _standard_moments(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and mean square of a standard normal variable, given that it lies between two limits."""
    lower, upper = lower.clip(-FAR, FAR - 1), upper.clip(1 - FAR, FAR)
    # Mirrored into the lower tail, where log_ndtr is accurate.
    side = np.where(lower + upper > 0, -1, 1)
    a, b = np.minimum(side * lower, side * upper), np.maximum(side * lower, side * upper)
    a = np.minimum(a, b - 1e-4)
    log_mass = log_ndtr(b) + np.log1p(-np.exp(log_ndtr(a) - log_ndtr(b)))
    at_a, at_b = (np.exp(-(z**2) / 2 - log_mass) / np.sqrt(2 * np.pi) for z in (a, b))
    return side * (at_a - at_b), 1 + a * at_a - b * at_b


def _fit_normal(limits: np.ndarray, leave_out: bool) -> tuple[np.ndarray, np.ndarray]:
    """The maximum-likelihood mean and SD of a censored normal sample, by expectation-maximisation. With `leave_out`,
    there is one fit without each value."""
    is_bound = limits[:, 0] < limits[:, 1]
    exact = limits[~is_bound, 0]
    centre, unit = exact.mean(), exact.std()
    lower, upper = (limits[is_bound].T - centre) / unit
    known = np.where(is_bound, 0, (limits[:, 0] - centre) / unit)
    total, squares, count, counted = known.sum(keepdims=True), (known**2).sum(keepdims=True), len(limits), 1.0
    if leave_out:
        total, squares, count = total - known, squares - known**2, count - 1
        counted = np.arange(len(limits))[:, None] != np.flatnonzero(is_bound)
    mean, sd = np.zeros((len(total), 1)), np.ones((len(total), 1))
    for _ in range(MOST_STEPS):
        first, second = _standard_moments((lower - mean) / sd, (upper - mean) / sd)
        values, squared = mean + sd * first, mean**2 + 2 * mean * sd * first + sd**2 * second
        before = np.hstack([mean, sd])
        mean = ((total + (counted * values).sum(axis=1)) / count)[:, None]
        sd = np.sqrt((((squares + (counted * squared).sum(axis=1)) / count)[:, None] - mean**2).clip(1e-12))
        if np.abs(np.hstack([mean, sd]) - before).max() < TOLERANCE:
            break
    return centre + unit * mean[:, 0], unit * sd[:, 0]


def pseudo_values(limits: np.ndarray) -> np.ndarray:
    """Values whose mean is the censored normal's maximum-likelihood mean, and whose standard error is that mean's, by
    the jackknife (after Andersen, Klein & Rosthøj, 2003). Without bounds, they are the values themselves."""
    (mean,), _ = _fit_normal(limits, leave_out=False)
    without_each, _ = _fit_normal(limits, leave_out=True)
    return mean + (len(limits) - 1) * (without_each.mean() - without_each)


def expected_values(limits: np.ndarray) -> np.ndarray:
    """The estimates as they are, and each bound's expected value within its limits under the censored normal."""
    (mean,), (sd,) = _fit_normal(limits, leave_out=False)
    within = mean + sd * _standard_moments(*((limits - mean) / sd).T)[0]
    return np.where(limits[:, 0] < limits[:, 1], within, limits[:, 0])


def order_scores(limits: np.ndarray) -> np.ndarray:
    """Ranks in which two values tie if their order is unknown. They follow Gehan's (1965) scores: the number of values
    that are surely smaller, less the number that are surely larger."""
    smaller = np.searchsorted(np.sort(limits[:, 1]), limits[:, 0], side="left")
    larger = len(limits) - np.searchsorted(np.sort(limits[:, 0]), limits[:, 1], side="right")
    return (smaller - larger + len(limits) + 1) / 2


def signed_order_scores(limits: np.ndarray) -> np.ndarray:
    """Such ranks of the values' sizes, with their signs. A value whose sign is unknown counts as zero."""
    sign = (limits[:, 0] > 0).astype(float) - (limits[:, 1] < 0)
    sizes = np.sort(np.abs(limits), axis=1)
    return sign * order_scores(np.where(sign[:, None] == 0, 0, sizes))
