"""What an observer model is: parameters, a likelihood and a way to simulate."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from trialwise.config.task import Task

jax.config.update("jax_enable_x64", True)

type Arrays = dict[str, Any]


class ParameterStatus(StrEnum):
    OK = "ok"
    ON_LIMIT = "on_limit"
    """The best value is at one end of the range, as with a lapse rate of 0."""
    NOT_IDENTIFIED = "not_identified"
    """This participant's data allow most of the range."""
    NOT_RECOVERABLE = "not_recoverable"
    """The model declares that its estimates of this parameter are not to be used."""


REPORTED = (ParameterStatus.OK, ParameterStatus.ON_LIMIT)
"""The statuses that come with a number."""


@dataclass(frozen=True)
class Parameter:
    low: float
    high: float
    log: bool = False
    """Whether to search on a log scale."""
    whole: bool = False
    """Whether it takes whole numbers only."""
    scan: int = 0
    """For a parameter in which the likelihood jumps, how many values to try, since gradients would miss the jumps."""
    recoverable: bool = True
    """Whether estimates follow the true values in a recovery study (r of 0.8 or more). If not, the parameter is
    fitted along with the others, but is not reported and cannot be scored."""

    def at(self, share: Any, xp: Any = np) -> Any:
        """The value some share of the way from `low` to `high`."""
        if self.whole:
            return xp.minimum(xp.floor(self.low + share * (self.high + 1 - self.low)), self.high)
        return self.low * (self.high / self.low) ** share if self.log else self.low + share * (self.high - self.low)


@dataclass
class Observer:
    """Both functions take one participant's parameters and trials, each a dict of arrays in time order."""

    parameters: dict[str, Parameter]
    log_likelihood: Callable[[Arrays, Arrays], Any]
    """One value per trial, written with `jax.numpy`."""
    simulate: Callable[[Arrays, Arrays, np.random.Generator], Arrays]
    """New values of the response columns."""


def binary(
    parameters: dict[str, Parameter], probability: Callable[[Arrays, Arrays], Any], response: str = "response"
) -> Observer:
    """An observer whose response is 1 with some probability, and else 0."""
    compiled = jax.jit(probability)

    def log_likelihood(p: Arrays, trials: Arrays) -> Any:
        one = jnp.clip(probability(p, trials), 1e-9, 1 - 1e-9)
        return jnp.log(jnp.where(trials[response] == 1, one, 1 - one))

    def simulate(p: Arrays, trials: Arrays, rng: np.random.Generator) -> Arrays:
        return {response: 1.0 * (rng.random(len(trials[response])) < np.asarray(compiled(p, trials)))}

    return Observer(parameters, log_likelihood, simulate)


@dataclass
class Family:
    """Rival observers of one kind of experiment."""

    columns: list[str]
    """The trial columns that they read. One that ends in `*` stands for all that begin so."""
    responses: list[str]
    """The columns that they predict."""
    models: Callable[[pd.DataFrame, Task], dict[str, Observer]]
    """Given the trials, so that parameters' ranges can follow the data's units."""
    views: Callable[[pd.DataFrame, Task], pd.DataFrame] | None = None
    """Summaries of trials to plot, for real and simulated ones alike: `view`, `xlabel`, `series`, `x` and `y`. By
    default, the mean of each response over time."""
    arrays: Callable[[pd.DataFrame], Arrays] | None = None
    """Further per-trial arrays for the models, computed once."""
    scores: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    """Descriptive scores, with a row per participant."""
    binary: bool = True
    """Whether the responses must be 0 or 1."""
    optional: tuple[str, ...] = ()
    """Columns that may lack a value in some trials."""
    nested: bool = False
    """Whether a model whose parameters are all another's is a special case of it."""
    remembers: bool = False
    """Whether a trial's prediction depends on earlier trials."""
    log_axes: bool = False
