"""Maximum-likelihood psychometric functions for all cells at once, with profile-likelihood intervals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from trialwise.config.task import PsychometricFit, Task
from trialwise.errors import InputError
from trialwise.psychometric import Psychometric
from trialwise.scales import Scale
from trialwise.tables import CELL, OK, kept

FEWEST_TRIALS = 15
Z_95 = 1.959964
# Bounds on the threshold and the log slope, with ease in units of the cell's own range of levels.
REACH = 3.0
LOG_SLOPE = (np.log(0.3), np.log(100))
HALF_RANGE = 0.5
"""In those units, the tested levels lie within this of 0."""
FLOOR_ALPHA = 0.05
"""A cell is at floor unless its accuracy is above chance at this level."""
LEAST_HEADROOM = 1e-6
"""How far below the function's top the criterion must lie."""
MOST_CHANCE_AND_LAPSES = 0.99

# Fisher scoring
MOST_STEPS = 300
NUDGE = 1e-7
"""The step of the numerical derivatives."""
SMALLEST_P = 1e-10
FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-2, 1e-8, 1e9
TRUSTED_SHARE = 0.15
SETTLED, SETTLED_IN_PROFILE = 1e-7, 1e-4
"""A fit is over when a step changes its log-likelihood by less than this."""

# The search for an interval's end
MOST_PROBES = 25
FIRST_DISTANCE = 0.1
Z_TOLERANCE = 0.005
BRACKET_SHARE = 0.9


@dataclass(frozen=True, kw_only=True)
class _Start:
    offset: float
    """From the typical level."""
    log_slope: float
    lapse_share: float
    """Of the largest lapse rate."""


STARTS = [
    _Start(offset=0, log_slope=1, lapse_share=0.1),
    _Start(offset=-0.1, log_slope=2.5, lapse_share=0.5),
    _Start(offset=0.15, log_slope=2, lapse_share=0.1),
]


@dataclass(kw_only=True)
class _Peaks:
    """The best fit to each cell."""

    theta: np.ndarray
    """The threshold, the log slope and the lapse rate."""
    log_likelihood: np.ndarray
    unsettled: np.ndarray


@dataclass
class _Counts:
    """Correct answers out of trials, for each cell and level."""

    cell: np.ndarray
    ease: np.ndarray
    right: np.ndarray
    total: np.ndarray
    model: Psychometric
    lapses_included: bool
    max_lapse: float
    fixed_slope: bool

    def probability(self, theta: np.ndarray, rows: np.ndarray) -> np.ndarray:
        threshold, slope, lapse = theta[:, 0], np.exp(theta[:, 1]), theta[:, 2]
        if self.lapses_included:
            threshold = threshold - self.model.lapse_shift(slope, lapse)
        cell = self.cell[rows]
        return np.clip(
            self.model.probability(self.ease[rows], threshold[cell], slope[cell], lapse[cell]),
            SMALLEST_P,
            1 - SMALLEST_P,
        )

    def maximise(self, theta: np.ndarray, active: np.ndarray, fixed_threshold: bool = False) -> _Peaks:
        """Damped Fisher scoring within the bounds."""
        log_slope = (-np.inf, np.inf) if self.fixed_slope else LOG_SLOPE
        low, high = np.array([[-REACH, REACH], log_slope, [0, self.max_lapse]]).T
        free = np.array([not fixed_threshold, not self.fixed_slope, True])
        theta, active = np.clip(theta, low, high), active.copy()
        best, damping = np.full(len(theta), -np.inf), np.full(len(theta), FIRST_DAMPING)
        for _ in range(MOST_STEPS):
            rows = np.flatnonzero(active[self.cell])
            if not len(rows):
                break
            right, total = self.right[rows], self.total[rows]

            def by_cell(values: np.ndarray, rows: np.ndarray = rows) -> np.ndarray:
                return np.bincount(self.cell[rows], values, len(theta))

            p = self.probability(theta, rows)
            best[active] = by_cell(right * np.log(p) + (total - right) * np.log1p(-p))[active]
            slopes = [(self.probability(theta + NUDGE * unit, rows) - p) / NUDGE for unit in np.eye(3)]
            weight = 1 / (p * (1 - p))
            score = np.column_stack([by_cell((right - total * p) * weight * slope) for slope in slopes])
            moves = free & ~(((theta <= low) & (score < 0)) | ((theta >= high) & (score > 0)))
            information = np.zeros((len(theta), 3, 3))
            for i, j in zip(*np.triu_indices(3), strict=True):
                products = by_cell(total * weight * slopes[i] * slopes[j])
                information[:, i, j] = information[:, j, i] = products * moves[:, i] * moves[:, j]
            diagonal = np.einsum("cii->ci", information)
            diagonal += damping[:, None] * (diagonal + 1)
            proposal = np.clip(theta + np.linalg.solve(information, (score * moves)[..., None])[..., 0], low, high)
            p = self.probability(proposal, rows)
            gain = np.where(active, by_cell(right * np.log(p) + (total - right) * np.log1p(-p)) - best, 0)
            # A step that gains far less than it promised has overshot, and would zigzag.
            trusted = gain > TRUSTED_SHARE * np.vecdot(score, proposal - theta)
            theta[gain > 0], best = proposal[gain > 0], best + np.maximum(gain, 0)
            damping = np.clip(np.where(trusted, damping / 4, damping * 6), LEAST_DAMPING, MOST_DAMPING)
            active &= (np.abs(gain) > (SETTLED_IN_PROFILE if fixed_threshold else SETTLED)) & (damping < MOST_DAMPING)
        return _Peaks(theta=theta, log_likelihood=best, unsettled=active)

    def bound(self, theta: np.ndarray, peak: np.ndarray, active: np.ndarray, sign: int) -> np.ndarray:
        """Where the profile likelihood of the threshold leaves the 95% region; infinite if it never does."""
        inside, outside = np.zeros(len(theta)), np.full(len(theta), np.inf)
        distance, room = np.full(len(theta), FIRST_DISTANCE), REACH - sign * theta[:, 0]
        active, point = active.copy(), theta.copy()
        for _ in range(MOST_PROBES):
            point[:, 0] = theta[:, 0] + sign * distance
            profile = self.maximise(point, active, fixed_threshold=True)
            point, height = profile.theta, profile.log_likelihood
            z = np.sqrt(2 * np.clip(peak - np.where(active, height, peak), 1e-6, None))
            inside = np.where(active & (z < Z_95), distance, inside)
            outside = np.where(active & (z >= Z_95), distance, outside)
            distance = np.where(active & (inside >= room), np.inf, distance)
            active &= (np.abs(z - Z_95) > Z_TOLERANCE) & (inside < room)
            if not active.any():
                break
            # z grows about linearly with the distance; bisect where that guess leaves the bracket.
            guess = distance * np.minimum(Z_95 / z, 3)
            guess = np.where(
                (guess > inside) & (guess < inside + BRACKET_SHARE * (outside - inside)), guess, (inside + outside) / 2
            )
            distance = np.where(active, np.minimum(guess, room), distance)
        return theta[:, 0] + sign * distance


