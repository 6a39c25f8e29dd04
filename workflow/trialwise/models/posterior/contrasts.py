"""The population values, contrasts and slopes that some formulas imply, as weights on a grid of design points."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd

from trialwise.models.posterior.readouts import Among
from trialwise.models.terms.formulas import Formula, is_factor
from trialwise.models.terms.problem import Problem

POPULATION = "population"
# With more levels than this, each is compared with the first only.
MOST_PAIRED = 8


@dataclass
class Probe:
    kind: str
    term: str
    weights: np.ndarray


class Grid:
    """Each combination of factors that occurs, with covariates at their means; then each term's covariates moved."""

    def __init__(self, problem: Problem, formulas: list[Formula], among: Among = Among.EVERYONE) -> None:
        used = among.picks(problem.strata["tests_only"].to_numpy())
        variables = problem.variables[used]
        self.terms = {frozenset(term) for formula in formulas for term in formula.fixed}
        names = list(dict.fromkeys(name for formula in formulas for name in formula.predictors))
        self.factors = [name for name in names if is_factor(variables[name])]
        self.units = {name: problem.covariate_units[name] for name in names if name not in self.factors}
        self.combo_of_stratum = np.full(len(used), -1)
        """Each stratum's row in `combos`, or -1 if it is not among those used."""
        if self.factors:
            self.combos = variables[self.factors].drop_duplicates().sort_values(self.factors).reset_index(drop=True)
            self.combo_of_stratum[used] = variables.groupby(self.factors).ngroup()
        else:
            self.combos = pd.DataFrame(index=[0])
            self.combo_of_stratum[used] = 0
        self.moves = [
            move
            for size in range(max(map(len, self.terms), default=0) + 1)
            for move in combinations(self.units, size)
            if not move or any(term >= set(move) for term in self.terms)
        ]
        self.points = pd.concat(
            self.combos.assign(**{name: float(name in move) for name in self.units}) for move in self.moves
        )

    def has_levels(self, levels: dict[str, str]) -> np.ndarray:
        """Which combinations have these levels."""
        return (self.combos[list(levels)] == pd.Series(levels, dtype=object)).all(axis=1).to_numpy()

    def mean(self, move: tuple[str, ...] = (), /, **levels: str) -> np.ndarray | None:
        """Equal weights on the combinations with these levels, if there are any."""
        chosen = self.has_levels(levels)
        return np.kron([move == other for other in self.moves], chosen / chosen.sum()) if chosen.any() else None

    def _pairs(self, factor: str) -> list[tuple[str, str]]:
        levels = list(self.combos[factor].drop_duplicates().sort_values())
        return [(b, a) for a, b in combinations(levels, 2) if len(levels) <= MOST_PAIRED or a == levels[0]]

    def _contrasts(self, factor: str) -> list[Probe]:
        others = [name for name in self.factors if name != factor]
        settings = self.combos[others].drop_duplicates().to_dict("records") if others else [{}]
        interacts = any(factor in term and term & set(others) for term in self.terms)
        probes = []
        for one, other in self._pairs(factor):
            simple = {}
            for rest in settings:
                high, low = (self.mean(**{factor: level}, **rest) for level in (one, other))
                if high is not None and low is not None:
                    simple[_label(rest)] = high - low
            title = f"{factor}: {one} vs {other}"
            if simple:
                probes.append(Probe("contrast", title, np.mean(list(simple.values()), axis=0)))
            if interacts and 1 < len(simple) <= MOST_PAIRED:
                probes += [Probe("contrast", f"{title}, at {where}", weights) for where, weights in simple.items()]
                if factor == self.factors[0] and len(self.factors) == 2:
                    probes += [
                        Probe("contrast", f"{title}, at {b} vs at {a}", simple[b] - simple[a])
                        for a, b in combinations(simple, 2)
                    ]
        return probes

    def _change(self, move: tuple[str, ...], **levels: str) -> np.ndarray:
        """The slope in the product of some covariates, per unit of each. With none, it is the mean itself."""
        parts = [part for size in range(len(move) + 1) for part in combinations(move, size)]
        change = sum((-1) ** (len(move) - len(part)) * np.asarray(self.mean(part, **levels)) for part in parts)
        return np.asarray(change / np.prod([self.units[name] for name in move]))

    def _interactions(self, term: frozenset[str]) -> list[Probe]:
        """A term of several factors, as differences of differences from each factor's first level."""
        factors, move = [name for name in self.factors if name in term], tuple(n for n in self.units if n in term)
        levels = [list(self.combos[name].drop_duplicates().sort_values()) for name in factors]
        if len(factors) < 2:
            return []
        if not move and len(self.factors) == 2 and len(levels[-1]) <= MOST_PAIRED:  # it is among the contrasts
            return []
        probes = []
        for pairs in product(*([(other, first) for other in others] for first, *others in levels)):
            corners = [dict(zip(factors, corner, strict=True)) for corner in product(*pairs)]
            if all(self.has_levels(corner).any() for corner in corners):
                signs = np.prod(list(product([1, -1], repeat=len(factors))), axis=1)
                weights = signs @ np.array([self._change(move, **corner) for corner in corners])
                title = ", by ".join(f"{name}: {a} vs {b}" for name, (a, b) in zip(factors, pairs, strict=True))
                if move:
                    probes.append(Probe("slope", f"per unit of {':'.join(move)}, {title}", weights))
                else:
                    probes.append(Probe("contrast", title, weights))
        return probes

    def _slopes(self, move: tuple[str, ...]) -> list[Probe]:
        slope = partial(self._change, move)
        title = f"per unit of {':'.join(move)}"
        probes = [Probe("slope", title, slope())]
        for factor in (name for name in self.factors if frozenset([name, *move]) in self.terms):
            probes += [
                Probe("slope", f"{title}, at {factor} {level}", slope(**{factor: level}))
                for level in self.combos[factor].unique()
            ]
            probes += [
                Probe("slope", f"{title}, {factor}: {a} vs {b}", slope(**{factor: a}) - slope(**{factor: b}))
                for a, b in self._pairs(factor)
            ]
        return probes

    def values(self) -> dict[str, dict[str, str]]:
        """The labels and levels of the values to report: everyone's, then each combination's."""
        each = self.combos.to_dict("records") if len(self.combos) > 1 else []
        return {POPULATION: {}} | {_label(levels): levels for levels in each}

    def probes(self) -> list[Probe]:
        values = [Probe("value", label, np.asarray(self.mean(**levels))) for label, levels in self.values().items()]
        contrasts = [probe for factor in self.factors for probe in self._contrasts(factor)]
        slopes = [probe for move in self.moves[1:] for probe in self._slopes(move)]
        terms = sorted(self.terms, key=lambda term: (len(term), sorted(term)))
        return values + contrasts + slopes + [probe for term in terms for probe in self._interactions(term)]


def _label(levels: dict[str, str]) -> str:
    return ", ".join(f"{name} {level}" for name, level in levels.items())
