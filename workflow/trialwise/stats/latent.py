"""Correlations between latent variables, from a model whose covariance is linear in its parameters.

The covariance of a participant's measurements is

    loadings @ latent covariance @ loadings.T  +  sum of weight * nuisance  +  known errors,

where each nuisance is one pattern that the noise may follow, and its weight is 0 or more. A few sessions cannot say
which mixture of patterns holds, and need not: the test rejects only if no mixture explains the data without the
covariance in question, and the interval holds every correlation that some mixture allows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, special

from trialwise.stats.quadrature import Floats

CHI2_95 = float(special.chdtri(1, 0.05))
MAX_STEPS = 300
LEAST_SD = 1e-12
RANK_TOLERANCE = 1e-6
SETTLED = 1e-4
"""A fit is over when a step would lower its deviance by less than this."""
RIDGE = 1e-8
"""Added to the information, in proportion to its diagonal, because patterns of noise can stand in for one another."""
LOG_SD_RATIOS = (-7, 7)
"""The range searched for the log of one latent variable's SD over the other's."""


@dataclass(frozen=True)
class LatentCorrelation:
    r: float
    """Missing where the data allow every correlation from -1 to 1, as are `low` and `high`."""
    low: float
    high: float
    chi2: float
    p: float
    sign: float
    """That of the covariance."""


@dataclass(frozen=True)
class _Fit:
    parameters: Floats
    deviance: float
    score: Floats
    information: Floats

    def quadratic(self) -> tuple[Floats, Floats]:
        """A matrix and a target for which the deviance near this fit is |matrix @ parameters - target|² + constant."""
        root = np.linalg.cholesky(self.information + RIDGE * np.diag(np.diag(self.information)))
        return root.T, root.T @ self.parameters + np.linalg.solve(root, self.score)


class _Likelihood:
    """The normal likelihood of whatever each participant has. Those who lack the same measurements are pooled."""

    def __init__(self, residuals: Floats, bases: Floats, known: Floats) -> None:
        patterns, which, self.counts = np.unique(
            np.isfinite(residuals), axis=0, return_inverse=True, return_counts=True
        )
        filled = np.nan_to_num(residuals)
        self.scatter = np.array([filled[which == index].T @ filled[which == index] for index in range(len(patterns))])
        self.seen = patterns[:, :, None] & patterns[:, None, :]
        self.bases, self.known = bases, np.diag(known)
        self.filled, self.pattern_of = filled, which

    def _covariances(self, parameters: Floats) -> Floats:
        whole = np.tensordot(parameters, self.bases, 1) + self.known
        # A missing measurement becomes an independent one of variance 1 and value 0, which adds nothing.
        return np.where(self.seen, whole, np.eye(len(whole)))

    def factor_scores(self, parameters: Floats, loadings: Floats) -> Floats:
        """Participants x latent variables, by generalized least squares. Who has less data is nearer to 0."""
        inverse = np.where(self.seen, np.linalg.inv(self._covariances(parameters)), 0)
        weights = (loadings.T @ inverse)[self.pattern_of]
        evidence = np.einsum("plm,pm->lp", weights, self.filled)
        return np.linalg.solve(weights.mean(axis=0) @ loadings, evidence).T

    def at(self, parameters: Floats) -> _Fit | None:
        """None if these parameters give no covariance matrix."""
        covariance = self._covariances(parameters)
        try:
            roots = np.diagonal(np.linalg.cholesky(covariance), axis1=1, axis2=2)
        except np.linalg.LinAlgError:
            return None
        inverse = np.where(self.seen, np.linalg.inv(covariance), 0)
        deviance = 2 * self.counts @ np.log(roots).sum(axis=1) + (inverse * self.scatter).sum()
        misfit = (inverse @ self.scatter @ inverse - self.counts[:, None, None] * inverse).sum(axis=0)
        score = np.tensordot(self.bases, misfit, 2) / 2
        weighted = inverse @ self.bases[:, None] * np.sqrt(self.counts)[:, None, None]
        information = weighted.reshape(len(score), -1) @ weighted.mT.reshape(len(score), -1).T / 2
        return _Fit(parameters, deviance, score, information)


def _least_squares(matrix: Floats, target: Floats, free: list[int], positive: list[int]) -> Floats:
    """Least squares with some coefficients free, some 0 or more, and the rest 0."""
    solver = np.linalg.pinv(matrix[:, free])
    left = np.eye(len(target)) - matrix[:, free] @ solver
    found = np.zeros(matrix.shape[1])
    found[positive] = _nonnegative(left @ matrix[:, positive], left @ target)[0]
    found[free] = solver @ (target - matrix @ found)
    return found


def _nonnegative(matrix: Floats, target: Floats) -> tuple[Floats, float]:
    try:
        return optimize.nnls(matrix, target, maxiter=MAX_STEPS)
    except RuntimeError as error:
        raise np.linalg.LinAlgError("the latent model did not converge") from error


def _maximise(likelihood: _Likelihood, fit: _Fit, free: list[int], positive: list[int]) -> _Fit:
    """Fisher scoring within bounds."""
    for _ in range(MAX_STEPS):
        step = _least_squares(*fit.quadratic(), free, positive) - fit.parameters
        while True:
            if step @ fit.score < SETTLED:
                return fit
            proposal = likelihood.at(fit.parameters + step)
            if proposal and proposal.deviance < fit.deviance - step @ fit.score / 4:
                break
            step = step / 2
        fit = proposal
    raise np.linalg.LinAlgError("the latent model did not converge")


def variance_inflation(pairs: Floats, groups: np.ndarray) -> float:
    """How many times as variable a pooled covariance is as it would be if the groups had the same spread; at least 1.

    `pairs` (participants x 2) are centred within groups. Under normality the product of two variables has the variance
    var(x) var(y) + cov(x, y)².
    """

    def variance_of_product(rows: Floats) -> float:
        moments = rows.T @ rows / len(rows)
        return moments[0, 0] * moments[1, 1] + moments[0, 1] ** 2

    labels, sizes = np.unique(groups, return_counts=True)
    in_groups = [variance_of_product(pairs[groups == label]) for label in labels]
    return max(float(np.average(in_groups, weights=sizes)) / variance_of_product(pairs), 1.0)


def _profile(fit: _Fit, cells: list[int], free: list[int], positive: list[int]) -> Callable[[float], float]:
    """The least deviance that each correlation allows, up to a constant, in the fit's quadratic approximation.

    `cells` are the positions of the two variances and of their covariance.
    """
    matrix, target = fit.quadratic()
    others = linalg.orth(matrix[:, [index for index in free if index not in cells]])
    left = np.eye(len(target)) - others @ others.T
    own, noise, target = left @ matrix[:, cells], left @ matrix[:, positive], left @ target

    def deviance(r: float) -> float:
        def at_ratio(log_ratio: float) -> float:
            direction = own @ [np.exp(-log_ratio), np.exp(log_ratio), r]
            return _nonnegative(np.column_stack([direction, noise]), target)[1] ** 2

        best = optimize.minimize_scalar(at_ratio, bounds=LOG_SD_RATIOS, method="bounded", options={"xatol": 0.005})
        return float(best.fun)

    return deviance


def _interval(profile: Callable[[float], float], best: float, chi2: float) -> tuple[float, float, float]:
    """The middle of the correlations that fit about equally well, and the ends of the 95% profile interval."""
    least, at_zero = profile(best), profile(0)
    ends = {end: profile(end) for end in (-1.0, 1.0)}
    # The approximation is rescaled to the exact test, so that the interval holds 0 just when p is .05 or more. It is
    # narrowed only where that needs it.
    rise, limit = at_zero - least, CHI2_95
    if rise > CHI2_95:
        limit *= max(rise / max(chi2, SETTLED), 1)
    elif chi2 > CHI2_95:
        limit *= rise / chi2
    if limit < SETTLED or max(ends.values()) - least <= limit:
        return np.nan, np.nan, np.nan

    def edge(end: float, allowed: float) -> float:
        if ends[end] - least <= allowed:
            return end
        return optimize.brentq(lambda r: np.sqrt(max(profile(r) - least, 0)) - np.sqrt(allowed), best, end, xtol=1e-3)

    return (edge(-1, limit / CHI2_95) + edge(1, limit / CHI2_95)) / 2, edge(-1, limit), edge(1, limit)


def latent_correlation(
    residuals: Floats,
    groups: np.ndarray,
    loadings: Floats,
    pair: tuple[int, int],
    nuisance: list[Floats],
    known: Floats,
) -> LatentCorrelation:
    """Test whether two latent variables covary, and estimate their correlation.

    `residuals` (participants x measurements, NaN where missing) are centred within `groups`. `pair` picks two columns
    of `loadings`. `known` holds error variances. Independent noise of one size is always among the `nuisance`
    patterns. Latent variances are left unbounded, which keeps the likelihood-ratio test valid when one is truly zero.
    Raises LinAlgError where the data do not identify the model.
    """
    df = len(residuals) - len(np.unique(groups))
    if not (unit := np.nanstd(residuals)) > LEAST_SD:
        raise np.linalg.LinAlgError("participants do not differ")
    if np.linalg.matrix_rank(loadings, tol=RANK_TOLERANCE) < loadings.shape[1]:
        raise np.linalg.LinAlgError("the sessions do not identify the latent model")
    cells = [(i, j) for i in range(loadings.shape[1]) for j in range(i + 1)]
    products = [np.outer(loadings[:, i], loadings[:, j]) for i, j in cells]
    patterns = [pattern / np.abs(pattern).max() for pattern in nuisance if pattern.any()]
    bases = np.array([*(product + product.T for product in products), *patterns, np.eye(len(known))])
    bases[[cells.index((i, i)) for i in range(loadings.shape[1])]] /= 2
    likelihood = _Likelihood(residuals / unit * np.sqrt(len(residuals) / df), bases, known / unit**2)

    first, second = sorted(pair)
    own = [cells.index((first, first)), cells.index((second, second)), cells.index((second, first))]
    free, positive = list(range(len(cells))), list(range(len(cells), len(bases)))
    start = likelihood.at(np.append(np.zeros(len(bases) - 1), 1.0))
    assert start is not None
    null = _maximise(likelihood, start, [index for index in free if index != own[-1]], positive)
    full = _maximise(likelihood, null, free, positive)
    # Bartlett's correction, with the other latent variables and the noise counted as covariates.
    chi2 = (null.deviance - full.deviance) * (df - loadings.shape[1] - 0.5) / len(residuals)
    inflation = variance_inflation(likelihood.factor_scores(full.parameters, loadings)[:, list(pair)], groups)
    chi2 /= inflation

    one, other, shared = full.parameters[own]
    r = low = high = np.nan
    if one > 0 and other > 0:
        best = np.clip(shared / np.sqrt(one * other), -1, 1)
        profile = _profile(full, own, free, positive)
        r, low, high = _interval(lambda r: profile(r) / inflation, best, chi2)
    return LatentCorrelation(r=r, low=low, high=high, chi2=chi2, p=float(special.chdtrc(1, chi2)), sign=np.sign(shared))
