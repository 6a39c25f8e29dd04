"""Coordinates that bend with the pace of learning: the curve's half-life, exponent or the like.

How well trials fix a curve's start and end depends on its pace: a short half-life leaves the start to a few trials.
Where the data leave the pace open, as they do without learning, no one normal approximation fits the posterior. So the
sampler moves each group's pace itself, and the other coefficients follow a blend of approximations made at nearby
paces. This too is only a change of variables.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import special

from trialwise.models.sampler.approximation import Geometry, Point, Quadratic, climb, linearise, numpy_inverse_root
from trialwise.models.sampler.compression import Layout
from trialwise.models.terms.problem import Problem

# Approximations are made at most this many prior SDs apart, until the log posterior has fallen by DEPTH for each group.
SPACING, DEPTH, MOST_EACH_WAY = 0.6, 7, 7
MOST_GROUPS = 8
MOST_VALUES = 2_000_000
NEWTON_STEPS, SETTLED_GAIN = 8, 0.1
# Nor are they further apart than this many posterior SDs of the least known group's pace.
POSTERIOR_SPACING = 1.5
FEWEST_ANCHORS = 3


@dataclass
class Pace:
    """The fixed effects of the pace that the sampler moves itself. The intercept is the first."""

    pick: np.ndarray
    """Those x all shared coefficients."""
    design: np.ndarray
    """Groups x those."""
    group: np.ndarray
    """Each participant's."""

    def locate(
        self,
        geometry: Geometry,
        values: Any,
        position: Any,
        xp: Any = np,
        inverse_root: Callable[[Any], Any] = numpy_inverse_root,
    ) -> Point:
        """As the geometry's own, but given the pace. A coefficient that no block mentions is left to its prior."""
        known, others = values @ self.pick, 1 - self.pick.sum(axis=0)
        kept_columns, gradient_column = np.append(others, 1), np.append(np.zeros_like(others), 1)

        def given_pace(block: Any) -> Any:
            """The pace's columns leave the precision, and what they contribute moves into the gradient."""
            return block * kept_columns - (block[..., :-1] @ known)[..., None] * gradient_column

        quadratic = Quadratic(
            own_precision=geometry.quadratic.own_precision,
            cross_and_gradient=given_pace(geometry.quadratic.cross_and_gradient),
            shared_and_gradient=given_pace(geometry.quadratic.shared_and_gradient) * others[:, None],
        )
        given, place = Geometry(geometry.coefficients, quadratic, geometry.hyper), self.place(geometry)
        residuals = values / (self.pick @ geometry.coefficients.shared.prior)
        return given.locate(position * (1 - place.sum(axis=0)) + residuals @ place, xp, inverse_root)

    def place(self, geometry: Geometry) -> np.ndarray:
        """Those x the sampler's coordinates."""
        return self.pick @ np.eye(geometry.quadratic.shared_size, geometry.size, len(geometry.hyper))


@dataclass
class Ridge(Geometry):
    pace: Pace
    mean: np.ndarray
    sd: np.ndarray
    anchors: np.ndarray
    """Anchors x groups: the paces, evenly spaced, at which the approximations were made."""
    at_anchors: Quadratic
    """What `linearise` gave there, with the anchors in each block's first axis."""

    def locate(self, position: Any, xp: Any = np, inverse_root: Callable[[Any], Any] = numpy_inverse_root) -> Point:
        values = self.mean + self.sd * (self.pace.place(self) @ position)
        # Equation 8 of docs/sampler.md.
        distance = ((self.pace.design @ values - self.anchors) / (self.anchors[1] - self.anchors[0])) ** 2
        closeness = xp.exp(distance.min(axis=0) - distance)
        weights = closeness / closeness.sum(axis=0)
        personal = (weights @ np.eye(len(self.pace.design))[self.pace.group].T)[..., None, None]
        blend = Quadratic(
            own_precision=(personal * self.at_anchors.own_precision).sum(axis=0),
            cross_and_gradient=(personal * self.at_anchors.cross_and_gradient).sum(axis=0),
            shared_and_gradient=xp.tensordot(weights, self.at_anchors.shared_and_gradient, 2),
        )
        return self.pace.locate(Geometry(self.coefficients, blend, self.hyper), values, position, xp, inverse_root)


