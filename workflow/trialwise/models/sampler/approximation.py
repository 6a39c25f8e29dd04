"""A change of variables that makes the posterior nearly a standard normal, so that the sampler takes few steps.

The likelihood is approximated as normal in the coefficients. Given the SDs and correlations, the coefficients are then
normal too, and the sampler works on their standardised residuals. This removes both the funnel of a weakly measured
effect and the ridge of a well measured one. It is only a change of variables: a poor approximation costs speed, and
never accuracy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from trialwise.models.sampler.compression import Layout
from trialwise.models.terms.coefficients import Coefficients
from trialwise.models.terms.problem import Problem

STEP = 1e-6
SIMULATED_TRIALS = 30_000
# Unconstrained values of an SD: see `Coefficients.sds`.
SD_AT_SCALE, SD_NEAR_ZERO = 4.0, -20.0


def numpy_inverse_root(precision: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(precision))


@dataclass
class Point:
    shared: Any
    own: Any
    log_prior: Any
    """Of the coefficients and hyperparameters, with the Jacobian of the change of variables."""
    log_marginal: Any
    """Of the hyperparameters, under the approximation."""
    shared_root: Any
    """A square root of the shared coefficients' covariance, given the hyperparameters."""


@dataclass
class Geometry:
    """The approximation: log-likelihood = pull . x - x' precision x / 2, in blocks."""

    coefficients: Coefficients
    own_precision: np.ndarray
    """People x own x own."""
    own_rest: np.ndarray
    """People x own x (shared + 1): the precision between the two, then the own coefficients' pull."""
    shared_rest: np.ndarray
    """Shared x (shared + 1): their precision, then their pull."""
    hyper: np.ndarray
    """The hyperparameters' mode."""

    @property
    def size(self) -> int:
        return len(self.hyper) + len(self.shared_rest) + self.own_rest[..., 0].size

    def locate(self, position: Any, xp: Any = np, inverse_root: Callable[[Any], Any] = numpy_inverse_root) -> Point:
        """The coefficients at a position: the hyperparameters, then the shared and the own residuals."""
        count, (people, own, _) = len(self.shared_rest), self.own_rest.shape
        hyper, residuals = position[: len(self.hyper)], position[len(self.hyper) :]
        sds, root, log_prior = self.coefficients.prior(hyper, xp)
        own_root = inverse_root(np.eye(own) + root.mT @ self.own_precision @ root)
        whitened = own_root @ root.mT @ self.own_rest
        flat = whitened.reshape(people * own, count + 1)
        products = flat.T @ flat
        rest = sds[:, None] * (self.shared_rest - products[:-1])
        shared_root = inverse_root(np.eye(count) + rest[:, :-1] * sds)
        pulled = shared_root @ rest[:, -1]
        shared = (pulled + residuals[:count]) @ shared_root
        offsets = (flat @ xp.append(-sds * shared, 1) + residuals[count:]).reshape(people, own)
        personal = (offsets[..., None] * own_root).sum(axis=1)
        log_prior += sum(xp.log((part * np.eye(part.shape[-1])).sum(axis=-1)).sum() for part in (own_root, shared_root))
        return Point(
            sds * shared,
            (root * personal[:, None]).sum(axis=-1),
            log_prior - ((shared**2).sum() + (personal**2).sum()) / 2,
            log_prior + (products[-1, -1] + (pulled**2).sum()) / 2,
            (shared_root * sds).T,
        )

    def centre(self, hyper: np.ndarray | None = None) -> np.ndarray:
        return np.pad(self.hyper if hyper is None else hyper, (0, self.size - len(self.hyper)))

    def covariance_from_sds(self) -> np.ndarray:
        """How much the shared coefficients' covariance grows as the SDs go from nothing to their priors' scales."""
        count = len(self.coefficients.spreads)
        roots = []
        for free in (SD_AT_SCALE, SD_NEAR_ZERO):
            hyper = np.pad(np.full(count, free), (0, len(self.hyper) - count))
            roots.append(self.locate(self.centre(hyper)).shared_root)
        return roots[0] @ roots[0].T - roots[1] @ roots[1].T

    def predictors(self, position: np.ndarray) -> np.ndarray:
        point = self.locate(position)
        return self.coefficients.predictors(point.shared, point.own)


