"""Finding catch trials, and any others that were shown off a staircase's track."""

import numpy as np
import pandas as pd

from trialwise.config.task import Staircase
from trialwise.tables import RUN
from trialwise.thresholds.rule import mismatch, replay

MOST_OFF_TRACK = 0.3
"""A run that follows the rule only without more than this share of its trials does not follow it."""


def _first_breaks(run: np.ndarray, ease: np.ndarray, correct: np.ndarray, rule: Staircase) -> np.ndarray:
    """Each run's first row after which the level breaks the rule, or the number of rows. Rows are sorted by run."""
    moves, _ = replay(run, correct, rule)
    starts = np.flatnonzero(np.diff(run, prepend=-1))
    sizes = np.diff(starts, append=len(run))
    moved = np.sign(np.diff(ease, append=0))
    # A catch trial may lie beyond the staircase's limit, so a level that stays put is not yet held against the rule.
    breaks = (moved != moves) & (moved != 0)
    breaks[starts + sizes - 1] = False
    return np.minimum.reduceat(np.where(breaks, np.arange(len(run)), len(run)), starts)


def _likeliest_strays(run: np.ndarray, ease: np.ndarray, correct: np.ndarray, rule: Staircase) -> np.ndarray:
    """For each run that breaks the rule, the row without which it follows the rule longest."""
    rows = np.arange(len(run))
    first = _first_breaks(run, ease, correct, rule)
    broken = first < len(run)
    # The level either jumped to the stray trial (1), or came back from it (0). Two in a row show one trial later (-1).
    candidates = first[broken] + np.array([[1], [0], [-1]])
    candidates = np.where(run[candidates] == run[first[broken]], candidates, first[broken])
    reached = []
    for strays in candidates:
        rest = np.delete(rows, strays)
        reached.append(np.append(rest, len(run))[_first_breaks(run[rest], ease[rest], correct[rest], rule)][broken])
    # Of equally good candidates, the one that is farthest from the levels around it.
    around = np.median(ease[(first[broken] + np.arange(-2, 4)[:, None]).clip(0, len(run) - 1)], axis=0)
    distance = np.where(reached == np.max(reached, axis=0), np.abs(ease[candidates] - around), -1)
    return candidates[distance.argmax(axis=0), np.arange(broken.sum())]


def _strays(run: np.ndarray, ease: np.ndarray, correct: np.ndarray, rule: Staircase) -> np.ndarray:
    """Takes rows out, one from each run at a time, until the run follows the rule or has lost too many."""
    stray, allowed = np.zeros(len(run), bool), MOST_OFF_TRACK * np.bincount(run)
    active = allowed >= 1
    while len(rows := np.flatnonzero(active[run] & ~stray)):
        found = rows[_likeliest_strays(run[rows], ease[rows], correct[rows], rule)]
        stray[found] = True
        active = np.isin(np.arange(len(allowed)), run[found]) & (np.bincount(run, stray) + 1 <= allowed)
    return stray


def off_track(trials: pd.DataFrame, rule: Staircase, harder: str) -> pd.Series:
    """The trials without which a run that breaks the rule follows it exactly. All trials must have a level."""
    result = pd.Series(False, trials.index)
    breaks = mismatch(trials, rule, harder)
    if not breaks.any():
        return result
    every_run = trials.groupby(RUN).ngroup()
    run = every_run[breaks.groupby(every_run).transform("any")].sort_values(kind="stable")
    level, correct = (trials.loc[run.index, column].to_numpy(float) for column in ("level", "correct"))
    result[run.index] = _strays(run.to_numpy(), level if harder == "lower" else -level, correct, rule)
    still_broken = mismatch(trials[~result], rule, harder).reindex(trials.index, fill_value=False)
    return result & ~still_broken.groupby(every_run).transform("any")
