"""Bayes factors for correlations under a stretched beta prior (Ly, Verhagen & Wagenmakers, 2016)."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaln, hyp2f1

from trialwise.stats.quadrature import Floats, graded_mesh, log_sum, side

SERIES_FROM, SERIES_TERMS = 40, 16
Z_REACH = 40


def _log_cosh(z: Floats) -> Floats:
    return np.logaddexp(z, -z) - np.log(2)


def _hypergeometric(c: float, x: Floats) -> Floats:
    """2F1(1/2, 1/2; c; x). SciPy's overflows for large c near x = 1, where the series is short."""
    if c < SERIES_FROM:
        return hyp2f1(0.5, 0.5, c, x)
    k = np.arange(SERIES_TERMS)
    return np.polynomial.polynomial.polyval(x, np.append(1, np.cumprod((k + 0.5) ** 2 / ((c + k) * (k + 1)))))


def correlation_evidence(
    r: float, n: float, alternative: str = "two-sided", narrowest: float = 0.02
) -> Callable[[float], float]:
    """log BF10 as a function of the prior's width, from the exact density of r, integrated over Fisher's z."""
    if not abs(r) < 1 or not n >= 3 or not 0 < narrowest < np.inf:
        raise ValueError("a correlation's Bayes factor needs |r| < 1, n >= 3 and a positive width")
    observed = np.arctanh(r)
    finest = min(np.sqrt(narrowest), 1 / (np.sqrt(n) + n * abs(r)))
    z, log_weight = graded_mesh([0, observed], finest, Z_REACH)
    # 1 - rho r, in a form that keeps its digits as both near 1.
    log_gap = _log_cosh(z - observed) - _log_cosh(z) - _log_cosh(observed)
    series = _hypergeometric(n - 0.5, np.append(1 - np.exp(log_gap) / 2, 0.5))
    log_likelihood = log_weight - (n - 1) * _log_cosh(z) - (n - 1.5) * log_gap + np.log(series[:-1] / series[-1])
    allowed = side(alternative, z)
    log_cosh = _log_cosh(z[allowed])
    fold = 1 if alternative == "two-sided" else 2  # a one-sided prior has all its mass on half the range

    def log_bf(kappa: float) -> float:
        log_prior = -2 / kappa * log_cosh - betaln(0.5, 1 / kappa) + np.log(fold)
        return float(log_sum(log_likelihood[allowed] + log_prior))

    return log_bf


def log_bf_r(r: float, n: float, *, kappa: float, alternative: str = "two-sided") -> float:
    """The Bayes factor for Pearson's correlation.

    Args:
        r: the correlation.
        n: the sample size. For a partial r, take the covariates' rank off it.
        kappa: the width of the stretched beta prior; 1 is uniform.
        alternative: `two-sided`, `greater` or `less`.

    Returns:
        The natural log of BF10.

    Example:
        >>> log_bf_r(0.1, 30, kappa=1) < 0
        True
    """
    return correlation_evidence(r, n, alternative, kappa)(kappa)
