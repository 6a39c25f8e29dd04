"""Population effects, from the posterior draws."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from trialwise.expressions import find_column
from trialwise.learning.coefficients import LKJ_SHAPE
from trialwise.learning.design import fixed_matrix
from trialwise.learning.diagnostics import interval, mixing
from trialwise.learning.probes import Grid, Probe
from trialwise.learning.problem import Problem
from trialwise.learning.readouts import NOT_IDENTIFIED, Readout, asymptote, constant, evaluate, has_changed, readouts
from trialwise.tables import OK

# The data count as informative when they remove this share of the prior's variance.
LEAST_CONTRACTION = 0.5
Z_95 = np.array([-1.959964, 1.959964])


@dataclass
class Effect:
    parameter: str
    kind: str
    term: str
    unit: str
    draws: np.ndarray
    """In the user's units."""
    identified: bool = True
    columns: dict[str, Any] = field(default_factory=dict)


def _against_prior(draws: np.ndarray, prior_variance: float, bounds: np.ndarray) -> dict[str, float]:
    return {"contraction": 1 - draws.var() / prior_variance, "prior_low": bounds[0], "prior_high": bounds[1]}


def _log10_bf(draws: np.ndarray, prior_mean: float, prior_sd: float) -> float:
    """Savage and Dickey's ratio at 0: by a kernel estimate where draws lie near 0, and else by a normal tail."""
    flat = draws.ravel()
    if 0.05 < (flat > 0).mean() < 0.95:
        shrink = (1 + len(flat) ** -0.4) ** -0.5  # takes out the variance that the kernel adds
        posterior = stats.gaussian_kde(flat.mean() + shrink * (flat - flat.mean())).logpdf(0)[0]
    else:
        near = np.quantile(flat, 0.025 if np.median(flat) > 0 else 0.975)
        sd = abs(near - np.median(flat)) / Z_95[1]
        posterior = stats.norm.logpdf(0, np.median(flat), sd)
    return (stats.norm.logpdf(0, prior_mean, prior_sd) - posterior) / np.log(10)


class Population:
    def __init__(self, problem: Problem, shared: np.ndarray) -> None:
        self.problem, self.model, self.shared = problem, problem.model, shared
        self.readouts = readouts(problem.model)

    def grid(self, names: Any, trained_only: bool = False) -> Grid:
        return Grid(self.problem, [self.model.free[n].formula for n in names if n in self.model.free], trained_only)

    def design(self, grid: Grid, names: Any) -> np.ndarray:
        """Parameters x grid points x shared coefficients, for the named parameters' fixed effects."""
        block = self.problem.coefficients.shared
        design = np.zeros((len(self.model.free), len(grid.points), len(block.owner)))
        for index, (name, parameter) in enumerate(self.model.free.items()):
            if name in names:
                design[index][:, (block.owner == index) & (block.spread < 0)] = fixed_matrix(
                    parameter.formula, grid.points
                )[0]
        return design

    def curve(self, trained_only: bool, **levels: str) -> np.ndarray | None:
        """Parameters x chains x draws: the whole curve of the average participant with these levels."""
        grid = self.grid(self.model.free, trained_only)
        weights = grid.mean(**levels)
        return (
            None
            if weights is None
            else np.moveaxis(self.shared @ (weights @ self.design(grid, self.model.free)).T, -1, 0)
        )

    def linear(self, name: str, readout: Readout, probe: Probe, design: np.ndarray) -> Effect | None:
        weights = np.array([readout.weights.get(n, 0) for n in self.model.free]) @ (probe.weights @ design)
        prior_sd = np.linalg.norm(weights * self.problem.coefficients.shared.prior)
        if prior_sd < 1e-12:
            return None
        is_value = probe.kind == "value"
        centre = constant(self.model, readout) * is_value
        draws = centre + self.shared @ weights
        to_user = readout.to_user if is_value else readout.quantity.effect_to_user
        columns = _against_prior(draws, prior_sd**2, to_user(centre + prior_sd * Z_95))
        if readout.is_change or not is_value:
            columns["log10_bf10"] = _log10_bf(draws, centre, prior_sd)
        unit = "" if is_value and not readout.is_change else readout.quantity.effect_unit
        return Effect(
            name, probe.kind, probe.term, unit, to_user(draws), columns["contraction"] > LEAST_CONTRACTION, columns
        )

    def fixed_effects(self) -> Iterator[Effect]:
        for name, readout in self.readouts.items():
            grid = self.grid(readout.weights, readout.is_shape)
            design = self.design(grid, readout.weights)
            flat = {
                label
                for label, levels in grid.values().items()
                if readout.is_shape and not has_changed(self.model, np.asarray(self.curve(True, **levels)))
            }
            for probe in grid.probes():
                if effect := self.linear(name, readout, probe, design):
                    effect.identified &= not (probe.term in flat if probe.kind == "value" else flat)
                    yield effect
        for label, levels in self.grid(["start", "end", *self.model.curve.shapes], trained_only=True).values().items():
            predictors = np.asarray(self.curve(True, **levels))
            if found := asymptote(self.model, self.model.parameters(predictors)):
                yield Effect(
                    "asymptote", "value", label, "", found[0], bool(found[1] and has_changed(self.model, predictors))
                )

    def transfer(self) -> Iterator[Effect]:
        """Ratios above 1, and differences above 0, are benefits."""
        if not (settings := self.problem.settings.transfer):
            return
        levels = self.problem.variables[settings.between].cat.categories
        first = find_column(settings.first, levels) or ""
        quantity, sign = self.model.main[1], self.model.link.sign
        pace = next(iter(self.model.curve.shapes))
        for other in levels.drop(first):
            term = f"{settings.between}: {other} after {first}"
            trained = all(self.curve(True, **{settings.between: level}) is not None for level in (first, other))
            directions = {
                "immediate_benefit": ("start", sign),
                "faster_learning": (pace, -1 if pace == "exponent" else 1),
            }
            a, b = (np.asarray(self.curve(False, **{settings.between: level})) for level in (first, other))
            for title, (name, direction) in directions.items() if trained else ():
                if name in self.model.free and settings.between in self.model.free[name].formula.predictors:
                    grid = self.grid([name], trained_only=True)
                    one, two = (np.asarray(grid.mean(**{settings.between: level})) for level in (first, other))
                    if effect := self.linear(
                        title,
                        self.readouts[name],
                        Probe("transfer", term, direction * (one - two)),
                        self.design(grid, [name]),
                    ):
                        effect.identified &= name == "start" or bool(
                            has_changed(self.model, a) and has_changed(self.model, b)
                        )
                        yield effect
            learned = [
                quantity.natural(evaluate(self.model, self.readouts["start"], c))
                - quantity.natural(evaluate(self.model, self.readouts["end"], c))
                for c in (a, b)
            ]
            share = learned[1] / learned[0]
            title, draws = ("transfer_index", 1 - share) if trained else ("relative_generalization", share)
            yield Effect(title, "transfer", term, "", draws, bool(has_changed(self.model, a)))


