"""Thresholds from a staircase's reversals."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from trialwise.config.task import Task
from trialwise.scales import Scale
from trialwise.tables import CELL, OK, RUN
from trialwise.thresholds.rule import held_at_limit, mismatch, replay
from trialwise.thresholds.track import off_track

LEFT_OUT = 2
MOST_MISMATCHES = 0.15
GUESSING_ALPHA = 0.01


def staircases(trials: pd.DataFrame, task: Task, last_reversals: int | None = None) -> pd.DataFrame:
    """One row per run, with the mean of its last reversals.

    Excluded trials stay in the replay, since the staircase moved on them, but their reversals are not averaged. Trials
    off the track, such as catch trials, leave the replay. A run that is `at_limit`, at `floor` or `breaks_rule` now and
    then still shows the mean that the experiment's program would have saved.
    """
    rule, scale = task.staircase, Scale(task.scale, task.harder)
    assert rule
    shown = trials[trials["level"].notna()]
    strays = off_track(shown, rule, task.harder)
    trials = shown[~strays]
    run, usable = trials.groupby(RUN).ngroup(), trials["excluded"].isna()
    is_reversal = pd.Series(replay(run.to_numpy(), trials["correct"].to_numpy(), rule)[1], trials.index)
    eligible = is_reversal & usable & (is_reversal.groupby(run).cumsum() > LEFT_OUT)
    facts = trials.assign(
        reversal=is_reversal, eligible=eligible, usable=usable, breaks=mismatch(trials, rule, task.harder)
    )
    runs = facts.groupby(RUN, as_index=False).agg(
        time=("time", "mean"),
        trials=("level", "size"),
        accuracy=("correct", "mean"),
        reversals=("reversal", "sum"),
        eligible=("eligible", "sum"),
        usable=("usable", "any"),
        breaks=("breaks", "mean"),
    )
    runs["off_track"] = shown.assign(stray=strays).groupby(RUN)["stray"].sum().to_numpy()
    available, breaks = runs.pop("eligible"), runs.pop("breaks")
    fixed = last_reversals or rule.last_reversals
    wanted = pd.Series(fixed, runs.index) if fixed else np.maximum(available // 2 * 2, 2)
    counted = eligible & (eligible.groupby(run).cumsum() > run.map(available - wanted))
    levels = trials["level"][counted]
    runs["threshold"] = scale.level_at(scale.ease(levels).groupby(run).mean())
    without_mean = {
        "excluded": ~runs.pop("usable"),
        "ceiling": runs["accuracy"] == 1,
        "breaks_rule": breaks > MOST_MISMATCHES,
        "too_few_reversals": available < wanted,
        "zero_level": runs.index.isin(run[levels.index[~scale.measurable(levels)]]),
    }
    status = pd.Series(np.select(list(without_mean.values()), list(without_mean), OK), runs.index, dtype="str")
    runs["threshold"] = runs["threshold"].where(status == OK)
    held = held_at_limit(trials, rule, task.harder) & usable & counted.groupby(run).cummax()
    status = status.mask((status == OK) & (breaks > 0), "breaks_rule")
    status = status.mask((status == OK) & runs.index.isin(run[held]), "at_limit")
    return runs.assign(status=status.mask(_guessing(runs, task) & (status != "excluded"), "floor"))


def _guessing(runs: pd.DataFrame, task: Task) -> pd.Series:
    """Runs of a session whose accuracy is compatible with chance, and not with where the staircase converges."""
    assert task.staircase
    counts = runs.assign(right=runs["accuracy"].fillna(0) * runs["trials"]).groupby(CELL)[["right", "trials"]]
    right, total = counts.transform("sum").round().astype(int).T.to_numpy()
    at_chance = bdtrc(right - 1, total, task.chance) > GUESSING_ALPHA
    return pd.Series(at_chance & (bdtr(right, total, task.staircase.convergence) < GUESSING_ALPHA), runs.index)


def has_mean(runs: pd.DataFrame) -> pd.Series:
    """The runs that an analysis of reversals alone would use."""
    return runs["threshold"].notna() & (runs["status"] != "floor")


def average_runs(runs: pd.DataFrame, task: Task) -> pd.DataFrame:
    """One row per cell: the arithmetic mean of its runs' magnitudes, or else why there is none."""
    scale = Scale(task.scale, task.harder)
    cells = (
        runs.assign(
            magnitude=scale.magnitude(runs["threshold"].where(has_mean(runs))),
            status=runs["status"].mask(runs["status"] == "excluded"),
        )
        .groupby(CELL, as_index=False)
        .agg(
            threshold=("magnitude", "mean"),
            runs=("magnitude", "count"),
            trials=("trials", "sum"),
            status=("status", "first"),
        )
    )
    cells["status"] = cells["status"].fillna("excluded").mask(cells["runs"] > 0, OK)
    return cells.assign(
        threshold=scale.level(cells["threshold"]),
        criterion=task.staircase and task.staircase.convergence,
        lapses="included",
    )