def derivatives(problem: Problem, layout: Layout, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's gradient and Fisher information, by finite differences.

    The information is the outer product of the trials' gradients. A continuous response's own gradient says little
    about it, and a steep curve's start rests on a few trials, so there it is averaged over simulated responses.
    """
    assert layout.cell is not None
    link, ((answer, real),) = problem.model.link, layout.terms
    nudges = np.vstack([np.zeros(len(predictors)), STEP * np.eye(len(predictors))])
    nudged = [layout.quantities(problem.model, predictors + nudge[:, None]) for nudge in nudges]

    def scores(axis: np.ndarray, answer: np.ndarray) -> np.ndarray:
        base, *moved = (real * link.log_likelihood(q, axis, answer, np, special) for q in nudged)
        return np.stack([(values - base).T for values in moved], axis=1) / STEP

    observed, rng = scores(layout.axis, answer), np.random.default_rng(0)
    repeats = 0 if link.is_binary else int(np.clip(SIMULATED_TRIALS // real.size, 1, 16))
    samples = [scores(*link.simulate(nudged[0], layout.axis, rng)) for _ in range(repeats)] or [observed]
    starts = np.flatnonzero(np.diff(layout.cell, prepend=-1))
    information = np.mean([sample @ sample.mT for sample in samples], axis=0)
    return np.add.reduceat(observed.sum(axis=2), starts), np.add.reduceat(information, starts)


def linearise(
    problem: Problem, layout: Layout, coefficients_at: tuple[np.ndarray, np.ndarray], classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A geometry's three blocks at some shared and own coefficients, with the last for each class of participants."""
    coefficients = problem.coefficients
    predictors = coefficients.predictors(*coefficients_at)
    gradient, information = derivatives(problem, layout, predictors)
    pull = gradient + (information @ predictors.T[..., None])[..., 0]
    own, shared = len(coefficients.own.owner), len(coefficients.shared.owner)
    owner = np.concatenate([coefficients.own.owner, coefficients.shared.owner])
    personal = np.zeros((coefficients.people, own, own + shared + 1))
    common = np.zeros((classes.max() + 1, shared, shared + 1))
    bounds = np.searchsorted(coefficients.person, np.arange(coefficients.people + 1))
    for person in range(coefficients.people):
        cells = slice(bounds[person], bounds[person + 1])
        design = np.hstack([coefficients.own.design[cells], coefficients.shared.design[cells]])
        block = np.empty((own + shared, own + shared + 1))
        for parameter in range(coefficients.parameters):
            weighted = np.column_stack([information[cells, parameter][:, owner] * design, pull[cells, parameter]])
            block[owner == parameter] = design[:, owner == parameter].T @ weighted
        personal[person] = block[:own]
        common[classes[person]] += block[own:, own:]
    return personal[..., :own].copy(), personal[..., own:].copy(), common


def climb(
    problem: Problem, layout: Layout, hyper: np.ndarray, shared: np.ndarray, own: np.ndarray, target: Point
) -> tuple[np.ndarray, np.ndarray, float]:
    """The longest step toward a target that raises the posterior: the new coefficients, and the gain."""
    coefficients = problem.coefficients
    sds, root, _ = coefficients.prior(hyper)

    def height(shared: np.ndarray, own: np.ndarray) -> float:
        penalty = ((shared / sds) ** 2).sum() + (np.linalg.solve(root, own[..., None]) ** 2).sum()
        return layout.pointwise(problem.model, coefficients.predictors(shared, own)).sum() - penalty / 2

    before = height(shared, own)
    for step in 0.5 ** np.arange(10):
        moved = shared + step * (target.shared - shared), own + step * (target.own - own)
        if (gain := height(*moved) - before) > 0:
            return *moved, gain
    return shared, own, 0


def approximate(problem: Problem, layout: Layout, rounds: int = 40) -> Geometry:
    """Alternate damped Newton steps for the coefficients with the mode of the hyperparameters."""
    coefficients = problem.coefficients
    hyper = np.pad(
        np.full(len(coefficients.spreads), 2.0), (0, coefficients.hyperparameters - len(coefficients.spreads))
    )
    shared, own = np.zeros(len(coefficients.shared.owner)), np.zeros((coefficients.people, len(coefficients.own.owner)))
    with np.errstate(all="ignore"):
        for index in range(rounds):
            precision, rest, common = linearise(problem, layout, (shared, own), np.zeros(len(own), int))
            geometry = Geometry(coefficients, precision, rest, common[0], hyper)
            if index % 3 == 2 and len(hyper):
                geometry.hyper = hyper = optimize.minimize(
                    lambda free, g=geometry: -g.locate(g.centre(free)).log_marginal,
                    hyper,
                    bounds=[(-4, 40)] * len(coefficients.spreads)
                    + [(-2, 2)] * (len(hyper) - len(coefficients.spreads)),
                    options={"maxiter": 15, "ftol": 1e-6, "eps": 1e-5},
                ).x
            shared, own, gain = climb(problem, layout, hyper, shared, own, geometry.locate(geometry.centre()))
            if index % 3 == 2 and index > 2 and gain <= 0.3:
                break
    return geometry
