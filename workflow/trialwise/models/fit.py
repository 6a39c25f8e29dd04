"""Fitting a named learning model."""

from typing import Any

import numpy as np
import pandas as pd

from trialwise.config.learning import LearningModel
from trialwise.config.study import Sampler
from trialwise.config.task import Task
from trialwise.models.fitted import Fitted
from trialwise.models.gaps import with_gaps_if_needed
from trialwise.models.hierarchical import fit_hierarchical
from trialwise.models.maximum_likelihood import fit_separately
from trialwise.models.terms.links import LINKS
from trialwise.models.terms.problem import CannotFit, Problem, prepare


def describe(problem: Problem) -> dict[str, Any]:
    """The model as it was fitted, with every default spelt out, in the user's units."""
    model, settings = problem.model, problem.settings
    parameters = {}
    for name, free in model.free.items():
        quantity = free.quantity
        spreads = {"spread": quantity.spread, "effects": quantity.effects or quantity.spread, "sd": quantity.sd}
        parameters[name] = {
            "formula": free.formula.text,
            "predictors": free.formula.predictors,
            "scale": quantity.kind,
            "median": float(quantity.to_user(quantity.median)),
        } | {key: float(value * quantity.additive_unit) for key, value in spreads.items()}
    with np.errstate(divide="ignore"):
        fixed = {name: float(quantity.to_user(value)) for name, (quantity, value) in model.fixed.items()}
    return {
        "method": settings.method,
        "curve": settings.curve,
        "link": problem.link_name,
        "function": settings.function or LINKS[problem.link_name].function,
        "responses": problem.responses,
        "changes": list(model.changes),
        "components": settings.components,
        "change_name": model.change_name,
        "where": settings.where,
        "time": settings.time,
        "sessions": model.clock.sessions,
        "has_days": problem.has_days,
        "has_tests_only": model.clock.has_tests_only,
        "training_has_gaps": model.training_has_gaps,
        "end_at": "asymptote" if model.to_asymptote else float(model.clock.origin + model.clock.length),
        "participants": problem.coefficients.people,
        "trials": len(problem.rows),
        "parameters": parameters,
        "fixed": fixed,
        "groups_vary": problem.coefficients.group_scales is not None,
        "varies_in_learning": bool(problem.coefficients.pairs),
        "correlated": [problem.coefficients.own.labels[index] for index in problem.coefficients.correlated],
    }


def fit_learning(
    settings: LearningModel,
    trials: pd.DataFrame,
    scores: pd.DataFrame,
    task: Task,
    sampler: Sampler,
    seed: int,
    threads: int = 1,
) -> Fitted:
    try:
        problem = prepare(settings, trials, scores, task)
    except CannotFit as reason:
        return Fitted({"status": reason.status, "note": str(reason), "curve": settings.curve})
    problem = with_gaps_if_needed(problem, lambda other: prepare(other, trials, scores, task))
    if settings.method == "bayesian":
        fitted = fit_hierarchical(problem, sampler, seed, threads)
    else:
        fitted = fit_separately(problem, seed)
    fitted.about = describe(problem) | fitted.about
    return fitted
