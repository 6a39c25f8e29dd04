"""JZS Bayes factors for t tests (Rouder et al., 2009), with interval nulls (Morey & Rouder, 2011).

pingouin's has no interval null, and is not in logs, so it overflows.
"""

from collections.abc import Callable, Sequence

import numpy as np

from trialwise.stats.quadrature import Floats, graded_mesh, log_sum, side

# A trapezoid rule, stretched in the tails, in units of the integrand's own width.
_GRID = np.linspace(-8, 6, 43)
_OFFSETS, _LOG_STRETCH = 3 * np.sinh(_GRID / 3), np.log(np.cosh(_GRID / 3))


def _log_moment(df: Floats, tilt: Floats) -> Floats:
    """log of the integral of w^df exp(-w^2 / 2 + tilt w) over w > 0, up to a constant."""
    larger = (np.abs(tilt) + np.sqrt(tilt**2 + 4 * (df + 1))) / 2
    mode = np.where(tilt > 0, larger, (df + 1) / larger)
    width = (mode**2 + df + 1) ** -0.5
    log_w = np.log(mode)[..., None] + width[..., None] * _OFFSETS
    w = np.exp(log_w)
    return np.log(width) + log_sum((df + 1)[..., None] * log_w + w * (tilt[..., None] - w / 2) + _LOG_STRETCH)


def effect_evidence(
    t: Sequence[float],
    sizes: Sequence[float],
    dfs: Sequence[float],
    alternative: str = "two-sided",
    null_interval: tuple[float, float] | None = None,
    narrowest: float = 0.05,
) -> Callable[[float], float]:
    """log BF10 as a function of the Cauchy scale, for studies that share one standardised effect.

    Each t has the noncentral t distribution with its `dfs`, and noncentrality effect * sqrt(`sizes`).
    The likelihood is evaluated once, so each further scale, down to `narrowest`, is nearly free.
    """
    ts = np.asarray(t, float)
    if not np.isfinite(ts).all() or not 0 < narrowest < np.inf:
        raise ValueError("t must be finite, and the prior's scale positive")
    size, df = np.asarray(sizes, float), np.asarray(dfs, float)
    if not (size > 0).all() or not (df >= 1 - 1e-9).all():
        raise ValueError("a t test needs at least one degree of freedom")
    low, high = null_interval or (0.0, 0.0)
    if null_interval and not -np.inf < low < high < np.inf:
        raise ValueError("null_interval must be (low, high), finite and with low < high")

    precision = 1 / (1 / size + ts**2 / (2 * df * size))
    peak = float(np.average(ts / np.sqrt(size), weights=precision))
    error = precision.sum() ** -0.5
    finest = min(narrowest, size.sum() ** -0.5 / (1 + min(np.abs(ts).max(), np.sqrt(df.max()))))
    effect, log_weight = graded_mesh([0, low, high, peak], finest, 16 * error + abs(peak))

    shift = np.sqrt(size)[:, None] * effect
    tilt = shift * (ts / np.sqrt(df + ts**2))[:, None]
    log_ratio = _log_moment(df[:, None], tilt) - _log_moment(df[:, None], np.zeros((len(df), 1))) - shift**2 / 2
    log_likelihood = log_weight + log_ratio.sum(axis=0)
    allowed = side(alternative, effect, low, high)

    def log_bf(scale: float) -> float:
        joint = log_likelihood - np.log(np.pi * scale * (1 + (effect / scale) ** 2))
        below, above = np.arctan2(scale, -low) / np.pi, np.arctan2(scale, high) / np.pi
        mass = {"two-sided": below + above, "greater": above, "less": below}[alternative]
        null = log_sum(joint[(effect > low) & (effect < high)]) - np.log(1 - below - above) if null_interval else 0
        return float(log_sum(joint[allowed]) - np.log(mass) - null)

    return log_bf


def _student(n1: Sequence[float], n2: Sequence[float | None]) -> tuple[list[float], list[float]]:
    """The effective sizes and degrees of freedom of one-sample tests, or of Student's two-sample tests."""
    pairs = list(zip(n1, n2, strict=True))
    return [a * b / (a + b) if b else a for a, b in pairs], [a + b - 2 if b else a - 1 for a, b in pairs]


def log_bf_t(
    t: float,
    n1: float,
    n2: float | None = None,
    *,
    scale: float,
    alternative: str = "two-sided",
    null_interval: tuple[float, float] | None = None,
) -> float:
    """The JZS Bayes factor for a one-sample or paired t, or for Student's two-sample t.

    Args:
        t: the statistic.
        n1: the sample size, or the first group's.
        n2: the second group's size, if there is one.
        scale: that of the Cauchy prior on the standardised effect.
        alternative: `two-sided`, `greater` or `less`.
        null_interval: with it, H0 is that the effect lies inside, and H1 that it lies outside, on the side that
            `alternative` names.

    Returns:
        The natural log of BF10.

    Example:
        >>> log_bf_t(2.1, 24, 23, scale=0.707, alternative="greater") > 0
        True
    """
    return effect_evidence([t], *_student([n1], [n2]), alternative, null_interval, scale)(scale)


def log_bf_shared_effect(
    t: Sequence[float],
    n1: Sequence[float],
    n2: Sequence[float | None] | None = None,
    *,
    scale: float,
    alternative: str = "two-sided",
) -> float:
    """The Bayes factor for several studies that share one standardised effect (Rouder & Morey, 2011).

    Args:
        t: each study's statistic.
        n1: each study's sample size, or its first group's.
        n2: the size of each study's second group, with None where it has one sample.
        scale: that of the Cauchy prior on the standardised effect.
        alternative: `two-sided`, `greater` or `less`.

    Returns:
        The natural log of BF10.

    Example:
        >>> log_bf_shared_effect([2.5, 3.1], [20, 24], scale=0.707) > 0
        True
    """
    sizes, dfs = _student(n1, [None] * len(t) if n2 is None else n2)
    return effect_evidence(t, sizes, dfs, alternative, None, scale)(scale)
