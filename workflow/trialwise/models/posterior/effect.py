"""One row of a model's effects, and their table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trialwise.models.posterior.bayes_factors import LARGEST_LOG10_BF
from trialwise.models.posterior.readouts import NOT_IDENTIFIED
from trialwise.models.sampler.diagnostics import ESTIMATES, interval, mixing
from trialwise.tables import OK

# The data count as informative when they remove this share of the prior's variance.
LEAST_CONTRACTION = 0.5


@dataclass
class Effect:
    parameter: str
    kind: str
    term: str
    unit: str
    draws: np.ndarray
    """In the user's units."""
    status: str = OK
    log10_bf10: float = np.nan
    prior_low: float = np.nan
    prior_high: float = np.nan
    contraction: float = np.nan
    """The share of the prior's variance that the data removed."""
    is_change: bool = False
    """Whether it is measured against no effect: 1 for a ratio, and else 0."""

    def require(self, is_identified: object) -> "Effect":
        """Mark it as not identified unless something holds, and give it back."""
        if self.status == OK and not is_identified:
            self.status = NOT_IDENTIFIED
        return self

    def against_prior(self, posterior_variance: float, prior_variance: float, prior_interval: np.ndarray) -> "Effect":
        self.contraction = 1 - posterior_variance / prior_variance
        self.prior_low, self.prior_high = prior_interval
        return self.require(self.contraction > LEAST_CONTRACTION)


def effects_table(effects: list[Effect]) -> pd.DataFrame:
    """What the data cannot answer has a status and no number."""
    draws = np.stack([effect.draws for effect in effects], axis=-1)
    r_hat, ess = mixing(draws)
    table = pd.DataFrame([vars(effect) for effect in effects]).drop(columns="draws")
    table = table.assign(**interval(draws), r_hat=r_hat, ess_bulk=ess)
    table.loc[table["status"] != OK, [*ESTIMATES, "log10_bf10"]] = np.nan
    return table.assign(bf_is_bound=table["log10_bf10"] == LARGEST_LOG10_BF)
