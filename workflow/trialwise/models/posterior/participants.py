"""Each participant's parameters. Predictors are parameters x chains x draws x units."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from trialwise.models.posterior.readouts import NOT_IDENTIFIED, Among, asymptote, evaluate, readouts
from trialwise.models.posterior.shifts import Support
from trialwise.models.sampler.diagnostics import ESTIMATES, interval
from trialwise.models.terms.coefficients import Block, DesignRows
from trialwise.models.terms.model import STATE
from trialwise.models.terms.problem import Problem
from trialwise.tables import OK

NO_TRAINING = "no_training"


@dataclass
class UnitValues:
    """One reported parameter, for every unit."""

    draws: np.ndarray
    """In the user's units; missing where the parameter has no meaning."""
    status: np.ndarray


def unit_rows(problem: Problem) -> DesignRows:
    """Each unit's design, averaged over its trials, on an average day."""
    strata, coefficients = problem.strata, problem.coefficients
    shares = strata["trials"] / strata.groupby("unit")["trials"].transform("sum")
    averaging = sparse.csr_array((shares, (strata["unit"], strata.index)))

    def averaged(block: Block) -> np.ndarray:
        is_of_state = np.array([member.parameter == STATE for member in block.members], bool)
        return averaging @ block.design * (~is_of_state | block.is_fixed)

    person = coefficients.person[strata.drop_duplicates("unit").index]
    return DesignRows(shared=averaged(coefficients.shared), own=averaged(coefficients.own), person=person)


def unit_draws(
    problem: Problem, predictors: np.ndarray, support: Support, changed: np.ndarray
) -> dict[str, UnitValues]:
    """`changed` says for each unit whether its curve clearly moves."""
    model, unit = problem.model, problem.strata["unit"].to_numpy()

    def values(draws: np.ndarray, among: Among, identified: np.ndarray) -> UnitValues:
        applies = among.picks(problem.units["tests_only"].to_numpy())
        status = np.select([~applies, identified], [NO_TRAINING, OK], NOT_IDENTIFIED)
        return UnitValues(np.where(applies, draws, np.nan), status)

    found = {}
    for name, readout in readouts(model).items():
        identified = changed if readout.is_shape else support.bounds(readout.rests_on, unit)
        if readout.among is not Among.TESTS_ONLY:
            found[name] = values(readout.to_user(evaluate(model, readout, predictors)), readout.among, identified)
    if limit := asymptote(model, model.parameters(predictors)):
        draws, is_reached = limit
        found["asymptote"] = values(draws, Among.TRAINED, is_reached & changed & support.bounds(("end",), unit))
    return found


def participants_table(problem: Problem, values: dict[str, UnitValues]) -> pd.DataFrame:
    parts = [
        problem.units.assign(parameter=name, **interval(own.draws), status=own.status) for name, own in values.items()
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def with_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Withhold what the data do not fix, but keep it as a `score`: leaving those people out would select on outcome."""
    table = table.assign(score=table["median"])
    table.loc[table["status"] != OK, ESTIMATES] = np.nan
    return table
