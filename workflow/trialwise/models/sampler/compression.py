"""How trials are laid out for the likelihood: exactly, or compressed to a few weighted rows per cell.

Within a cell the log-likelihood is a smooth function of time and of the link's axis, for each answer. Interpolating it
on a small grid turns any number of trials into a weighted sum over that grid. The nodes are those of Gaussian
quadrature for the cell's own trials, which puts them where the trials are, and is exact for few distinct values.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.special

from trialwise.models.terms.links import Values
from trialwise.models.terms.model import Model
from trialwise.models.terms.problem import Problem
from trialwise.models.terms.timing import Moment

# Curves bend most early on, so nodes are placed in log(time + EARLY).
EARLY = 0.05
MOST_NODES = 24
# A gradient has a fixed cost of several thousand rows, so saving fewer than this is not worth a second run if the grid
# proves too coarse.
LEAST_SAVING = 1500


@dataclass
class Layout:
    """Rows of one cell each, in the last axis. All arrays broadcast together."""

    cell: np.ndarray | None
    """Each row's cell, unless the rows are the cells."""
    when: Moment
    axis: np.ndarray
    terms: list[tuple[Any, np.ndarray]]
    """Answers, each with its weights."""

    @property
    def size(self) -> int:
        return sum(weights.size for _, weights in self.terms)

    def quantities(self, model: Model, predictors: Any, xp: Any = np) -> Values:
        parameters = model.parameters(predictors, xp)
        if self.cell is not None:
            parameters = {name: value[self.cell] if name in model.free else value for name, value in parameters.items()}
        return model.quantities(parameters, self.when, xp)

    def pointwise(self, model: Model, predictors: Any, xp: Any = np, special: Any = scipy.special) -> Any:
        q = self.quantities(model, predictors, xp)
        return sum(w * model.link.log_likelihood(q, self.axis, answer, xp, special) for answer, w in self.terms)


def exact(problem: Problem) -> Layout:
    """Every trial, with each cell cut into rows of one width. Padding repeats a trial, with no weight."""
    counts = problem.cells["trials"].to_numpy()
    width = min((2**k for k in range(9)), key=lambda width: (-(-counts // width) * (width + 4)).sum())
    rows = -(-counts // width)
    cell = np.repeat(np.arange(len(counts)), rows)
    position = np.arange(width)[:, None] + width * (np.arange(len(cell)) - (rows.cumsum() - rows)[cell])
    real = position < counts[cell]
    trial = np.argsort(problem.cell, kind="stable")[(counts.cumsum() - counts)[cell] + position * real]
    link = problem.model.link
    return Layout(
        cell, Moment.of(problem.time[trial], problem.cells, cell), link.axis[trial], [(link.answer[trial], real * 1.0)]
    )


class _Polynomials:
    """Polynomials that are orthonormal over each cell's own values, built as far as they are needed."""

    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self.values, self.counts, self.starts = values, counts, counts.cumsum() - counts
        self.basis = [np.ones(len(values))]
        self.diagonal: list[np.ndarray] = []
        self.off_diagonal: list[np.ndarray] = []
        self.mean = self._mean(values)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts) / self.counts

    def grid(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's nodes, and the matrices that turn sums of the polynomials into weights at those nodes."""
        while len(self.diagonal) < size:
            new = (self.values - np.repeat(self.mean, self.counts)) * self.basis[-1]
            self.diagonal.append(self._mean(new * self.basis[-1]))
            for earlier in reversed(self.basis):
                new -= np.repeat(self._mean(new * earlier), self.counts) * earlier
            norm = np.sqrt(self._mean(new**2))
            alive = norm > 1e-6  # a cell with few distinct values runs out of polynomials
            self.off_diagonal.append(norm * alive)
            self.basis.append(new * np.repeat(alive / np.maximum(norm, 1e-6), self.counts))
        jacobi, index = np.zeros((len(self.counts), size, size)), np.arange(size)
        jacobi[:, index, index] = np.transpose(self.diagonal[:size])
        jacobi[:, index[1:], index[:-1]] = np.transpose(self.off_diagonal[:size])[:, :-1]
        nodes, vectors = np.linalg.eigh(jacobi)
        return nodes + self.mean[:, None], vectors * vectors[:, :1]


class Compressor:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        order = np.argsort(problem.cell, kind="stable")
        counts = problem.cells["trials"].to_numpy()
        self.answer = problem.model.link.answer[order]
        self.time = _Polynomials(np.log(problem.time[order] + EARLY), counts)
        self.axis = _Polynomials(problem.model.link.axis[order], counts)

    def layout(self, times: int, levels: int) -> Layout:
        (time_nodes, to_time), (axis_nodes, to_axis) = self.time.grid(times), self.axis.grid(levels)
        answers = np.unique(self.answer)
        sums = np.empty((len(answers), len(time_nodes), times, levels))
        for cell, (start, count) in enumerate(zip(self.time.starts, self.time.counts, strict=True)):
            own = slice(start, start + count)
            in_time, on_axis = (
                np.array([p[own] for p in side.basis[:n]]) for side, n in ((self.time, times), (self.axis, levels))
            )
            sums[:, cell] = (in_time * (self.answer[own] == answers[:, None, None])) @ on_axis.T
        weights = np.ascontiguousarray((to_time.mT @ sums @ to_axis).transpose(0, 2, 3, 1))
        time = np.maximum(np.exp(time_nodes) - EARLY, 0).T[:, None].copy()
        return Layout(
            None,
            Moment.of(time, self.problem.cells),
            axis_nodes.T.copy(),
            list(zip(answers, weights, strict=True)),
        )


def by_cell(layout: Layout, values: np.ndarray) -> np.ndarray:
    """Sums over each cell's trials of some values in the exact layout."""
    assert layout.cell is not None
    return np.bincount(layout.cell, values.sum(axis=0))


def log_likelihoods(layout: Layout, model: Model, predictors: np.ndarray) -> np.ndarray:
    """The total for each of some draws."""
    with np.errstate(all="ignore"):
        return np.array([layout.pointwise(model, draw).sum() for draw in predictors])


def smallest_layout(problem: Problem, full: Layout, predictors: np.ndarray, tolerance: float) -> Layout:
    """The smallest grid whose error varies by less than `tolerance` over some draws, or else the exact layout.

    An error that does not vary would leave the posterior as it is.
    """
    cells, most = len(problem.cells), full.size - LEAST_SAVING
    if 8 * cells > most:
        return full
    truth = log_likelihoods(full, problem.model, predictors)
    compressor = Compressor(problem)

    def attempt(shape: tuple[int, int]) -> tuple[float, tuple[int, int], Layout]:
        layout = compressor.layout(*shape)
        return (
            np.nan_to_num(np.std(log_likelihoods(layout, problem.model, predictors) - truth), nan=np.inf),
            shape,
            layout,
        )

    error, (times, levels), layout = attempt((1, 1))
    while error > tolerance:
        more_times, more_levels = times + 1 + times // 6, levels + 1 + levels // 6
        shapes = [(more_times, levels), (times, more_levels)]
        shapes = [s for s in shapes if max(s) <= MOST_NODES and 2 * cells * s[0] * s[1] < most]
        if not shapes:
            return full
        best = min(map(attempt, shapes), key=lambda tried: tried[0])
        if best[0] > 0.9 * error and len(shapes) == 2:  # neither helps alone
            best = attempt((more_times, more_levels))
        error, (times, levels), layout = best
    return layout
