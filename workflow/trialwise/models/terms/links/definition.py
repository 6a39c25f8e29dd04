"""What a link is. It sees each trial as one continuous `axis` (a level, or a response) and one binary `answer`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from trialwise.config.learning import LearningModel
from trialwise.config.task import Task
from trialwise.models.terms.quantities import Quantity
from trialwise.models.terms.wording import LinkWording

type Values = dict[str, Any]

# Added to a probability or a density, to keep its log finite.
LEAST_DENSITY = 1e-13


@dataclass(kw_only=True)
class Link:
    """A link, made for some trials."""

    quantities: dict[str, Quantity]
    """The first is the one that `start` and `end` refer to."""
    log_likelihood: Callable[[Values, Any, Any, Any, Any], Any]
    """(quantities, axis, answer, xp, special)."""
    simulate: Callable[[Values, np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]
    """New (axis, answer) for trials with these quantities and this axis."""
    axis: np.ndarray
    answer: np.ndarray
    checks: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]
    """Values of (axis, answer) whose means a predictive check compares."""
    also_changes: tuple[str, ...] = ()
    """The quantities that follow the curve by default, beside the first."""
    is_binary: bool = False
    axis_is_stimulus: bool = False
    checked_trials: int = 100_000
    log_jacobian: Any = 0.0
    """Turns the log-likelihood into a density in the user's units, so that links can be compared."""


@dataclass
class Context:
    """What a link is made from."""

    trials: pd.DataFrame
    task: Task
    model: LearningModel
    column: str
    """The column that the link predicts."""
    better: Literal["lower", "higher"] | None
    """Which of that column's values are better."""
    function: str
    """The psychometric function, for a link that has one."""


def rounded(values: Any) -> np.ndarray:
    """Rounding makes the model's data, and so its draws, identical whatever the user's units."""
    return np.round(np.asarray(values, float), 8)


@dataclass(frozen=True, kw_only=True)
class LinkKind:
    """All that is known of a link before there are any trials."""

    make: Callable[[Context], Link]
    wording: LinkWording
    predicts: str | None = None
    """The column that it predicts unless the model names another. Without one, it takes the dataset's outcome."""
    also_predicts: tuple[str, ...] = ()
    stimulus: tuple[str, ...] = ()
    """The columns that it reads and does not predict."""
    function: str | None = None
    """The default psychometric function, for a link that has one, and so has lapses."""
    takes_better: bool = True
    """Whether the settings may say which values are better. If not, its quantities say so themselves."""
    needs_varying_answers: bool = False
    """Whether it predicts 0s and 1s, and has nothing to fit if they are all the same."""
    needs_varying_levels: bool = False
    """Whether someone must have seen two levels, unless `slope` is fixed."""
    needs_above_chance: bool = False
    """Whether accuracy must be clearly above chance."""
