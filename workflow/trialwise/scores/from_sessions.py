"""Scores that compare sessions or conditions."""

import pandas as pd

from trialwise.config.scores import LapseControlled, Learning, PredictedLearning
from trialwise.errors import InputError, suggest
from trialwise.expressions import find_column
from trialwise.psychometric import Psychometric
from trialwise.scales import Scale
from trialwise.scores.measured import Measured, improvement
from trialwise.tables import CELL, OK


def _window(cells: pd.DataFrame, sessions: list[str]) -> pd.Series:
    """The mean over some sessions, for the participants who have all of them."""
    known = cells["session"].cat.categories
    for session in sessions:
        if not find_column(session, known):
            raise InputError(f'there is no session "{session}". {suggest(session, known)}')
    chosen = {find_column(session, known) for session in sessions}
    values = cells[cells["session"].isin(chosen)].groupby("participant")["value"]
    return values.mean().where(values.count() == len(chosen))


def learning(score: Learning, data: Measured) -> pd.Series:
    cells = data.cells(score.role)
    return improvement(_window(cells, score.early), _window(cells, score.late), data.outcomes[0], score.relative)


def predicted_learning(score: PredictedLearning, data: Measured) -> pd.Series:
    initial, final = (end["value"] for end in data.ends(data.cells(score.role)))
    elsewhere = data.ends(data.cells(score.at))[0]["value"]
    return improvement(initial, final, data.outcomes[0]) * elsewhere / initial.where(initial > 0)


def lapse_controlled(score: LapseControlled, data: Measured) -> pd.Series:
    """Both thresholds are read off curves with the last session's lapse rate (after Lengyel & Fiser, 2019)."""
    fits = data.thresholds[data.thresholds["method"] == "psychometric"]
    if not (fits["name"] == score.threshold).any():
        raise InputError(
            f'there is no psychometric fit "{score.threshold}". {suggest(score.threshold, fits["name"].unique())}'
        )
    fits = fits[(fits["name"] == score.threshold) & (fits["status"] == OK)]
    first, last = data.ends(data.cells(score.role)[[*CELL, "group", "unplanned"]].merge(fits, how="left"))
    if fits.empty:
        return first["threshold"]
    model = Psychometric(fits["function"].iloc[0], data.task.chance or 0, fits["criterion"].iloc[0])
    scale = Scale(data.task.scale, data.task.harder)
    lapse = last["lapse"].where(last["lapse"] < 1 - model.criterion)

    def with_last_lapse(fit: pd.DataFrame) -> pd.Series:
        own = model.lapse_shift(fit["slope"], fit["lapse"].where(fit["lapses"] == "included", 0))
        ease = scale.ease(fit["threshold"]) - own + model.lapse_shift(fit["slope"], lapse)
        return scale.magnitude(scale.level_at(ease))

    return improvement(with_last_lapse(first), with_last_lapse(last), data.outcomes[0])
