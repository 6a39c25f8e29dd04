"""What scores are computed from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trialwise.config.task import Task
from trialwise.errors import InputError, suggest
from trialwise.expressions import find_column
from trialwise.scores.bounds import Bounded, calculate
from trialwise.tables import TRAINED
from trialwise.thresholds.outcome import Outcome
from trialwise.thresholds.performance import outcomes


@dataclass
class Measured:
    trials: pd.DataFrame
    participants: pd.DataFrame
    sessions: pd.DataFrame
    thresholds: pd.DataFrame
    task: Task
    crossover: bool = False

    @property
    def outcomes(self) -> list[Outcome]:
        return outcomes(self.trials, self.task)

    def cells(self, role: str, outcome: Outcome | None = None) -> pd.DataFrame:
        """The sessions of one role or condition, with each value as a magnitude."""
        if not self.outcomes:
            raise InputError("this needs an outcome. Map `correct` or `rt`, or set `task.outcome`.")
        outcome = outcome or self.outcomes[0]
        cells = of_role(self.sessions[self.sessions["measure"] == outcome.name], role)
        return cells.assign(value=outcome.scale.magnitude(cells["value"]))

    def values(self, cells: pd.DataFrame, outcome: Outcome | None = None) -> Bounded:
        """The values of some rows from `cells`, with limits for those that are bounds."""
        least = 0 if (outcome or self.outcomes[0]).scale.multiplicative else -np.inf
        return Bounded.one_sided(cells["value"], cells["bound"], least)

    def ends(self, cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each participant's first and last session. These are the same for everyone (in a crossover, for everyone
        with the same sequence), so that a missing post-test is never replaced by an earlier session. Someone's extra
        session, or a short last block, is neither."""
        cells = cells[~cells["unplanned"]]
        position = cells["session"].cat.codes
        planned = position.groupby(cells["group"] if self.crossover else np.zeros(len(cells)))
        first, last = planned.transform("min"), planned.transform("max")
        cells = cells.set_index("participant")
        return cells[(position == first).to_numpy()], cells[((position == last) & (last > first)).to_numpy()]


def of_role(cells: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows of a role or, failing that, of a condition."""
    for column in ("role", "condition"):
        if found := find_column(name, cells[column].astype("category").cat.categories):
            return cells[cells[column] == found]
    known = [*cells["role"].dropna().unique(), *cells["condition"].unique()]
    hint = " Say which condition was trained under `design.roles`." if name == TRAINED else ""
    raise InputError(f'there is no role or condition "{name}". {suggest(name, dict.fromkeys(known))}{hint}')


def improvement(early: Bounded, late: Bounded, outcome: Outcome, relative: bool = False) -> Bounded:
    """A difference above 0, or a ratio above 1, when performance got better."""
    sign = outcome.scale.sign
    if relative:
        return calculate(lambda one, other: (one.where(one > 0) / other.where(other > 0)) ** sign, early, late)
    return calculate(lambda one, other: (one - other) * sign, early, late)
