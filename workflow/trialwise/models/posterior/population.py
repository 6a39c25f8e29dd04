"""Population effects, from the posterior draws."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats

from trialwise.expressions import find_column
from trialwise.models.posterior.bayes_factors import Tail, log10_savage_dickey
from trialwise.models.posterior.contrasts import Grid, Probe
from trialwise.models.posterior.effect import Effect
from trialwise.models.posterior.readouts import (
    Among,
    Readout,
    asymptote,
    change_along_curve,
    evaluate,
    excludes_zero,
    readouts,
    settings_fix_change,
)
from trialwise.models.posterior.shifts import Support
from trialwise.models.sampler.approximation import Geometry
from trialwise.models.terms.curves import Parametric
from trialwise.models.terms.formulas import Term, fixed_columns
from trialwise.models.terms.problem import Problem

Z_95 = np.array([-1.959964, 1.959964])
# A pace can also be seen where participants change in opposite ways, if at least this share of them clearly changes.
CHANGED_SHARE = 0.5
# An effect rests on a grouping factor, such as items, whose SDs could account for this share of its variance.
LEAST_VARIANCE_SHARE = 0.05


@dataclass
class OnGrid:
    """A readout at each point of a grid."""

    readout: Readout
    grid: Grid
    draws: np.ndarray
    """Chains x draws x points, on the additive scale."""
    design: np.ndarray
    """Points x shared coefficients: how it depends on them."""
    known: np.ndarray
    """For each point, whether the data there can show it."""


class PopulationEffects:
    """The average participant of each group, and the contrasts between them."""

    def __init__(
        self, problem: Problem, shared: np.ndarray, units: np.ndarray, support: Support, geometry: Geometry
    ) -> None:
        """`units` are the predictors of each unit, as parameters x chains x draws x units."""
        self.problem, self.model, self.shared, self.support = problem, problem.model, shared, support
        self.readouts = readouts(problem.model)
        self.covariance_from_sds = geometry.covariance_from_sds()
        crossed = {spread.factor for spread in problem.coefficients.spreads if "participant" not in spread.factor}
        self.covariance_from_crossed = {factor: geometry.covariance_from_sds(factor) for factor in crossed}
        self.has_changed = self._strata_that_changed(units)
        """For each stratum, whether its curve clearly moves. Without a change there is no saying how fast it was."""

    def grid(self, names: Iterable[str], among: Among = Among.EVERYONE) -> Grid:
        return Grid(self.problem, [self.model.free[n].formula for n in names if n in self.model.free], among)

    def design(self, grid: Grid, names: Iterable[str]) -> np.ndarray:
        """Parameters x grid points x shared coefficients, for the named parameters' fixed effects."""
        block = self.problem.coefficients.shared
        design = np.zeros((len(self.model.free), len(grid.points), len(block.owner)))
        for index, (name, parameter) in enumerate(self.model.free.items()):
            if name in names:
                places = np.flatnonzero((block.owner == index) & block.is_fixed)
                for place, column in zip(places, fixed_columns(parameter.formula, grid.points), strict=True):
                    design[index, :, place] = column.values
        return design

    def curve(self, among: Among, **levels: str) -> np.ndarray | None:
        """Parameters x chains x draws: the whole curve of the average participant with those of these levels that
        the formulas tell apart."""
        grid = self.grid(self.model.free, among)
        weights = grid.mean(**{name: level for name, level in levels.items() if name in grid.factors})
        if weights is None:
            return None
        return np.moveaxis(self.shared @ (weights @ self.design(grid, self.model.free)).T, -1, 0)

    def _evaluate(self, readout: Readout, design: np.ndarray) -> np.ndarray:
        return evaluate(self.model, readout, self.shared @ design.mT[:, None])

    def _strata_that_changed(self, units: np.ndarray) -> np.ndarray:
        if settings_fix_change(self.model):
            return np.ones(len(self.problem.strata), bool)
        change = change_along_curve(self.model)
        grid = self.grid(change.parameters)
        on_average = excludes_zero(self._evaluate(change, self.design(grid, change.parameters)))
        each = excludes_zero(evaluate(self.model, change, units))[self.problem.strata["unit"]]
        share = np.bincount(grid.combo_of_stratum, each) / np.bincount(grid.combo_of_stratum)
        return (on_average[: len(share)] | (share >= CHANGED_SHARE))[grid.combo_of_stratum]

    def _changed_somewhere(self, grid: Grid) -> np.ndarray:
        """For each combination of a grid's factors, whether any of its curves moves."""
        used = grid.combo_of_stratum >= 0
        return np.bincount(grid.combo_of_stratum[used], self.has_changed[used]) > 0

    def on_grid(self, readout: Readout, among: Among) -> OnGrid:
        grid = self.grid(readout.parameters, among)
        design = self.design(grid, readout.parameters)
        count = len(self.model.free)
        slopes = evaluate(self.model, readout, np.eye(count)) - evaluate(self.model, readout, np.zeros((count, 1)))
        known = self.support.bounds(readout.rests_on, grid.combo_of_stratum)
        if readout.is_shape:
            known &= self._changed_somewhere(grid)
        draws = self._evaluate(readout, design)
        return OnGrid(readout, grid, draws, np.tensordot(slopes, design, 1), np.tile(known, len(grid.moves)))

    def _crossed_df(self, factor: Term, grid: Grid) -> int:
        """A grouping factor's levels, less the fixed effects that can only be told between them."""
        variables = self.problem.variables
        by_level = variables.groupby(list(factor))
        between = [name for name in [*grid.factors, *grid.units] if by_level[name].nunique().max() == 1]
        used = sum(variables[name].nunique() - 1 if name in grid.factors else 1 for name in between)
        return by_level.ngroups - used - 1

    def _tail(self, grid: Grid, weights: np.ndarray) -> Tail:
        """The degrees of freedom are the fewest of any grouping factor that the effect rests on. A difference between
        groups who saw the same few items does not rest on the items."""
        variance = max(weights @ self.covariance_from_sds @ weights, 0)
        spreads = [spread for spread in self.problem.coefficients.spreads if "participant" in spread.factor]
        levels = min((spread.levels for spread in spreads), default=len(self.problem.rows))
        df = levels - len(grid.combos) - len(grid.units) - 1
        for factor, covariance in self.covariance_from_crossed.items():
            if weights @ covariance @ weights > LEAST_VARIANCE_SHARE * variance:
                df = min(df, self._crossed_df(factor, grid))
        return Tail(max(df, 1), np.sqrt(variance))

    def probe(self, name: str, values: OnGrid, probe: Probe) -> Effect | None:
        readout, weights = values.readout, probe.weights @ values.design
        prior_sd = np.linalg.norm(weights * self.problem.coefficients.shared.prior)
        if prior_sd < 1e-12:
            return None
        draws = values.draws @ probe.weights
        to_user: Callable[[np.ndarray], np.ndarray]
        if probe.kind == "value":
            to_user, prior_mean = readout.to_user, evaluate(self.model, readout, np.zeros(len(self.model.free)))
        else:
            to_user, prior_mean = readout.quantity.effect_to_user, np.zeros(())
        effect = Effect(name, probe.kind, probe.term, "", to_user(draws))
        if readout.is_change or probe.kind != "value":
            log_prior = stats.norm.logpdf(0, prior_mean, prior_sd)
            effect.log10_bf10 = log10_savage_dickey(draws, log_prior, self._tail(values.grid, weights))
            effect.unit, effect.is_change = readout.quantity.effect_unit, True
        effect.against_prior(draws.var(), prior_sd**2, to_user(prior_mean + prior_sd * Z_95))
        return effect.require(values.known[probe.weights != 0].all())

    def fixed_effects(self) -> Iterator[Effect]:
        for name, readout in self.readouts.items():
            values = self.on_grid(readout, readout.among)
            yield from filter(None, (self.probe(name, values, probe) for probe in values.grid.probes()))

    def asymptotes(self) -> Iterator[Effect]:
        grid = self.grid(["start", "end", *self.model.curve.shapes], Among.TRAINED)
        known = self._changed_somewhere(grid) & self.support.bounds(("end",), grid.combo_of_stratum)
        for label, levels in grid.values().items():
            predictors = np.asarray(self.curve(Among.TRAINED, **levels))
            if found := asymptote(self.model, self.model.parameters(predictors)):
                draws, is_reached = found
                effect = Effect("asymptote", "value", label, "", draws)
                yield effect.require(is_reached and known[grid.has_levels(levels)].all())

    def transfer(self) -> Iterator[Effect]:
        """Ratios above 1, and differences above 0, are benefits."""
        if not (settings := self.problem.settings.transfer):
            return
        factor = settings.between
        levels = self.problem.variables[factor].cat.categories
        first = find_column(settings.first, levels) or ""
        curve = self.model.curve
        assert isinstance(curve, Parametric)
        benefits = {
            "immediate_benefit": ("start", -self.model.direction),
            "faster_learning": (curve.pace, 1 if curve.faster == "lower" else -1),
        }
        for other in levels.drop(first):
            term = f"{factor}: {other} after {first}"
            both_trained = all(self.curve(Among.TRAINED, **{factor: level}) is not None for level in (first, other))
            for title, (name, direction) in benefits.items():
                if both_trained and name in self.model.free and factor in self.model.free[name].formula.predictors:
                    values = self.on_grid(self.readouts[name], Among.TRAINED)
                    one, two = (np.asarray(values.grid.mean(**{factor: level})) for level in (first, other))
                    if effect := self.probe(title, values, Probe("transfer", term, direction * (one - two))):
                        yield effect
            learned_first, learned_other = (self._change_in_units(**{factor: level}) for level in (first, other))
            share = learned_other / learned_first
            title, draws = ("transfer_index", 1 - share) if both_trained else ("relative_generalization", share)
            change = self.on_grid(self.readouts[self.model.change_name], Among.EVERYONE)
            is_known = all(change.known[change.grid.mean(**{factor: level}) != 0].all() for level in (first, other))
            yield Effect(title, "transfer", term, "", draws).require(is_known and excludes_zero(learned_first))

    def _change_in_units(self, **levels: str) -> np.ndarray:
        predictors, (_, quantity) = np.asarray(self.curve(Among.EVERYONE, **levels)), self.model.main
        start, end = (evaluate(self.model, self.readouts[name], predictors) for name in ("start", "end"))
        return quantity.natural(end) - quantity.natural(start)

    def effects(self) -> list[Effect]:
        return [*self.fixed_effects(), *self.asymptotes(), *self.transfer()]
