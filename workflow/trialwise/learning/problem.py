"""A model's settings and a dataset's trials, turned into arrays. Whatever is wrong with either is found here."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trialwise.config.learning import LearningModel
from trialwise.config.task import Task
from trialwise.curves import CURVES, Parametric
from trialwise.errors import InputError, suggest
from trialwise.expressions import find_column, measure, select
from trialwise.learning.coefficients import Coefficients, lay_out
from trialwise.learning.design import is_factor, standardise
from trialwise.learning.links import LINKS, Context
from trialwise.learning.model import Clock, Model, Moment, build_model
from trialwise.tables import TRAINED, kept, need
from trialwise.thresholds.outcome import BETTER, outcome_of

UNIT = ["participant", "condition"]
DEFAULT_LINKS = {"threshold": "psychometric", "accuracy": "accuracy", "rt": "lognormal"}
FEWEST_TRIALS = 20


class CannotFit(Exception):
    """The data do not allow the model. It gets a status, and everything else runs."""

    def __init__(self, status: str, note: str) -> None:
        super().__init__(note)
        self.status = status


@dataclass
class Problem:
    settings: LearningModel
    model: Model
    link_name: str
    responses: list[str]
    """The columns whose values the model predicts."""
    rows: np.ndarray
    """The fitted trials' rows in the trials table."""
    time: np.ndarray
    levels: np.ndarray | None
    """The trials' levels, for a link that reads them."""
    cell: np.ndarray
    """Each trial's cell. A cell's trials have the same parameters, and differ only in time, axis and answer."""
    cells: pd.DataFrame
    """`unit`, `trials`, `session_start` and `earlier_sessions`."""
    variables: pd.DataFrame
    """The formulas' variables in each cell, standardised."""
    covariate_units: dict[str, float]
    units: pd.DataFrame
    """One learning curve each: `participant`, `condition`, `group`, `role`, `last` (time) and `tests_only`."""
    sessions: pd.DataFrame
    """Each unit's sessions: `unit`, `session_start` and `earlier_sessions`."""
    coefficients: Coefficients

    def moments(self, trials: np.ndarray | slice = slice(None)) -> Moment:
        cell = self.cell[trials]
        return Moment(
            self.time[trials], *(self.cells[name].to_numpy()[cell] for name in ("session_start", "earlier_sessions"))
        )


def _link_and_column(settings: LearningModel, trials: pd.DataFrame, task: Task) -> tuple[str, str, str]:
    """The link, the column that a continuous one reads, and which of its values are better."""
    outcome = outcome_of(trials, task)
    if settings.outcome:
        need(trials, settings.outcome)
    elif not outcome and not settings.link:
        if {"level", "response"} <= {*trials} and set(trials["response"].dropna().unique()) == {0, 1}:
            return "choice", "response", ""
        raise CannotFit("no_outcome", "Map `correct` or `rt`, or set `task.outcome`, to say what shows learning.")
    column = settings.outcome or (outcome.column if outcome and outcome.column not in ("level", "correct") else "rt")
    name = settings.link or DEFAULT_LINKS.get(settings.outcome or (outcome.name if outcome else ""), "student")
    better = (task.better if outcome and column == outcome.column else None) or BETTER.get(column, "lower")
    return name, column, better


