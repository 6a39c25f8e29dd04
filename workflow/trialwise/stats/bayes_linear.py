"""Default Bayes factors for ANOVA (Rouder et al., 2012) and regression (Rouder & Morey, 2012).

Each term's coefficients are Normal(0, g sigma^2), with its own g ~ InverseGamma(1/2, scale^2 / 2).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert

from trialwise.stats.importance import weighted_points
from trialwise.stats.quadrature import Floats, log_sum

PARTICIPANT_SCALE = 1.0
POINTS_POWER, POINTS_POWER_FOR_TWO = 13, 11
"""The integral over the variances takes 2 to this power of points, or fewer if there are only two."""


@dataclass(frozen=True)
class Term:
    columns: Floats
    scale: float


def factor_columns(*factors: np.ndarray) -> Floats:
    """Orthonormal sum-to-zero contrasts of one factor's integer codes, or of the interaction of several."""
    columns = np.ones((len(factors[0]), 1))
    for codes in factors:
        contrasts = helmert(codes.max() + 1).T[codes]
        columns = (columns[:, :, None] * contrasts[:, None, :]).reshape(len(codes), -1)
    return columns


def covariate_columns(covariates: Floats) -> Floats:
    """Covariates centred and whitened, on which the same prior is Zellner and Siow's."""
    return np.linalg.qr(covariates - covariates.mean(axis=0))[0] * np.sqrt(len(covariates))


def log_bf_linear(y: Floats, terms: Sequence[Term], random: Sequence[Floats] = ()) -> float:
    """log BF of a model against the intercept alone.

    With `random` effects, the rows go participant by participant. Each effect is a matrix of a participant's rows x
    contrasts, whose coefficients every participant has their own of: a column of ones for an intercept, and
    `factor_columns` for slopes. The design within participants must be balanced.
    """
    scales = np.array([term.scale for term in terms] + [PARTICIPANT_SCALE for _ in random])
    if not len(scales):
        return 0.0
    n = len(y)
    data = np.column_stack([*(term.columns for term in terms), y / y.std()])
    data = data - data.mean(axis=0)
    owner = np.repeat(np.arange(len(terms)), [term.columns.shape[1] for term in terms]).astype(int)
    diagonal = np.arange(len(owner))

    # Random effects integrate out in closed form. Each inflates the variance along its own contrasts, by 1 + repeats g.
    repeats = np.array([(contrasts[:, 0] ** 2).sum() for contrasts in random])
    strata, dimensions = np.zeros((len(random), data.shape[1], data.shape[1])), np.zeros(len(random))
    for index, contrasts in enumerate(random):
        along = (contrasts.T @ data.reshape(-1, len(contrasts), data.shape[1])).reshape(-1, data.shape[1])
        strata[index] = along.T @ along / repeats[index]
        holds_grand_mean = np.ptp(contrasts) == 0
        dimensions[index] = len(along) - 1 if holds_grand_mean else len(along)
    residual = data.T @ data - strata.sum(axis=0)

    def log_density(log_g: Floats) -> Floats:
        log_prior = np.log(scales / np.sqrt(2 * np.pi)) - log_g / 2 - scales**2 / 2 * np.exp(np.minimum(-log_g, 300))
        log_g = np.clip(log_g, -25, 25)
        inflation = 1 + repeats * np.exp(log_g[:, len(terms) :])
        products = residual + np.tensordot(1 / inflation, strata, 1)
        products[:, diagonal, diagonal] += np.exp(-log_g[:, owner])
        products[:, -1, -1] += 1e-12 * n
        log_root = np.log(np.diagonal(np.linalg.cholesky(products), axis1=1, axis2=2))
        log_volume = log_root[:, :-1].sum(axis=1) + log_g[:, owner].sum(axis=1) / 2 + np.log(inflation) @ dimensions / 2
        return log_prior.sum(axis=1) - log_volume - (n - 1) * (log_root[:, -1] - np.log(n) / 2)

    power = POINTS_POWER_FOR_TWO if len(scales) <= 2 else POINTS_POWER
    return float(log_sum(weighted_points(log_density, 2 * np.log(scales), power)[1]))