@dataclass
class Anchor:
    """An approximation at one pace."""

    values: np.ndarray
    """The pace's fixed effects."""
    quadratic: Quadratic
    log_posterior: float


def _pace(problem: Problem) -> Pace | None:
    """The intercept, and as many effects between participants as leave few groups."""
    block, person = problem.coefficients.shared, problem.coefficients.person
    if problem.model.pace is None or not (chosen := block.fixed_effects(problem.model.pace, term=())):
        return None
    rows = block.design[np.unique(person, return_index=True)[1]]
    between = (block.design == rows[person]).all(axis=0) & block.is_fixed & (block.owner == block.owner[chosen])
    for index in np.setdiff1d(np.flatnonzero(between), chosen):
        if len(np.unique(rows[:, [*chosen, index]], axis=0)) <= MOST_GROUPS:
            chosen.append(index)
    return Pace(np.eye(len(block.members))[chosen], *np.unique(rows[:, chosen], axis=0, return_inverse=True))


def _walk(problem: Problem, layout: Layout, geometry: Geometry, pace: Pace, step: float) -> Iterator[Anchor]:
    """From the mode outward."""
    centre, best = geometry.centre(), -np.inf
    point = geometry.locate(centre)
    shared, own = point.shared, point.own
    for _ in range(MOST_EACH_WAY + 1):
        values = pace.pick @ shared
        for _ in range(NEWTON_STEPS):
            quadratic = linearise(problem, layout, shared, own, pace.group)
            local = Geometry(problem.coefficients, quadratic.pooled(), geometry.hyper)
            point = pace.locate(local, values, centre)
            shared, own, gain = climb(problem, layout, geometry.hyper, shared, own, point)
            if gain < SETTLED_GAIN:
                break
        height = point.log_prior + layout.pointwise(problem.model, problem.coefficients.predictors(shared, own)).sum()
        if not np.isfinite(height):
            return
        yield Anchor(values=values, quadratic=quadratic, log_posterior=height)
        if height < (best := max(best, height)) - DEPTH * len(pace.design):
            return
        shared = shared + step * pace.pick[0]


def follow_pace(problem: Problem, layout: Layout, geometry: Geometry, known: float = 0) -> Geometry:
    """A ridge if some group's pace has a posterior SD above `known`, and else the geometry as it is."""
    if not (pace := _pace(problem)):
        return geometry
    root = pace.pick @ geometry.locate(geometry.centre()).shared_root
    widest = np.linalg.norm(pace.design @ root, axis=1).max()
    each = geometry.quadratic.cross_and_gradient.size + len(pace.design) * geometry.quadratic.shared_and_gradient.size
    if widest < known or 2 * MOST_EACH_WAY * each > MOST_VALUES:
        return geometry
    step = min(SPACING * pace.pick[0] @ problem.coefficients.shared.prior, POSTERIOR_SPACING * widest)
    with np.errstate(all="ignore"):
        down, up = (list(_walk(problem, layout, geometry, pace, sign * step)) for sign in (-1, 1))
    if len(found := down[:0:-1] + up) < FEWEST_ANCHORS:
        return geometry
    anchors = np.array([anchor.values for anchor in found])
    weights = special.softmax([anchor.log_posterior for anchor in found])
    mean = weights @ anchors
    sd = np.maximum(np.sqrt(weights @ (anchors - mean) ** 2), np.linalg.norm(root, axis=1))
    stacked = {
        block.name: np.array([getattr(anchor.quadratic, block.name) for anchor in found]) for block in fields(Quadratic)
    }
    return Ridge(
        **vars(geometry), pace=pace, mean=mean, sd=sd, anchors=anchors @ pace.design.T, at_anchors=Quadratic(**stacked)
    )