def _chosen(settings: LearningModel, trials: pd.DataFrame, scores: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
    """The analysed participants' trials that the model is to fit, with any scores that its settings name."""
    people = scores[scores["excluded"].isna()].set_index("participant")
    said = settings.model_dump_json()
    named = [name for name in people if name not in trials and name in said]
    chosen = trials[trials["participant"].isin(people.index)].join(people[named], on="participant")
    if settings.where:
        chosen = select(settings.where, chosen)
    elif (chosen["role"] == TRAINED).any() and not (settings.transfer and settings.transfer.between != "group"):
        chosen = chosen[chosen["role"] == TRAINED]
    need(chosen, *needed)
    chosen = kept(chosen).dropna(subset=needed)
    if needed == ["rt"]:  # as for the scores, response times are those of correct answers
        chosen = chosen[(chosen["rt"] > 0) & (chosen.get("correct", 1) != 0)]
    # A condition that has no role is still a condition of its own.
    roles = chosen["role"].cat.add_categories(
        chosen["condition"].cat.categories.difference(chosen["role"].cat.categories)
    )
    return chosen.assign(role=roles.fillna(chosen["condition"].astype("str").astype(roles.dtype)))


def _timing(settings: LearningModel, trials: pd.DataFrame, time: pd.Series) -> tuple[pd.DataFrame, Clock]:
    """Each trial's place in the model's time. Those who only took the tests are at 0 in the first and 1 in the last."""
    unit, session = trials.groupby(UNIT).ngroup(), trials["session"].cat.remove_unused_categories().cat.codes
    attended = session.groupby(unit)
    tests_only = (attended.transform("nunique") == 2) & (attended.transform("min") == 0)
    tests_only &= (attended.transform("max") == session.max()) & (session.max() > 1)
    tests_only &= not tests_only.all()
    origin = time.min()
    end = settings.end_at if isinstance(settings.end_at, float) else time[~tests_only].groupby(unit).max().median()
    if not end > origin:
        raise InputError(f"`{settings.time}` must rise during the experiment, and `end_at` lie after its first value.")
    scaled = ((time - origin) / (end - origin)).round(10).mask(tests_only, (session > 0) * 1.0)
    own = scaled.groupby([unit, session])
    earlier = (attended.rank(method="dense") - 1).mask(tests_only, session)
    length = (own.max() - own.min()).pipe(lambda lengths: lengths[lengths > 0].median())
    by_session = settings.curve == "blocks" and not settings.bases and 1 <= earlier.max() < 40
    blocks = int(earlier.max()) + 1 if by_session else None
    clock = Clock(origin, end - origin, scaled.max(), length if length > 0 else 1, blocks)
    columns = {"time": scaled, "session_start": own.transform("min"), "earlier_sessions": earlier, "unit": unit}
    return pd.DataFrame(columns | {"tests_only": tests_only}), clock


def _check_transfer(settings: LearningModel, model: Model, variables: pd.DataFrame) -> None:
    if not (transfer := settings.transfer):
        return
    for name in ("start", "end"):
        if name not in model.free or transfer.between not in model.free[name].formula.predictors:
            raise InputError(
                f"`transfer` needs a parametric curve, and `{transfer.between}` in the formula of `{name}`."
            )
    levels = variables[transfer.between].cat.categories if is_factor(variables[transfer.between]) else []
    if not find_column(transfer.first, levels):
        raise InputError(
            f'transfer.first: "{transfer.between}" is never "{transfer.first}". {suggest(transfer.first, levels)}'
        )


def prepare(settings: LearningModel, trials: pd.DataFrame, scores: pd.DataFrame, task: Task) -> Problem:
    link_name, column, better = _link_and_column(settings, trials, task)
    make_link, needed = LINKS[link_name]
    chosen = _chosen(settings, trials, scores, needed or [column])
    time = measure(settings.time, chosen)
    if time.isna().any():
        raise InputError(f"`{settings.time}` has no value in some trials. Leave them out with `where`.")
    if len(chosen) < FEWEST_TRIALS or (
        settings.time == "time" and time.groupby(chosen["participant"]).max().median() < 2
    ):
        raise CannotFit("too_few_trials", f"This needs {FEWEST_TRIALS} trials, and several from each participant.")
    if settings.end_at == "asymptote" and not isinstance(CURVES[settings.curve], Parametric):
        raise InputError("this curve has no asymptote. Remove `end_at`.")
    timing, clock = _timing(settings, chosen, time)
    if {"offline", "relearning"} & {*settings.components} and timing["earlier_sessions"].max() == 0:
        raise CannotFit("too_few_sessions", "Offline change and relearning need at least two sessions.")
    link = make_link(Context(chosen, task, settings, column, better))
    model = build_model(settings, link, clock, chosen, [*chosen.columns, *scores.columns.difference(chosen.columns)])

    formulas = [parameter.formula for parameter in model.free.values()]
    names = list(dict.fromkeys(name for formula in formulas for name in formula.variables))
    grouping = {name for formula in formulas for factor in formula.random for name in factor}
    numeric = [name for name in names if name not in grouping or any(name in f.predictors for f in formulas)]
    variables, covariate_units = standardise(chosen[names], numeric, chosen["participant"])
    _check_transfer(settings, model, variables)

    keys = [timing["unit"], *(values for _, values in variables.items())]
    if settings.components or clock.blocks:
        keys.append(timing["earlier_sessions"])
    elif settings.curve in ("blocks", "mini_blocks"):  # so that no cell straddles a jump
        keys.append((timing["time"] * (model.steps + 1)).astype(int).clip(upper=model.steps))
    cell = chosen.groupby(keys).ngroup().to_numpy()
    first = np.unique(cell, return_index=True)[1]
    cells = timing.iloc[first].assign(trials=np.bincount(cell)).reset_index(drop=True)
    units = (
        chosen[[*UNIT, "group", "role"]]
        .assign(last=timing["time"], tests_only=timing["tests_only"])
        .groupby(UNIT, as_index=False)
        .agg({"group": "first", "role": "first", "last": "max", "tests_only": "first"})
    )
    variables = variables.iloc[first].reset_index(drop=True)
    person = units["participant"].cat.remove_unused_categories().cat.codes.to_numpy(int)[cells["unit"]]
    coefficients = lay_out(model, variables, person, settings.correlated, settings.lenient)
    rows, sessions = chosen.index.to_numpy(), timing.drop_duplicates(["unit", "earlier_sessions"])
    levels = chosen["level"].to_numpy() if "level" in needed else None
    responses = [name for name in needed or [column] if name not in ("level", "signal")]
    return Problem(
        settings,
        model,
        link_name,
        responses,
        rows,
        timing["time"].to_numpy(),
        levels,
        cell,
        cells,
        variables,
        covariate_units,
        units,
        sessions,
        coefficients,
    )
