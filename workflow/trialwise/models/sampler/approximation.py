"""A change of variables that makes the posterior nearly a standard normal, so that the sampler takes few steps.

The likelihood is approximated as normal in the coefficients. Given the SDs and correlations, the coefficients are then
normal too, and the sampler works on their standardised residuals. This removes both the funnel of a weakly measured
effect and the ridge of a well measured one. It is only a change of variables: a poor approximation costs speed, and
never accuracy. docs/sampler.md has the equations, whose symbols stand in the comments here.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from scipy import optimize, special

from trialwise.models.sampler.compression import Layout
from trialwise.models.terms.coefficients import Coefficients
from trialwise.models.terms.formulas import Term
from trialwise.models.terms.problem import Problem

STEP = 1e-6
SIMULATED_TRIALS, MOST_REPEATS = 30_000, 16
# Unconstrained values of an SD: see `Coefficients.sds`.
SD_AT_SCALE, SD_NEAR_ZERO = 4.0, -20.0
FIRST_SD = 2.0
# Where the mode is sought, for the unconstrained SDs and for the other hyperparameters.
SD_BOUNDS, OTHER_BOUNDS = (-4, 40), (-2, 2)
NEWTON_STEPS_PER_ROUND, MOST_HALVINGS = 3, 10
# A step that raises the log posterior by no more than this ends the search.
SETTLED_GAIN = 0.3


def numpy_inverse_root(precision: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(precision))


def _log_determinant(triangular: Any, xp: Any) -> Any:
    """Summed over any leading axes."""
    return xp.log((triangular * np.eye(triangular.shape[-1])).sum(axis=-1)).sum()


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
class Quadratic:
    """Equation 3: log-likelihood = gradient . x - x' precision x / 2, in blocks. The gradient is that at x = 0.

    Each gradient is the last column of a block of the precision, so that one product transforms both.
    """

    own_precision: np.ndarray
    """People x own x own: H_uu."""
    cross_and_gradient: np.ndarray
    """People x own x (shared + 1): [H_ub g_u]."""
    shared_and_gradient: np.ndarray
    """Shared x (shared + 1): [H_bb g_b]."""

    @property
    def shared_size(self) -> int:
        return self.cross_and_gradient.shape[-1] - 1

    @property
    def own_shape(self) -> tuple[int, ...]:
        """People x own."""
        return self.own_precision.shape[:-1]

    def pooled(self) -> "Quadratic":
        """From one whose last block has an axis in front for groups of participants."""
        return replace(self, shared_and_gradient=self.shared_and_gradient.sum(axis=0))


@dataclass
class Geometry:
    """The sampler's coordinates."""

    coefficients: Coefficients
    quadratic: Quadratic
    hyper: np.ndarray
    """The hyperparameters' mode."""

    @property
    def size(self) -> int:
        return len(self.hyper) + self.quadratic.shared_size + prod(self.quadratic.own_shape)

    def locate(self, position: Any, xp: Any = np, inverse_root: Callable[[Any], Any] = numpy_inverse_root) -> Point:
        """The coefficients at a position: the hyperparameters, then the shared and the own residuals."""
        quadratic = self.quadratic
        count, (people, size) = quadratic.shared_size, quadratic.own_shape
        hyper, residuals = position[: len(self.hyper)], position[len(self.hyper) :]
        sds, root, log_prior = self.coefficients.prior(hyper, xp)  # D and L

        # Equation 4: each participant's R, and the rows of everyone's [W w].
        own_root = inverse_root(np.eye(size) + root.mT @ quadratic.own_precision @ root)
        whitened = (own_root @ root.mT @ quadratic.cross_and_gradient).reshape(people * size, count + 1)

        # Equation 5: S and m, with the own coefficients integrated out.
        products = whitened.T @ whitened
        marginal = sds[:, None] * (quadratic.shared_and_gradient - products[:-1])
        marginal_precision, marginal_gradient = marginal[:, :-1] * sds, marginal[:, -1]
        shared_root = inverse_root(np.eye(count) + marginal_precision)
        shared_mean = shared_root @ marginal_gradient

        # Equation 6: the coefficients, in units in which their prior is a standard normal.
        standard_shared = (shared_mean + residuals[:count]) @ shared_root
        offsets = (whitened @ xp.append(-sds * standard_shared, 1) + residuals[count:]).reshape(people, size)
        standard_own = (offsets[..., None] * own_root).sum(axis=1)

        # Equation 7: the Jacobian.
        log_prior += _log_determinant(own_root, xp) + _log_determinant(shared_root, xp)
        return Point(
            shared=sds * standard_shared,
            own=(root * standard_own[:, None]).sum(axis=-1),
            log_prior=log_prior - ((standard_shared**2).sum() + (standard_own**2).sum()) / 2,
            log_marginal=log_prior + (products[-1, -1] + (shared_mean**2).sum()) / 2,
            shared_root=(shared_root * sds).T,
        )

    def centre(self, hyper: np.ndarray | None = None) -> np.ndarray:
        return np.pad(self.hyper if hyper is None else hyper, (0, self.size - len(self.hyper)))

    def covariance_from_sds(self, factor: Term | None = None) -> np.ndarray:
        """How much the shared coefficients' covariance grows as the SDs (all, or one grouping factor's) go from nothing
        to their priors' scales."""
        grows = [factor in (None, spread.factor) for spread in self.coefficients.spreads]
        roots = []
        for free in (SD_AT_SCALE, SD_NEAR_ZERO):
            hyper = np.pad(np.where(grows, free, SD_NEAR_ZERO), (0, len(self.hyper) - len(grows)))
            roots.append(self.locate(self.centre(hyper)).shared_root)
        return roots[0] @ roots[0].T - roots[1] @ roots[1].T

    def predictors(self, position: np.ndarray) -> np.ndarray:
        point = self.locate(position)
        return self.coefficients.predictors(point.shared, point.own)


