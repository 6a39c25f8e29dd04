"""Performance by run and by session, whatever the outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trialwise.config.task import Reversals, Task, ThresholdMethod
from trialwise.errors import Problems
from trialwise.tables import CELL, OK, RUN, kept
from trialwise.thresholds.fits import Z_95, fit_cells
from trialwise.thresholds.outcome import Outcome, has_thresholds, outcome_of
from trialwise.thresholds.reversals import average_runs, staircases

THRESHOLD_COLUMNS = [
    "name",
    "method",
    "threshold",
    "low",
    "high",
    "status",
    "criterion",
    "lapses",
    "function",
    "slope",
    "lapse",
    "runs",
    "trials",
]


@dataclass
class Performance:
    staircases: pd.DataFrame
    thresholds: pd.DataFrame
    sessions: pd.DataFrame
    """A row per cell and `measure`, the dataset's outcome first: `value` (missing unless `status` is ok), the mean
    `time`, and the sampling `variance` of the value on the outcome's additive scale."""
    runs: pd.DataFrame
    """The dataset's outcome, as `value`, for each run that has one."""


def outcomes(trials: pd.DataFrame, task: Task) -> list[Outcome]:
    """The dataset's outcome and, beside accuracy, response time: learning may trade one for the other."""
    main = outcome_of(trials, task)
    timed = main and main.name == "accuracy" and "rt" in trials and (trials["rt"] > 0).any()
    return list(filter(None, [main, outcome_of(trials, task, "rt") if timed else None]))


def outcome_trials(trials: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """The trials that measure an outcome. Response times are those of correct answers."""
    trials = kept(trials).dropna(subset=[outcome.column, *["correct"] * (outcome.name == "threshold")])
    if outcome.name == "rt":
        trials = trials[(trials["rt"] > 0) & (trials.get("correct", 1) != 0)]
    return trials


def _summarise(trials: pd.DataFrame, outcome: Outcome, by: list[str]) -> pd.DataFrame:
    summary, inefficiency = ("median", np.pi / 2) if outcome.name == "rt" else ("mean", 1)
    trials = outcome_trials(trials, outcome)
    grouped = trials.assign(additive=outcome.additive(trials[outcome.column])).groupby(by, as_index=False)
    table = grouped.agg(value=(outcome.column, summary), error=("additive", "sem"))
    return table.assign(status=OK, variance=inefficiency * table.pop("error") ** 2)


def _threshold_variance(cells: pd.DataFrame, runs: pd.DataFrame | None, outcome: Outcome) -> pd.Series:
    if runs is None:
        ends = cells.reindex(columns=["low", "high"]).where(
            lambda ends: np.isfinite(ends) & outcome.scale.measurable(ends)
        )
        return ((outcome.additive(ends["high"]) - outcome.additive(ends["low"])) / (2 * Z_95)) ** 2
    # Differences between successive runs hold their noise, and little of the learning within a session.
    runs = runs[runs["status"] == OK].sort_values("time")
    jumps = runs.assign(jump=outcome.additive(runs["threshold"])).set_index(CELL)["jump"].groupby(CELL).diff() ** 2 / 2
    per_run = cells.join(jumps.groupby(CELL).mean(), on=CELL)["jump"].fillna(jumps.mean())
    return per_run / cells["runs"]


def _facts(trials: pd.DataFrame) -> pd.DataFrame:
    """What the design says of each cell."""
    flags = trials.reindex(columns=["unplanned", "tests_only"], fill_value=False).astype(bool)
    cells = trials.assign(**dict(flags.items())).groupby(CELL, as_index=False)
    return cells.agg(
        group=("group", "first"),
        role=("role", "first"),
        time=("time", "mean"),
        unplanned=("unplanned", "all"),
        tests_only=("tests_only", "all"),
    )


def measure_performance(
    trials: pd.DataFrame, task: Task, methods: dict[str, ThresholdMethod], intervals: bool = True
) -> Performance:
    all_runs, estimates, problems = {}, {}, Problems()
    for name, method in methods.items() if has_thresholds(trials) else ():
        with problems.gather(f"thresholds.{name}"):
            if isinstance(method, Reversals):
                all_runs[name] = staircases(trials, task, method.last_reversals)
                estimates[name] = average_runs(all_runs[name], task).assign(name=name, method=method.method)
            else:
                estimates[name] = fit_cells(trials, task, method, intervals).assign(name=name, method=method.method)
    problems.stop()
    nothing = trials[RUN].head(0).assign(threshold=np.nan, status=OK)
    stairs = all_runs.get(task.threshold or "", all_runs.get("reversals", nothing))
    thresholds = pd.concat(estimates.values() or [nothing], ignore_index=True).reindex(columns=CELL + THRESHOLD_COLUMNS)

    facts = _facts(trials)
    sessions: list[pd.DataFrame] = []
    runs = nothing.rename(columns={"threshold": "value"})
    for outcome in outcomes(trials, task):
        if outcome.name == "threshold":
            cells = estimates[task.threshold or ""].rename(columns={"threshold": "value"})
            cells["variance"] = _threshold_variance(cells, all_runs.get(task.threshold or ""), outcome)
            runs = stairs.rename(columns={"threshold": "value"})
        else:
            cells = _summarise(trials, outcome, CELL)
            runs = runs if sessions else _summarise(trials, outcome, RUN)
        usable = cells[["value", "variance"]].where(cells["status"] == OK)
        sessions.append(cells[[*CELL, "status"]].assign(measure=outcome.name).join(usable))
    table = pd.concat(
        sessions or [runs[[*CELL, "value", "status"]].assign(measure="", variance=np.nan)], ignore_index=True
    )
    runs = runs.loc[runs["status"] == OK, [*RUN, "value"]].merge(facts.drop(columns="time"))
    return Performance(stairs, thresholds, table.merge(facts), runs)
