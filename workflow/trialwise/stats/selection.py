"""Random-effects Bayesian model selection (Stephan et al., 2009; Rigoux et al., 2014)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from trialwise.stats.quadrature import Floats

SETTLED = 1e-10


@dataclass(frozen=True)
class Selection:
    frequency: Floats
    """The expected share of the population that follows each model."""
    exceedance: Floats
    """The probability that each is the commonest."""
    protected: Floats
    """The same, allowing that all may be equally common."""


def select_models(log_evidence: Floats) -> Selection:
    """From participants x models, by variational Bayes under a uniform prior on the models' frequencies."""
    count = log_evidence.shape[1]
    alpha = np.ones(count)
    for _ in range(10_000):
        log_frequency = special.digamma(alpha) - special.digamma(alpha.sum())
        belongs = special.softmax(log_evidence + log_frequency, axis=1)
        alpha, before = 1 + belongs.sum(axis=0), alpha
        if np.abs(alpha - before).max() < SETTLED:
            break
    # At convergence the free energy is this, since the terms in the expected log frequencies cancel.
    free_energy = (belongs * log_evidence + special.entr(belongs)).sum() + special.gammaln(count)
    free_energy += special.gammaln(alpha).sum() - special.gammaln(alpha.sum())
    equal = special.expit((special.logsumexp(log_evidence, axis=1) - np.log(count)).sum() - free_energy)

    # Dirichlet shares are independent gamma variables over their sum, so each model's chance is one integral.
    quantiles = special.gammaincinv(alpha[:, None], (np.arange(4000) + 0.5) / 4000)
    below = special.gammainc(alpha[:, None, None], quantiles)
    exceedance = np.where(np.eye(count, dtype=bool)[..., None], 1, below).prod(axis=0).mean(axis=1)
    exceedance /= exceedance.sum()
    return Selection(alpha / alpha.sum(), exceedance, (1 - equal) * exceedance + equal / count)
