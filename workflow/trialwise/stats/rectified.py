"""The rectified exponential-binomial model (Lengyel et al., 2019).

P(correct) is `base` for x <= 0, and above that approaches `top` exponentially, with length constant `length`.
A point in the parameter space is (base, top, log length), with x in units of its largest value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import optimize, special, stats

from trialwise.stats.importance import weighted_points
from trialwise.stats.quadrature import Floats, log_sum

BOUNDS = [(0, 1), (0, 1), (-6, 4)]
MEDIAN_LENGTH = 0.5
CONSTRAINT_SLACK = 1e-3
"""How far, in log-likelihood, the optimiser may end outside the confidence region."""


def _probability(point: Floats, x: Floats) -> Floats:
    base, top, log_length = (point[..., k, None] for k in range(3))
    return top + (base - top) * np.exp(-np.maximum(x, 0) * np.exp(-np.clip(log_length, -50, 50)))


@dataclass(frozen=True)
class Rectified:
    base: float
    top: float
    length: float
    chi2: float
    log_bf: Callable[[float], float]
    """log BF10 against a constant. Levels are uniform on 0 to 1; the argument is the SD of the log length."""
    band: Callable[[Floats], tuple[Floats, Floats, Floats]]
    """The fit at some x, and its extremes over the 95% profile-likelihood region of the three parameters."""


def fit_rectified(x: Floats, correct: Floats, trials: Floats) -> Rectified:
    unit = x.max()

    def log_likelihood(point: Floats) -> Floats:
        p = np.clip(_probability(point, x / unit), 1e-12, 1 - 1e-12)
        return (correct * np.log(p) + (trials - correct) * np.log1p(-p)).sum(axis=-1)

    overall = correct.sum() / trials.sum()
    starts = product([overall], [0.05, overall, 0.95], [-3, -1, 1])
    fits = [optimize.minimize(lambda point: -log_likelihood(point), start, bounds=BOUNDS) for start in starts]
    best = min(fits, key=lambda fit: fit.fun)

    def log_bf(width: float) -> float:
        def log_density(free: Floats) -> Floats:
            log_prior = stats.logistic.logpdf(free[:, :2]).sum(axis=1)
            log_prior += stats.norm.logpdf(free[:, 2], np.log(MEDIAN_LENGTH), width)
            return log_prior + log_likelihood(np.column_stack([special.expit(free[:, :2]), free[:, 2]]))

        start = np.append(special.logit(np.clip(best.x[:2], 0.02, 0.98)), best.x[2])
        constant = special.betaln(correct.sum() + 1, (trials - correct).sum() + 1)
        return float(log_sum(weighted_points(log_density, start)[1]) - constant)

    def band(at: Floats) -> tuple[Floats, Floats, Floats]:
        least = -best.fun - stats.chi2.ppf(0.95, 3) / 2
        inside = {"type": "ineq", "fun": lambda point: log_likelihood(point) - least}
        edge = [best.x] + [
            optimize.minimize(
                lambda point, value, sign: sign * _probability(point, value)[0],
                best.x,
                args=(value, sign),
                bounds=BOUNDS,
                constraints=inside,
            ).x
            for value, sign in product(at / unit, (1, -1))
        ]
        curves = _probability(
            np.array([point for point in edge if log_likelihood(point) > least - CONSTRAINT_SLACK]), at / unit
        )
        return curves[0], curves.min(axis=0), curves.max(axis=0)

    chi2 = 2 * (-best.fun - log_likelihood(np.array([overall, overall, 0])))
    base, top, log_length = best.x
    length = unit * np.exp(log_length)
    return Rectified(base=base, top=top, length=length, chi2=max(float(chi2), 0), log_bf=log_bf, band=band)
