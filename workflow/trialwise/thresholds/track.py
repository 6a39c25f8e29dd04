"""Finding catch trials: those at a fixed level, which the staircase ignores."""

import pandas as pd

from trialwise.config.task import Staircase
from trialwise.tables import RUN
from trialwise.thresholds.rule import mismatch

CANDIDATES = 4
"""The levels to try, of those that are most often next to a broken step."""
MOST_OFF_TRACK = 0.35
MOST_LEFT_UNEXPLAINED = 0.2
"""Catch levels must explain all but this share of the steps that break the rule."""


def _at_level(trials: pd.DataFrame, run: pd.Series, level: float) -> pd.Series:
    """The trials at a level, apart from each run's opening ones if that is where most runs start."""
    at_level = trials["level"] == level
    if at_level.groupby(run).first().mean() > 0.5:
        return at_level & ~at_level.groupby(run).cummin()
    return at_level


def off_track(trials: pd.DataFrame, rule: Staircase, harder: str) -> pd.Series:
    """The trials at the levels without which the staircases follow their rule. All trials must have a level.

    Catch trials at varying levels cannot be told from the track for sure, so none is marked. Their runs break the rule.
    """
    nothing = pd.Series(False, trials.index)
    breaks = mismatch(trials, rule, harder)
    if not breaks.any():
        return nothing
    run = trials.groupby(RUN).ngroup()
    # A catch trial breaks the rule twice: as the level jumps to it, and as the level jumps back.
    between_breaks = breaks & breaks.groupby(run).shift(fill_value=False)
    strays, left = nothing, breaks.sum()
    for level in trials["level"][between_breaks].value_counts().index[:CANDIDATES]:
        more = strays | _at_level(trials, run, level)
        if more.mean() <= MOST_OFF_TRACK and (fewer := mismatch(trials[~more], rule, harder).sum()) < left:
            strays, left = more, fewer
        if left == 0:
            break
    return strays if left <= MOST_LEFT_UNEXPLAINED * breaks.sum() else nothing
