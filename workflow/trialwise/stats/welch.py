"""F tests between groups that do not assume equal variances.

The tested coefficients are weighted sums of participants' scores, so their covariance V is a sum of one part V_j for
each group, which is estimated from that group's own residuals. SciPy, statsmodels and pingouin have Welch's test
for one factor only, with no covariates or repeated measures.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from trialwise.stats.quadrature import Floats, log_sum

LEAST_DF = 1e-6
LEAST_VARIANCE_SHARE = 1e-12
LOG_G = np.linspace(-25, 40, 651)
"""The points of a trapezoid rule over the log of the prior's variance."""


@dataclass(frozen=True)
class WelchF:
    f: float
    df: float
    df_error: float
    size: float
    """The groups' mean variance over that of a coefficient. With equal variances, it is the n behind a coefficient."""
    covariance: Floats
    """That of the tested coefficients."""

    @property
    def p(self) -> float:
        return float(special.fdtrc(self.df, self.df_error, self.f))

    def log_bf(self, scale: float) -> float:
        """log BF10 from the likelihood of F alone (Johnson, 2005), under the JZS prior (Rouder et al., 2012).

        If the coefficients are Normal(0, g) in units of the groups' mean variance, F / (1 + size * g) has the central
        F distribution. With equal groups and the classical F, this is the JZS Bayes factor itself.
        """
        log_prior = np.log(scale / np.sqrt(2 * np.pi)) - LOG_G / 2 - scale**2 / 2 * np.exp(-LOG_G)
        stretch = 1 + self.size * np.exp(LOG_G)
        explained = self.df * self.f / self.df_error
        log_fit = (self.df + self.df_error) / 2 * (np.log1p(explained) - np.log1p(explained / stretch))
        return float(log_sum(log_prior + log_fit - self.df / 2 * np.log(stretch)) + np.log(LOG_G[1] - LOG_G[0]))


def welch_f(y: Floats, others: Floats, tested: Floats, groups: np.ndarray) -> WelchF:
    """Test the columns `tested` beside `others`, where `y` is participants x orthonormal contrasts of their scores.

    One contrast gets Johansen's (1980) test, of which Welch's t test and Welch's one-way ANOVA are special cases.
    Several get Box's approximation (Brunner, Dette & Munk, 1997), which for one group is Greenhouse and Geisser's.
    Raises LinAlgError if so many groups have no variance that a coefficient has none.
    """
    design = np.column_stack([tested, others])
    solver = np.linalg.pinv(design)
    weights, residuals = solver[: tested.shape[1]], y - design @ (solver @ y)
    leverage = (design * solver.T).sum(axis=1)
    members = [groups == label for label in np.unique(groups)]
    dfs = np.array([(1 - leverage[rows]).sum() for rows in members])
    if dfs.min() < LEAST_DF:
        raise np.linalg.LinAlgError("a group has no residuals")
    spreads = [residuals[rows].T @ residuals[rows] / df for rows, df in zip(members, dfs, strict=True)]
    parts = np.array(
        [np.kron(weights[:, rows] @ weights[:, rows].T, spread) for rows, spread in zip(members, spreads, strict=True)]
    )
    coefficients, covariance = (weights @ y).ravel(), parts.sum(axis=0)
    count, total = len(coefficients), np.trace(covariance)
    size = np.mean([np.trace(spread) for spread in spreads]) / y.shape[1] * count / total

    if y.shape[1] > 1:
        df_error = total**2 / ((parts**2).sum(axis=(1, 2)) / dfs).sum()
        f, df = coefficients @ coefficients / total, total**2 / (covariance**2).sum()
        return WelchF(f=f, df=df, df_error=df_error, size=size, covariance=covariance)
    if linalg.eigvalsh(covariance)[0] < LEAST_VARIANCE_SHARE * total:
        raise np.linalg.LinAlgError("a coefficient has no variance")
    shares = np.linalg.solve(covariance, parts)
    a = ((np.einsum("jab,jba->j", shares, shares) + np.einsum("jaa->j", shares) ** 2) / dfs).sum() / 2
    f = coefficients @ np.linalg.solve(covariance, coefficients) / (count + 2 * a - 6 * a / (count + 2))
    return WelchF(f=f, df=count, df_error=count * (count + 2) / (3 * a), size=size, covariance=covariance)