def derivatives(problem: Problem, layout: Layout, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each stratum's gradient and Fisher information, by finite differences.

    The information is the outer product of the trials' gradients. A continuous response's own gradient says little
    about it, and a steep curve's start rests on a few trials, so there it is averaged over simulated responses.
    """
    assert layout.stratum is not None
    link, (trials,) = problem.model.link, layout.answers
    nudges = np.vstack([np.zeros(len(predictors)), STEP * np.eye(len(predictors))])
    nudged = [layout.quantities(problem.model, predictors + nudge[:, None]) for nudge in nudges]

    def scores(axis: np.ndarray, answer: np.ndarray) -> np.ndarray:
        base, *moved = (trials.weights * link.log_likelihood(q, axis, answer, np, special) for q in nudged)
        return np.stack([(values - base).T for values in moved], axis=1) / STEP

    observed, rng = scores(layout.axis, trials.answer), np.random.default_rng(0)
    repeats = 0 if link.is_binary else int(np.clip(SIMULATED_TRIALS // trials.weights.size, 1, MOST_REPEATS))
    samples = [scores(*link.simulate(nudged[0], layout.axis, rng)) for _ in range(repeats)] or [observed]
    starts = np.flatnonzero(np.diff(layout.stratum, prepend=-1))
    information = np.mean([sample @ sample.mT for sample in samples], axis=0)
    return np.add.reduceat(observed.sum(axis=2), starts), np.add.reduceat(information, starts)


def linearise(
    problem: Problem, layout: Layout, shared_at: np.ndarray, own_at: np.ndarray, group: np.ndarray
) -> Quadratic:
    """The approximation around some coefficients. Its shared block is apart for each `group` of participants."""
    coefficients = problem.coefficients
    predictors = coefficients.predictors(shared_at, own_at)
    gradient, information = derivatives(problem, layout, predictors)
    gradient_at_zero = gradient + (information @ predictors.T[..., None])[..., 0]
    own, shared = len(coefficients.own.owner), len(coefficients.shared.owner)
    owner = np.concatenate([coefficients.own.owner, coefficients.shared.owner])
    personal = np.zeros((coefficients.people, own, own + shared + 1))
    common = np.zeros((group.max() + 1, shared, shared + 1))
    bounds = np.searchsorted(coefficients.person, np.arange(coefficients.people + 1))
    for person in range(coefficients.people):
        strata = slice(bounds[person], bounds[person + 1])
        design = np.hstack([coefficients.own.design[strata], coefficients.shared.design[strata]])
        block = np.empty((own + shared, own + shared + 1))
        for parameter in range(coefficients.parameters):
            weighted = np.column_stack(
                [information[strata, parameter][:, owner] * design, gradient_at_zero[strata, parameter]]
            )
            block[owner == parameter] = design[:, owner == parameter].T @ weighted
        personal[person] = block[:own]
        common[group[person]] += block[own:, own:]
    return Quadratic(
        own_precision=personal[..., :own].copy(),
        cross_and_gradient=personal[..., own:].copy(),
        shared_and_gradient=common,
    )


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
    for step in 0.5 ** np.arange(MOST_HALVINGS):
        moved = shared + step * (target.shared - shared), own + step * (target.own - own)
        if (gain := height(*moved) - before) > 0:
            return *moved, gain
    return shared, own, 0


def _mode_of_hyperparameters(geometry: Geometry) -> np.ndarray:
    sds = len(geometry.coefficients.spreads)
    return optimize.minimize(
        lambda hyper: -geometry.locate(geometry.centre(hyper)).log_marginal,
        geometry.hyper,
        bounds=[SD_BOUNDS] * sds + [OTHER_BOUNDS] * (len(geometry.hyper) - sds),
        options={"maxiter": 15, "ftol": 1e-6, "eps": 1e-5},
    ).x


def approximate(problem: Problem, layout: Layout, most_steps: int = 40) -> Geometry:
    """Alternate damped Newton steps for the coefficients with the mode of the hyperparameters."""
    coefficients = problem.coefficients
    hyper = np.zeros(coefficients.hyperparameters)
    hyper[: len(coefficients.spreads)] = FIRST_SD
    shared, own = np.zeros(len(coefficients.shared.owner)), np.zeros((coefficients.people, len(coefficients.own.owner)))
    one_group = np.zeros(coefficients.people, int)
    with np.errstate(all="ignore"):
        for step in range(1, most_steps + 1):
            geometry = Geometry(coefficients, linearise(problem, layout, shared, own, one_group).pooled(), hyper)
            ends_round = step % NEWTON_STEPS_PER_ROUND == 0
            if ends_round and len(hyper):
                geometry.hyper = hyper = _mode_of_hyperparameters(geometry)
            shared, own, gain = climb(problem, layout, hyper, shared, own, geometry.locate(geometry.centre()))
            if ends_round and step > NEWTON_STEPS_PER_ROUND and gain <= SETTLED_GAIN:
                break
    return geometry
