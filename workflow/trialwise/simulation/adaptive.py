"""Procedures that choose each level from the answers so far, for many observers at once."""

from typing import Any

import numpy as np
from scipy.special import entr, softmax

from trialwise.config.simulation import QuickChange
from trialwise.config.task import Staircase
from trialwise.psychometric import Psychometric


def staircase_move(
    streak: np.ndarray, correct: np.ndarray, rule: Staircase, down: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each staircase's move (-1 harder, 1 easier, 0 none), and its new run of like answers."""
    streak = np.where(correct, np.maximum(streak, 0) + 1, np.minimum(streak, 0) - 1)
    move = (-streak >= rule.up).astype(int) - (streak >= (rule.down if down is None else down))
    return move, streak * (move == 0)


class QuickChangePosterior:
    """qCD's posterior over a grid of exponential curves, for each observer.

    An answer depends on a curve only through its threshold at that moment, so the information that a level would give
    is computed on a histogram of those thresholds, and not on every curve.
    """

    SIDE, HALF_LIVES, BINS, LEVELS = 24, 12, 96, 40

    def __init__(self, settings: QuickChange, function: Psychometric, observers: int) -> None:
        low, high = np.log(sorted(settings.thresholds))
        side, half_lives = (
            np.exp(np.linspace(low, high, self.SIDE)),
            np.geomspace(*settings.half_lives, self.HALF_LIVES),
        )
        start, asymptote, half_life = (axis.ravel() for axis in np.meshgrid(side, side, half_lives))
        self.start, self.asymptote, self.half_life = (
            axis[asymptote <= start] for axis in (start, asymptote, half_life)
        )
        self.log_posterior = np.zeros((observers, len(self.start)))
        self.bins, self.levels = np.linspace(low, high, self.BINS), np.linspace(low - 0.5, high + 1, self.LEVELS)
        self.probability = lambda level, threshold: function.probability(
            level, threshold, settings.slope, settings.lapse
        )
        self.table = self.probability(self.levels, self.bins[:, None])

    def _thresholds(self, time: int) -> np.ndarray:
        return np.log(self.asymptote + (self.start - self.asymptote) * 2 ** (-time / self.half_life))

    def choose(self, time: int) -> np.ndarray:
        nearest = np.rint(np.interp(self._thresholds(time), self.bins, np.arange(self.BINS))).astype(int)
        histogram = np.array(
            [np.bincount(nearest, weights, self.BINS) for weights in softmax(self.log_posterior, axis=1)]
        )
        expected = histogram @ self.table
        information = entr(expected) + entr(1 - expected) - histogram @ (entr(self.table) + entr(1 - self.table))
        return np.exp(self.levels[information.argmax(axis=1)])

    def update(self, time: int, level: np.ndarray, correct: np.ndarray) -> np.ndarray:
        """Take in the answers, and give the posterior geometric mean of the first threshold."""
        p = self.probability(np.log(level)[:, None], self._thresholds(time))
        self.log_posterior += np.log(np.where(correct[:, None], p, 1 - p) + 1e-12)
        return np.exp(softmax(self.log_posterior, axis=1) @ np.log(self.start))
