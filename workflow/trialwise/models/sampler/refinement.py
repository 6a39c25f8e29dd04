"""Sampling on compressed trials, checked against every trial and refined until the two agree."""

import logging

import numpy as np

from trialwise.config.project import Sampler
from trialwise.models.sampler.approximation import approximate
from trialwise.models.sampler.compression import exact, log_likelihoods, smallest_layout
from trialwise.models.sampler.coordinates import Ridge, follow_pace
from trialwise.models.sampler.sampling import Draws, compile_density, sample
from trialwise.models.terms.problem import Problem

# The SD, over the posterior, of the compressed log-likelihood's error. To first order, no posterior mean moves by more
# than this many of its own SDs.
MAX_ERROR = 0.15
PILOT_DRAWS, CHECKED_DRAWS = 16, 60
# Below this posterior SD of the pace, one approximation mostly does as well as a ridge, and each gradient costs less.
KNOWN_PACE = 0.35
# An open pace gives rare draws with large errors, so its pilot is this much longer and stricter.
OPEN_PACE_CAUTION = 4
# How far a pilot's unconstrained hyperparameters stray from their mode.
PILOT_HYPER_SD = 0.3

log = logging.getLogger("trialwise")


class CheckedSampler:
    def __init__(self, problem: Problem, seed: int, threads: int) -> None:
        self.problem, self.threads, self.full = problem, threads, exact(problem)
        self.approximation = approximate(problem, self.full)
        self.geometry = geometry = follow_pace(problem, self.full, self.approximation, KNOWN_PACE)
        caution = OPEN_PACE_CAUTION if isinstance(geometry, Ridge) else 1
        nudges = np.random.default_rng(seed).normal(size=(PILOT_DRAWS * caution, geometry.size))
        nudges[:, : len(geometry.hyper)] *= PILOT_HYPER_SD
        pilot = np.array([geometry.predictors(geometry.centre() + nudge) for nudge in nudges])
        self.layout = smallest_layout(problem, self.full, pilot, MAX_ERROR / 2 / caution)
        self.density = compile_density(problem, geometry, self.layout)
        self.seconds, self.error, self.refined = 0.0, 0.0, False

    def bend(self) -> None:
        """Follow the pace from now on, however well it seemed to be known."""
        if isinstance(self.geometry, Ridge):
            return
        self.geometry = follow_pace(self.problem, self.full, self.geometry)
        if isinstance(self.geometry, Ridge):
            self.density = compile_density(self.problem, self.geometry, self.layout)

    def sample(self, sampler: Sampler, seed: int) -> Draws:
        """Draws whose likelihood is accurate. The second refinement is to every trial."""
        problem, full = self.problem, self.full
        while True:
            draws = sample(self.density, self.geometry, sampler, seed, self.threads)
            self.seconds += draws.seconds
            error = 0.0
            if self.layout is not full:
                few = draws.thinned(CHECKED_DRAWS)
                pairs = zip(few.shared, few.own, strict=True)
                checked = np.array([problem.coefficients.predictors(shared, own) for shared, own in pairs])
                ours, truth = (log_likelihoods(layout, problem.model, checked) for layout in (self.layout, full))
                error = float(np.std(ours - truth))
            if error <= MAX_ERROR:
                self.error = error
                return draws
            log.info("the compressed likelihood is off by %.2f; refining it", error)
            self.layout = full if self.refined else smallest_layout(problem, full, checked, MAX_ERROR / 3)
            self.density, self.refined = compile_density(problem, self.geometry, self.layout), True
