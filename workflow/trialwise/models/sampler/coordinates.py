"""Coordinates that bend with the pace of learning: a curve's first parameter, such as the half-life.

How well trials fix a curve's start and end depends on its pace: a short half-life leaves the start to a few trials.
Where the data leave the pace open, as they do without learning, no one normal approximation fits the posterior. So the
sampler moves each group's pace itself, and the other coefficients follow a blend of approximations made at nearby
paces. This too is only a change of variables.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from trialwise.models.sampler.approximation import Geometry, Point, climb, linearise, numpy_inverse_root
from trialwise.models.sampler.compression import Layout
from trialwise.models.terms.problem import Problem

# Approximations are made at most this many prior SDs apart, until the log posterior has fallen by DEPTH for each group.
SPACING, DEPTH, MOST_EACH_WAY = 0.6, 7, 7
MOST_GROUPS = 8
MOST_VALUES = 2_000_000
NEWTON_STEPS = 8


@dataclass
class Pace:
    """The fixed effects of the pace that the sampler moves itself. The intercept is the first."""

    pick: np.ndarray
    """Those x all shared coefficients."""
    design: np.ndarray
    """Groups x those."""
    group: np.ndarray
    """Each participant's."""

    def locate(self, geometry: Geometry, values: Any, position: Any, *rest: Any) -> Point:
        """As the geometry's own, but given the pace. A coefficient that no block mentions is left to its prior."""
        known, others = values @ self.pick, 1 - self.pick.sum(axis=0)
        keep, pull = np.append(others, 1), np.append(0 * others, 1)
        own, shared = (
            block * keep - (block[..., :-1] @ known)[..., None] * pull
            for block in (geometry.own_rest, geometry.shared_rest)
        )
        given = Geometry(geometry.coefficients, geometry.own_precision, own, shared * others[:, None], geometry.hyper)
        place = self.place(geometry)
        residuals = values / (self.pick @ geometry.coefficients.shared.prior)
        return given.locate(position * (1 - place.sum(axis=0)) + residuals @ place, *rest)

    def place(self, geometry: Geometry) -> np.ndarray:
        return self.pick @ np.eye(len(geometry.shared_rest), geometry.size, len(geometry.hyper))


@dataclass
class Ridge(Geometry):
    pace: Pace
    mean: np.ndarray
    sd: np.ndarray
    anchors: np.ndarray
    """Anchors x groups: the paces, evenly spaced, at which the approximations were made."""
    blocks: list[np.ndarray]
    """What `linearise` gave, with the anchors first."""

    def locate(self, position: Any, xp: Any = np, inverse_root: Callable[[Any], Any] = numpy_inverse_root) -> Point:
        values = self.mean + self.sd * (self.pace.place(self) @ position)
        distance = ((self.pace.design @ values - self.anchors) / (self.anchors[1] - self.anchors[0])) ** 2
        closeness = xp.exp(distance.min(axis=0) - distance)
        weights = closeness / closeness.sum(axis=0)
        personal = (weights @ np.eye(len(self.pace.design))[self.pace.group].T)[..., None, None]
        precision, rest = ((personal * block).sum(axis=0) for block in self.blocks[:2])
        blend = Geometry(self.coefficients, precision, rest, xp.tensordot(weights, self.blocks[2], 2), self.hyper)
        return self.pace.locate(blend, values, position, xp, inverse_root)


def _pace(problem: Problem) -> Pace | None:
    """The intercept, and as many effects between participants as leave few groups."""
    block, person = problem.coefficients.shared, problem.coefficients.person
    if (label := f"{next(iter(problem.model.curve.shapes), '')}: intercept") not in block.labels:
        return None
    chosen = [block.labels.index(label)]
    rows = block.design[np.unique(person, return_index=True)[1]]
    between = (block.design == rows[person]).all(axis=0) & (block.spread < 0) & (block.owner == block.owner[chosen])
    for index in np.setdiff1d(np.flatnonzero(between), chosen):
        if len(np.unique(rows[:, [*chosen, index]], axis=0)) <= MOST_GROUPS:
            chosen.append(index)
    return Pace(np.eye(len(block.labels))[chosen], *np.unique(rows[:, chosen], axis=0, return_inverse=True))


def _walk(
    problem: Problem, layout: Layout, geometry: Geometry, pace: Pace, step: float
) -> Iterator[tuple[np.ndarray, tuple[np.ndarray, ...], float]]:
    """From the mode outward: the pace's values, the approximation there, and the pace's log posterior."""
    centre, best = geometry.centre(), -np.inf
    point = geometry.locate(centre)
    shared, own = point.shared, point.own
    for _ in range(MOST_EACH_WAY + 1):
        values = pace.pick @ shared
        for _ in range(NEWTON_STEPS):
            blocks = linearise(problem, layout, (shared, own), pace.group)
            local = Geometry(problem.coefficients, *blocks[:2], blocks[2].sum(axis=0), geometry.hyper)
            point = pace.locate(local, values, centre)
            shared, own, gain = climb(problem, layout, geometry.hyper, shared, own, point)
            if gain < 0.1:
                break
        height = point.log_prior + layout.pointwise(problem.model, problem.coefficients.predictors(shared, own)).sum()
        if not np.isfinite(height):
            return
        yield values, blocks, height
        if height < (best := max(best, height)) - DEPTH * len(pace.design):
            return
        shared = shared + step * pace.pick[0]


def follow_pace(problem: Problem, layout: Layout, geometry: Geometry, known: float = 0) -> Geometry:
    """A ridge if some group's pace has a posterior SD above `known`, and else the geometry as it is."""
    if not (pace := _pace(problem)):
        return geometry
    root = pace.pick @ geometry.locate(geometry.centre()).shared_root
    widest = np.linalg.norm(pace.design @ root, axis=1).max()
    values = 2 * MOST_EACH_WAY * (geometry.own_rest.size + len(pace.design) * geometry.shared_rest.size)
    if widest < known or values > MOST_VALUES:
        return geometry
    step = min(SPACING * pace.pick[0] @ problem.coefficients.shared.prior, 1.5 * widest)
    with np.errstate(all="ignore"):
        down, up = (list(_walk(problem, layout, geometry, pace, sign * step)) for sign in (-1, 1))
    if len(found := down[:0:-1] + up) < 3:
        return geometry
    places, blocks, heights = zip(*found, strict=True)
    anchors, weights = np.array(places), special.softmax(heights)
    mean = weights @ anchors
    sd = np.maximum(np.sqrt(weights @ (anchors - mean) ** 2), np.linalg.norm(root, axis=1))
    stacked = [np.array(block) for block in zip(*blocks, strict=True)]
    return Ridge(**vars(geometry), pace=pace, mean=mean, sd=sd, anchors=anchors @ pace.design.T, blocks=stacked)