def _spreads(problem: Problem, hyper: np.ndarray) -> Iterator[Effect]:
    coefficients = problem.coefficients
    quantities = {parameter.family: parameter.quantity for parameter in problem.model.free.values()}
    quantities["learning"] = problem.model.main[1]
    sds, _ = coefficients.sds(hyper)
    for index, spread in enumerate(coefficients.spreads):
        quantity, prior = quantities[spread.family], stats.halfnorm(scale=spread.prior)
        per = quantity.additive_unit / problem.covariate_units.get(spread.label, 1)
        columns = _against_prior(sds[..., index], prior.var(), per * prior.ppf([0.025, 0.975]))
        unit = {"log": "log", "logit": "log odds", "identity": ""}[
            (problem.model.main[1] if spread.family == "state" else quantity).kind
        ]
        yield Effect(
            spread.family,
            "sd",
            f"{spread.label} | {spread.factor}",
            unit,
            per * sds[..., index],
            columns["contraction"] > LEAST_CONTRACTION,
            columns,
        )


def _variation(problem: Problem, hyper: np.ndarray) -> Iterator[Effect]:
    coefficients, spreads = problem.coefficients, list(_spreads(problem, hyper))
    root, _ = coefficients.correlation_root(hyper)
    rows = dict(zip(coefficients.correlated, np.moveaxis(root, -2, 0), strict=True))
    yield from spreads
    # The SD of `end` follows from those of start and learning. A nested factor's levels share one.
    for end, start in {coefficients.own.spread[e]: (e, s) for e, s in coefficients.pairs}.values():
        first, change = (spreads[coefficients.own.spread[index]] for index in (start, end))
        r = np.vecdot(rows[start], rows[end]) if end in rows else 0
        sd = np.sqrt(
            first.draws**2 + change.draws**2 + 2 * coefficients.mixing[end, end] * r * first.draws * change.draws
        )
        yield replace(first, parameter="end", draws=sd, identified=first.identified and change.identified, columns={})
    if size := len(coefficients.correlated):
        names = [
            coefficients.own.labels[i].removesuffix(" | participant").removesuffix(": intercept")
            for i in coefficients.correlated
        ]
        shape = LKJ_SHAPE - 1 + size / 2
        prior = stats.beta(shape, shape, loc=-1, scale=2)
        for i, j in combinations(range(size), 2):
            r = np.vecdot(root[..., i, :], root[..., j, :])
            columns = _against_prior(r, prior.var(), prior.ppf([0.025, 0.975]))
            columns["log10_bf10"] = _log10_bf(np.arctanh(r), 0, 1 / (np.sqrt(2 * np.pi) * prior.pdf(0)))
            yield Effect(
                names[i], "correlation", f"with {names[j]}", "r", r, columns["contraction"] > LEAST_CONTRACTION, columns
            )


def population_effects(problem: Problem, hyper: np.ndarray, shared: np.ndarray) -> list[Effect]:
    population = Population(problem, shared)
    return [*population.fixed_effects(), *population.transfer(), *_variation(problem, hyper)]


def effects_table(effects: list[Effect]) -> pd.DataFrame:
    draws = np.stack([effect.draws for effect in effects], axis=-1)
    r_hat, ess = mixing(draws)
    rows = [
        {
            "parameter": e.parameter,
            "kind": e.kind,
            "term": e.term,
            "unit": e.unit,
            "status": OK if e.identified else NOT_IDENTIFIED,
        }
        | e.columns
        for e in effects
    ]
    return pd.DataFrame(rows).assign(**interval(draws), r_hat=r_hat, ess_bulk=ess)
