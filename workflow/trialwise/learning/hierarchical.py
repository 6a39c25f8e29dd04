"""One Bayesian fit, from a prepared problem to its tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from trialwise.config.study import Sampler
from trialwise.learning.checked import CheckedSampler
from trialwise.learning.diagnostics import FAILED, Diagnostics, with_retries, withheld
from trialwise.learning.effects import Effect, effects_table, population_effects
from trialwise.learning.fitted import Fitted
from trialwise.learning.individuals import curves_table, functions_table, participants_table, unit_draws, unit_rows
from trialwise.learning.predictive import leave_one_out, predictive_checks
from trialwise.learning.problem import Problem
from trialwise.learning.sampling import Draws
from trialwise.tables import OK

PREDICTIVE_DRAWS, LOO_DRAWS = 200, 600


@dataclass
class Posterior:
    draws: Draws
    effects: list[Effect]
    units: np.ndarray
    """Parameters x chains x draws x units."""
    about: dict[str, Any]


def sample_posterior(problem: Problem, sampler: Sampler, seed: int, threads: int = 1) -> Posterior:
    source, coefficients = CheckedSampler(problem, seed, threads), problem.coefficients

    def attempt(sampler: Sampler, seed: int) -> tuple[Posterior, Diagnostics]:
        draws, about = source.sample(sampler, seed)
        effects = population_effects(problem, draws.hyper, draws.shared)
        units = coefficients.at(unit_rows(problem), draws.shared, draws.own)
        reported = np.stack([effect.draws for effect in effects], axis=-1)
        population = np.concatenate([reported, draws.shared[..., coefficients.shared.spread < 0]], axis=-1)
        diagnostics = Diagnostics.of(population, draws.diverging, np.moveaxis(units, 0, -1))
        if not diagnostics.passed:
            source.bend()
        return Posterior(draws, effects, units, about), diagnostics

    posterior, diagnostics, sampler = with_retries(attempt, sampler, seed)
    posterior.about |= {
        "status": OK if diagnostics.passed else FAILED,
        "note": ""
        if diagnostics.passed
        else f"The sampler did not converge: {diagnostics}. Simplify the formulas, or fix a parameter.",
        "sampler": sampler.model_dump(),
        "r_hat": float(diagnostics.r_hat),
        "ess_bulk": float(diagnostics.ess_bulk),
        "divergences": diagnostics.divergences,
    }
    return posterior


def _data_tree(
    problem: Problem, posterior: Posterior, individual: dict[str, tuple[np.ndarray, np.ndarray]]
) -> xr.DataTree:
    sample_dims, draws = ("chain", "draw"), posterior.draws
    units = problem.units["participant"].astype("str")
    if units.duplicated().any():
        units = units + ", " + problem.units["condition"].astype("str")
    variables = {name: ((*sample_dims, "participant"), values) for name, (values, _) in individual.items()}
    variables["effects"] = (*sample_dims, "effect"), np.stack([effect.draws for effect in posterior.effects], axis=-1)
    samples = {"chain": np.arange(len(draws.diverging)), "draw": np.arange(draws.diverging.shape[1])}
    labels = {"participant": units.tolist(), "effect": [f"{e.parameter} {e.kind}: {e.term}" for e in posterior.effects]}
    stats = {"diverging": (sample_dims, draws.diverging), "n_steps": (sample_dims, draws.steps)}
    return xr.DataTree.from_dict(
        {"posterior": xr.Dataset(variables, samples | labels), "sample_stats": xr.Dataset(stats, samples)}
    )


def fit_hierarchical(problem: Problem, sampler: Sampler, seed: int, threads: int = 1) -> Fitted:
    posterior = sample_posterior(problem, sampler, seed, threads)
    individual = unit_draws(problem, posterior.units)
    tables = {"effects": effects_table(posterior.effects), "participants": participants_table(problem, individual)}
    if posterior.about["status"] == OK:
        tables["curves"] = curves_table(problem, posterior.units)
        tables["functions"] = functions_table(problem, posterior.units.mean(axis=(1, 2)))
        tables["checks"] = predictive_checks(problem, *posterior.draws.thinned(PREDICTIVE_DRAWS), seed)
        if problem.settings.loo:
            tables["pointwise"] = leave_one_out(problem, *posterior.draws.thinned(LOO_DRAWS))
    else:
        tables = {name: withheld(table) for name, table in tables.items()}
    return Fitted(posterior.about, tables, _data_tree(problem, posterior, individual))
