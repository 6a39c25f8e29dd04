"""What some trials say of the main quantity by themselves, found by shifting a fit's curve up and down over them."""

import numpy as np
import pandas as pd
import scipy.special

from trialwise.models.terms.problem import Problem

# A shift by this many prior SDs counts as far. Trials bound a value if a far shift either way costs them this much
# log-likelihood, which is about what marks the end of a 95% interval.
FAR = 3.0
LEAST_LOSS = 2.0
# The share of a unit's trials, at either end, that speaks for `start` or for `end`.
END_SHARE = 1 / 3
# The best shift is sought on a grid of these steps, which is made finer around the best point in each round.
GRID = np.arange(-4, 5)
ROUNDS = 3
# A normal penalty, this many prior SDs wide, keeps the estimate of a session without errors finite.
PENALTY_WIDTH = 2.0


class Shifts:
    """One estimate of every trial's quantities, from predictors that are parameters x strata."""

    def __init__(self, problem: Problem, predictors: np.ndarray) -> None:
        self.problem, model = problem, problem.model
        by_stratum = model.parameters(predictors)
        by_trial = {name: value[problem.stratum] if name in model.free else value for name, value in by_stratum.items()}
        self.quantities = model.quantities(by_trial, problem.moments())

    def log_likelihood(self, shift: np.ndarray | float) -> np.ndarray:
        """Of each trial, with the main quantity shifted on its additive scale."""
        link, (name, quantity) = self.problem.model.link, self.problem.model.main
        shifted = self.quantities | {name: quantity.shift(self.quantities[name], shift)}
        return link.log_likelihood(shifted, link.axis, link.answer, np, scipy.special)

    def best(self, part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each of some numbered parts of the trials, the shift that fits it best, and its sampling variance."""
        spread = self.problem.model.main[1].spread

        def height(shift: np.ndarray) -> np.ndarray:
            return np.bincount(part, self.log_likelihood(shift[part])) - (shift / (PENALTY_WIDTH * spread)) ** 2 / 2

        centre, step = np.zeros(part.max() + 1), FAR * spread
        for _ in range(ROUNDS):
            step /= GRID.max()
            heights = np.array([height(centre + step * point) for point in GRID])
            centre = centre + step * GRID[heights.argmax(axis=0)]
        # The top of the parabola through the best point and its neighbours.
        below, middle, above = (height(centre + step * side) for side in (-1, 0, 1))
        curvature = np.maximum((2 * middle - below - above) / step**2, (PENALTY_WIDTH * spread) ** -2)
        return centre + np.clip((above - below) / (2 * step * curvature), -step, step), 1 / curvature


class Support:
    """Whether the early trials bound `start`, and the late ones `end`.

    They do not where every error could be a lapse, or where the answers are at chance or run against the stimulus.
    An estimate there would be the prior's.
    """

    def __init__(self, problem: Problem, predictors: np.ndarray) -> None:
        model, shifts = problem.model, Shifts(problem, predictors)
        far, as_fitted = FAR * model.main[1].spread, shifts.log_likelihood(0)
        losses = [as_fitted - shifts.log_likelihood(side * far) for side in (-1, 1)]
        unit = problem.strata["unit"].to_numpy()[problem.stratum]
        position = pd.Series(problem.time).groupby(unit).rank(pct=True, method="first").to_numpy()
        share = END_SHARE if model.curve.shapes or model.steps else 1
        windows = {"start": position <= share, "end": position > 1 - share}
        self.losses = {
            name: [np.bincount(problem.stratum, loss * window) for loss in losses]
            for name, window in windows.items()
            if name not in model.fixed and model.link.is_binary
        }

    def bounds(self, names: tuple[str, ...], part: np.ndarray) -> np.ndarray:
        """For each numbered part of the strata, whether its trials bound all of the named. Part -1 is left out."""
        bounded, used = np.ones(part.max() + 1, bool), part >= 0
        for name in self.losses.keys() & names:
            for loss in self.losses[name]:
                bounded &= np.bincount(part[used], loss[used]) > LEAST_LOSS
        return bounded
