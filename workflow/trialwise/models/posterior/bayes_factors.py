"""A model's Bayes factors against no effect, as Savage and Dickey's ratio of the prior to the posterior density at 0.

Where draws lie near 0 they give that density. Further out the posterior's tail is heavier than a normal one, because
a larger SD between participants could explain the effect away. So there the posterior is taken to be that of a mean
whose standard error s is itself uncertain:

    p(effect) = ∫ Normal(effect | median, s) p(s) ds,   p(s) ∝ s^-(df + 1) exp(-df s0² / 2s² - s² / 2 limit²)

This is exact for one mean of equally well measured participants, whose SD has a half-normal prior. `limit` is the
standard error when the SDs equal their priors' scales, and s0 is set so that the draws' near quantile is matched.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

# Beyond this the tail is too far from the draws to be known, and the Bayes factor is reported as a bound.
LARGEST_LOG10_BF = 3.0
# The draws give the density at 0 if at least this share of them lies on each side.
LEAST_SHARE_BEYOND = 0.05
MATCHED_QUANTILE = 0.025
# Standard errors to integrate over, in units of the distance from the median to the matched quantile.
ERRORS = np.geomspace(0.01, 1000, 1500)


@dataclass(frozen=True)
class Tail:
    df: float
    """The degrees of freedom with which the SDs behind the effect are estimated."""
    limit: float
    """The effect's standard error if those SDs were as large as their priors' scales."""


def _log_tail_density(draws: np.ndarray, tail: Tail) -> float:
    median = np.median(draws)
    near = np.quantile(draws, MATCHED_QUANTILE if median > 0 else 1 - MATCHED_QUANTILE)
    unit = abs(median - near)
    limit = max(tail.limit, draws.std()) / unit

    def log_weights(typical: float) -> np.ndarray:
        # The grid is even in log s, which takes one power of s off the density.
        log_density = -tail.df * (np.log(ERRORS) + (typical / ERRORS) ** 2 / 2) - (ERRORS / limit) ** 2 / 2
        return special.log_softmax(log_density)

    def excess(typical: float) -> float:
        return np.exp(log_weights(typical)) @ special.ndtr(-1 / ERRORS) - MATCHED_QUANTILE

    typical = optimize.brentq(excess, 1e-4, 100)
    return special.logsumexp(log_weights(typical) + stats.norm.logpdf(0, median, unit * ERRORS))


def log10_savage_dickey(draws: np.ndarray, log_prior_density: float, tail: Tail) -> float:
    """log10 BF10 from posterior draws and the prior's log density at 0. LARGEST_LOG10_BF means at least that."""
    flat = draws.ravel()
    if LEAST_SHARE_BEYOND < (flat > 0).mean() < 1 - LEAST_SHARE_BEYOND:
        shrink = (1 + len(flat) ** -0.4) ** -0.5  # takes out the variance that the kernel adds
        log_posterior = stats.gaussian_kde(flat.mean() + shrink * (flat - flat.mean())).logpdf(0)[0]
    else:
        log_posterior = _log_tail_density(flat, tail)
    return min((log_prior_density - log_posterior) / np.log(10), LARGEST_LOG10_BF)
