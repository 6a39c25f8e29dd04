"""Simulated two-choice observers with known thresholds, written without the package."""

import numpy as np
import pandas as pd


def accuracy(level, threshold, slope=2.0, lapse=0.02, criterion=0.75):
    """A Weibull function that passes `criterion` at the threshold, lapses included."""
    at_threshold = -np.log(1 - (criterion - 0.5) / (0.5 - lapse))
    return 0.5 + (0.5 - lapse) * (1 - np.exp(-at_threshold * (level / threshold) ** slope))


def _trials(level, correct):
    """Arrays of participants x sessions x runs x trials, as a table."""
    index = np.indices(correct.shape).reshape(4, -1) + 1
    table = pd.DataFrame(dict(zip(["participant", "session", "run", "trial"], index, strict=True)))
    return table.assign(level=np.broadcast_to(level, correct.shape).ravel(), correct=correct.ravel().astype(int))


def constant_stimuli(thresholds, levels, repeats=30, slope=2.0, lapse=0.0, seed=0):
    """`thresholds` has a row for each participant, and a column for each session."""
    level = np.tile(levels, repeats)
    p = accuracy(level, np.asarray(thresholds, float)[:, :, None, None], slope, lapse)
    return _trials(level, np.random.default_rng(seed).random(p.shape) < p)


def staircases(thresholds, start, *, runs=4, trials=80, down=3, limit=np.inf, slope=2.0, catch=None, seed=0):
    """n-down-1-up runs in steps of 25%. `catch` is the share of trials that are catch trials, and their level."""
    rng, true = np.random.default_rng(seed), np.asarray(thresholds, float)[:, :, None]
    shape = (*true.shape[:2], runs)
    track, streak = np.full(shape, float(start)), np.zeros(shape, int)
    share, catch_level = catch or (0, 1)
    levels, answers, catches = [], [], []
    for _ in range(trials):
        is_catch = rng.random(shape) < share
        levels.append(np.where(is_catch, catch_level, track))
        right = rng.random(shape) < accuracy(levels[-1], true, slope, criterion=0.5 ** (1 / max(down, 2)))
        streak = np.where(is_catch, streak, (streak + 1) * right)
        step = np.select([is_catch, ~right, streak == down], [1, 1.25, 0.8], 1)
        track, streak = np.minimum(track * step, limit).round(9), streak % down
        answers.append(right)
        catches.append(is_catch)
    table = _trials(np.stack(levels, -1), np.stack(answers, -1))
    return table.assign(catch=np.stack(catches, -1).ravel().astype(int)) if catch else table
