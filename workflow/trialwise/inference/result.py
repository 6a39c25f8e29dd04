"""What every analysis takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from trialwise.tables import OK
from trialwise.thresholds.outcome import Outcome


@dataclass
class Evidence:
    """The participants to analyse: their scores and, for the few analyses that look inside a score, its parts."""

    scores: pd.DataFrame
    sessions: pd.DataFrame = field(default_factory=pd.DataFrame)
    runs: pd.DataFrame = field(default_factory=pd.DataFrame)
    outcome: Outcome | None = None
    seed: int = 1
    shrunk: dict[str, list[str]] = field(default_factory=dict)
    """Scores that a hierarchical model has drawn toward its predictions, each with that model's predictors."""


@dataclass
class BayesFactor:
    log_bf: Callable[[float], float]
    """log BF10 at any width of the prior."""
    width: float
    prior: str
    """Its description, with `{}` for the width."""
    h0: str
    h1: str


@dataclass
class Result:
    analysis: str = ""
    term: str = ""
    """Which of an analysis's several results this is."""
    status: str = OK
    n: int | None = None
    missing: int | None = None
    bounds: int | None = None
    """Participants (or, for a model of sessions, sessions) whose value was only a bound."""
    bounds_as: str = ""
    """The `Treatment` that those got."""
    quantity: str = ""
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    statistic_name: str = ""
    statistic: float = np.nan
    df: float = np.nan
    df_error: float = np.nan
    p: float = np.nan
    p_uncorrected: float = np.nan
    alternative: str = ""
    effect_size_name: str = ""
    effect_size: float = np.nan
    effect_size_low: float = np.nan
    effect_size_high: float = np.nan
    note: str = ""
    bayes: BayesFactor | None = None


@dataclass
class Analysed:
    table: pd.DataFrame
    sensitivity: pd.DataFrame
    """Each Bayes factor over a range of prior widths."""


class CannotRun(Exception):
    """The data do not allow an analysis. It gets a status, and the others run."""

    def __init__(self, status: str, note: str, n: int | None = None, estimate: float = np.nan) -> None:
        super().__init__(note)
        self.result = Result(status=status, note=note, n=n, estimate=estimate)


def need_participants(have: int, fewest: int, n: int | None = None) -> None:
    if have < fewest:
        each = "" if n is None else " in each group"
        raise CannotRun("too_few_participants", f"This needs {fewest} participants{each} with scores.", n or have)


def is_constant(residuals: np.ndarray, values: np.ndarray) -> bool:
    """Whether what is left of some values is no more than rounding error."""
    return bool(np.abs(residuals).max() <= 1e-10 * np.abs(values).max())