def psychometric_of(task: Task, method: PsychometricFit) -> Psychometric:
    assert task.chance is not None
    criterion = method.criterion or task.threshold_accuracy
    ceiling = 1 - method.max_lapse if method.lapses == "included" else 1
    if (
        not task.chance < criterion < ceiling - LEAST_HEADROOM
        or task.chance + method.max_lapse > MOST_CHANCE_AND_LAPSES
    ):
        raise InputError(
            f"the criterion ({criterion:.3f}) must lie between chance and {ceiling:g}. Change it, or `max_lapse`."
        )
    return Psychometric(method.function, task.chance, criterion)


def fit_cells(trials: pd.DataFrame, task: Task, method: PsychometricFit, intervals: bool = True) -> pd.DataFrame:
    """One row per cell: `threshold`, its 95% interval, `slope` (per unit of ease), `lapse` and `status`."""
    scale, model = Scale(task.scale, task.harder), psychometric_of(task, method)
    answered = kept(trials).dropna(subset=["level", "correct"])
    counts = answered.groupby([*CELL, "level"], as_index=False).agg(right=("correct", "sum"), total=("correct", "size"))
    counts["ease"] = scale.ease(counts["level"])
    counts["tested"] = counts["ease"].where(scale.measurable(counts["level"]))
    grouped = counts.groupby(CELL, as_index=False)
    cells = grouped.agg(
        trials=("total", "sum"), right=("right", "sum"), least=("tested", "min"), most=("tested", "max")
    )
    least, most, right = (cells.pop(name).to_numpy(float) for name in ("least", "most", "right"))
    faults = {
        "ceiling": right == cells["trials"],
        "too_few_trials": cells["trials"] < FEWEST_TRIALS,
        "floor": bdtrc(right.astype(int) - 1, cells["trials"].to_numpy(int), model.chance) > FLOOR_ALPHA,
        "one_level": ~(most > least),
    }
    fitted = ~np.any(list(faults.values()), axis=0)
    centre, span = np.where(fitted, (least + most) / 2, 0), np.where(fitted, most - least, 1)
    cell = grouped.ngroup().to_numpy()
    data = _Counts(
        cell=cell,
        ease=(counts["ease"].to_numpy() - centre[cell]) / span[cell],
        right=counts["right"].to_numpy(),
        total=counts["total"].to_numpy(float),
        model=model,
        lapses_included=method.lapses == "included",
        max_lapse=method.max_lapse,
        fixed_slope=method.slope is not None,
    )
    typical = (
        np.bincount(cell, np.clip(data.ease, -HALF_RANGE, HALF_RANGE) * data.total, len(cells))
        / cells["trials"].to_numpy()
    )
    tries = []
    for start in STARTS:
        theta = np.tile([start.offset, start.log_slope, start.lapse_share * method.max_lapse], (len(cells), 1))
        theta[:, 0] += typical
        if method.slope:
            theta[:, 1] = np.log(method.slope * span)
        tries.append(data.maximise(theta, fitted))
    heights = np.array([peaks.log_likelihood for peaks in tries])
    winner = heights.argmax(axis=0), np.arange(len(cells))
    theta = np.array([peaks.theta for peaks in tries])[winner]
    unsettled = np.array([peaks.unsettled for peaks in tries])[winner]
    peak = np.where(fitted, heights[winner], 0)

    def level(position: np.ndarray) -> np.ndarray:
        return np.where(fitted, scale.level_at(centre + span * position), np.nan)

    cells["threshold"] = level(theta[:, 0])
    if intervals:
        cells["low"], cells["high"] = (level(data.bound(theta, peak, fitted, sign * scale.sign)) for sign in (-1, 1))
    cells["slope"] = np.where(fitted, np.exp(theta[:, 1]) / span, np.nan)
    cells["lapse"] = np.where(fitted, theta[:, 2], np.nan)
    faults |= {"not_converged": unsettled, "extrapolated": np.abs(theta[:, 0]) > HALF_RANGE}
    cells["status"] = np.select(list(faults.values()), list(faults), OK)
    return cells.assign(function=method.function, criterion=model.criterion, lapses=method.lapses)
