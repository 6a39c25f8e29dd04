"""Fitting and comparing a family of observers."""

import logging
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from trialwise.config.task import Task
from trialwise.observers.families import Prepared
from trialwise.observers.fitting import Estimates, Stacked, estimate
from trialwise.observers.interface import REPORTED, ParameterStatus
from trialwise.results import FamilyFit
from trialwise.stats.selection import select_models
from trialwise.tables import OK

REPLICATES = 5
TIME_BINS = 10
# A participant needs this many trials for each of a model's parameters.
TRIALS_EACH = 5

log = logging.getLogger("trialwise")


def _over_time(trials: pd.DataFrame, responses: list[str]) -> pd.DataFrame:
    means = trials.groupby(np.ceil(trials["time"].rank(pct=True) * TIME_BINS))[["time", *responses]].mean()
    return (
        means.rename(columns={"time": "x"})
        .melt("x", var_name="view", value_name="y")
        .assign(series="", xlabel="Trials of practice")
    )


def _views(data: Prepared, fits: dict[str, Estimates], best: pd.Series, task: Task, seed: int) -> pd.DataFrame:
    """The family's summaries of the data, and of data simulated from each participant's best model."""
    family, rng = data.family, np.random.default_rng(seed)

    def view(trials: pd.DataFrame) -> pd.DataFrame:
        return (
            family.views(trials[data.counted], task)
            if family.views
            else _over_time(trials[data.counted], family.responses)
        )

    simulated = []
    for _ in range(REPLICATES):
        responses = data.trials[family.responses].to_numpy(copy=True)
        for index, (participant, model) in enumerate(best.items()):
            rows = (data.trials["participant"] == participant).to_numpy()
            values = {name: values[0, index] for name, values in fits[model].values.items()}
            drawn = data.models[model].simulate(values, {name: array[rows] for name, array in data.arrays.items()}, rng)
            responses[rows] = np.column_stack([drawn[name] for name in family.responses])
        simulated.append(view(data.trials.assign(**dict(zip(family.responses, responses.T, strict=True)))))
    keys = ["view", "xlabel", "series", "x"]
    model = pd.concat(simulated).groupby(keys, as_index=False)["y"].mean()
    return pd.concat(
        [view(data.trials)[[*keys, "y"]].assign(source="data"), model.assign(source="model")], ignore_index=True
    )


def _nested(data: Prepared, fits: pd.DataFrame) -> pd.DataFrame:
    """Likelihood-ratio tests, summed over participants."""
    rows, totals = [], fits.groupby("model")["log_likelihood"].sum()
    candidates = list(data.models) if data.family.nested and len(fits) else []
    for small, large in permutations(candidates, 2):
        inner, outer = (set(data.models[name].parameters) for name in (small, large))
        if inner < outer:
            chi2, df = max(2 * (totals[large] - totals[small]), 0), len(outer - inner) * fits["participant"].nunique()
            rows.append({"model": small, "within": large, "chi2": chi2, "df": df, "p": chdtrc(df, chi2)})
    return pd.DataFrame(rows, columns=["model", "within", "chi2", "df", "p"])


def fit_observers(data: Prepared, task: Task, seed: int) -> FamilyFit:
    stacked = Stacked.of(data.arrays, data.trials["participant"], data.counted)
    people = (
        data.trials[["participant", "group"]]
        .drop_duplicates("participant")
        .sort_values("participant")
        .reset_index(drop=True)
    )
    n = stacked.counted.sum(axis=1)
    estimates, fit_rows, parameter_rows = {}, [], []
    for name, observer in data.models.items():
        estimates[name] = found = estimate(observer, stacked)
        log.info("fitted %s", name)
        k = len(observer.parameters)
        status = np.select([n < TRIALS_EACH * k, ~found.converged], ["too_few_trials", "not_converged"], OK)
        criteria = {"aic": 2 * k - 2 * found.log_likelihood, "bic": k * np.log(n) - 2 * found.log_likelihood}
        fit_rows.append(
            people.assign(
                model=name,
                trials=n,
                parameters=k,
                log_likelihood=found.log_likelihood,
                **criteria,
                held_out=found.held_out,
                status=status,
            )
        )
        for key, values in found.values.items():
            own = np.where(status == OK, found.statuses[key], status)
            if not observer.parameters[key].recoverable:
                own[:] = ParameterStatus.NOT_RECOVERABLE.value
            reported = np.where(np.isin(own, REPORTED), values[0], np.nan)
            parameter_rows.append(people.assign(model=name, parameter=key, estimate=reported, status=own))
    fits = pd.concat(fit_rows, ignore_index=True)
    best = fits.loc[fits.groupby("participant")["bic"].idxmin()].set_index("participant")["model"]
    if data.family.scores:
        for key, values in data.family.scores(data.trials[data.counted]).reindex(people["participant"]).items():
            parameter_rows.append(
                people.assign(
                    model="",
                    parameter=key,
                    estimate=values.to_numpy(),
                    status=np.where(values.notna(), OK, ParameterStatus.NOT_IDENTIFIED.value),
                )
            )

    # Models are compared on the participants to whom all of them could be fitted.
    compared = fits[(fits["status"] == OK).groupby(fits["participant"]).transform("all")]
    comparison = (
        compared.groupby("model")[["log_likelihood", "aic", "bic", "held_out"]].sum().reindex(list(data.models))
    )
    bic = compared.pivot(index="participant", columns="model", values="bic").reindex(columns=list(data.models))
    selection = (
        vars(select_models(-bic.to_numpy() / 2))
        if len(bic)
        else dict.fromkeys(["frequency", "exceedance", "protected"], np.nan)
    )
    comparison = comparison.assign(
        participants=len(bic),
        best_for=best[bic.index].value_counts().reindex(comparison.index, fill_value=0),
        **selection,
    )
    columns = [*people, "model", "parameter", "estimate", "status"]
    return FamilyFit(
        fits=fits,
        parameters=pd.concat(parameter_rows or [pd.DataFrame(columns=columns)], ignore_index=True),
        comparison=comparison.rename(columns={"protected": "protected_exceedance"}).reset_index(),
        nested=_nested(data, compared),
        views=_views(data, estimates, best, task, seed).assign(log_axes=data.family.log_axes),
    )
