"""Replaying a staircase's rule on the answers, and comparing it with how the level really moved."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from trialwise.config.task import Staircase
from trialwise.tables import RUN

TRIALS_TO_INFER_FROM = 4000
LEAST_ACCURACY = 0.45
"""Below this mean, `correct` is taken to mark errors."""


def replay(runs: np.ndarray, correct: np.ndarray, rule: Staircase) -> tuple[np.ndarray, np.ndarray]:
    """After each trial, the move (-1 harder, 1 easier, 0 none) and whether it is a reversal.

    Rows are in time order, and runs may be interleaved. Reading reversals off the levels instead would miss one on the
    last trial, and those at the level's limit.
    """
    if rule.no_answer == "wrong":
        correct = np.nan_to_num(correct)
    rows = np.flatnonzero(~np.isnan(correct))
    rows = rows[np.argsort(runs[rows], kind="stable")]
    run, right, index = runs[rows], correct[rows] == 1, np.arange(len(rows))
    # Within a stretch of equal answers, every `down`th or `up`th moves the level.
    new_run = run != np.roll(run, 1)
    new_run[:1] = True
    new_stretch = new_run | (right != np.roll(right, 1))
    streak = index + 1 - np.maximum.accumulate(index * new_stretch)
    if rule.quick_start:
        # Every answer moves it up to the first reversal, which opens the run's second stretch.
        stretch = new_stretch.cumsum()
        stretch -= np.maximum.accumulate(stretch * new_run)
        streak = np.select([stretch == 0, stretch == 1], [0, streak - 1], streak)
    moving = streak % np.where(right, rule.down, rule.up) == 0
    rows, run, right = rows[moving], run[moving], right[moving]
    moves, reversals = np.zeros(len(runs), int), np.zeros(len(runs), bool)
    moves[rows] = np.where(right, -1, 1)
    reversals[rows[1:]] = (right[1:] != right[:-1]) & (run[1:] == run[:-1])
    return moves, reversals


@dataclass(frozen=True, kw_only=True)
class _Track:
    """What the level did after each trial."""

    runs: np.ndarray
    moved: pd.Series
    """The direction in which it then moved."""
    end: pd.Series
    """1 at the top of its range, -1 at the bottom, and otherwise 0."""


def _observed(trials: pd.DataFrame) -> _Track:
    runs = trials.groupby(RUN).ngroup()
    level = trials["level"].groupby(runs)
    at_bottom, at_top = (trials["level"] == level.transform(end) for end in ("min", "max"))
    # A level that never moves is at a limit only if no other run goes beyond it.
    stuck = at_bottom & at_top
    at_bottom &= ~stuck | (trials["level"] == trials["level"].min())
    at_top &= ~stuck | (trials["level"] == trials["level"].max())
    return _Track(runs=runs.to_numpy(), moved=np.sign(-level.diff(-1)), end=at_top.astype(int) - at_bottom.astype(int))


def _breaks(moves: np.ndarray, track: _Track) -> pd.Series:
    return track.moved.notna() & (track.moved != moves) & ~((track.moved == 0) & (track.end == moves))


def mismatch(trials: pd.DataFrame, rule: Staircase, harder: str) -> pd.Series:
    """The trials after which the level did not do what the rule says, short of being at a limit."""
    track = _observed(trials)
    moves, _ = replay(track.runs, trials["correct"].to_numpy(), rule)
    return _breaks(moves if harder == "lower" else -moves, track)


def held_at_limit(trials: pd.DataFrame, rule: Staircase, harder: str) -> pd.Series:
    """The trials after which the rule asked for a level beyond the run's limit."""
    track = _observed(trials)
    moves, _ = replay(track.runs, trials["correct"].to_numpy(), rule)
    return (track.moved == 0) & (moves != 0) & (track.end == (moves if harder == "lower" else -moves))


@dataclass(frozen=True)
class Inferred:
    staircase: Staircase
    harder: str
    reversed: bool
    """Whether `correct` marks errors."""
    mismatch: float


def best_rule(trials: pd.DataFrame) -> Inferred:
    """The n-down-m-up rule that best explains the levels; of equally good ones, the simplest."""
    trials = trials.head(TRIALS_TO_INFER_FROM)
    track = _observed(trials)
    correct = trials["correct"].to_numpy()
    # A rule on errors is its own mirror image on correct answers, so accuracy decides which of the two is meant.
    flipped = bool(np.nanmean(correct) < LEAST_ACCURACY)
    no_answer = ["wrong", "ignored"] if np.isnan(correct).any() else ["wrong"]
    candidates = []
    for quick, unanswered, up, down in product((False, True), no_answer, range(1, 4), range(1, 7)):
        rule = Staircase.model_validate({"down": down, "up": up, "quick_start": quick, "no_answer": unanswered})
        reverse = flipped and down >= up
        if down >= up or not flipped:
            moves, _ = replay(track.runs, 1 - correct if reverse else correct, rule)
            for harder, sign in (("lower", 1), ("higher", -1)):
                broken = _breaks(sign * moves, track).mean()
                candidates.append(Inferred(staircase=rule, harder=harder, reversed=reverse, mismatch=broken))
    return min(candidates, key=lambda candidate: candidate.mismatch)


def describe(rule: Staircase) -> str:
    """A rule as it is written in a dataset file. It states `quick_start`, whose default depends on the format."""
    settings = rule.model_dump(include={"down", "up", "quick_start"}) | rule.model_dump(exclude_defaults=True)
    return "{" + ", ".join(f"{key}: {str(value).lower()}" for key, value in settings.items()) + "}"
