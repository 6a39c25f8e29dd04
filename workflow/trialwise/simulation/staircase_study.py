"""Simulated learners in a pre-test, training and post-test design, measured with staircases."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from trialwise.config.task import Staircase
from trialwise.models.terms.curves import EXPONENTIAL
from trialwise.psychometric import Psychometric
from trialwise.simulation.adaptive import staircase_move


@dataclass(frozen=True)
class Population:
    """Who the learners are. Spreads are SDs of log10 values."""

    starts: dict[str, float] = field(default_factory=lambda: {"0": 3.5, "25": 8.5})
    """Each condition's median threshold on the first trial. One group trains on each."""
    per_group: int = 15
    ratios: tuple[float, ...] = (1.8, 1.8)
    """Each group's median start over end."""
    half_lives: tuple[float, ...] = (400, 400)
    end_time: float = 2500
    """The trial at which `end` is defined."""
    start_spread: float = 0.12
    condition_spread: float = 0.04
    learning_spread: float = 0.07
    half_life_spread: float = 0.12
    day_spread: float = 0.04
    start_with_learning: float = 0.0
    """The correlation of log start with log ratio."""
    transfer: float = 0.5
    """The share of the log change that carries over to untrained conditions."""
    transfer_spread: float = 0.03
    slope: float = 2.0
    lapses: tuple[float, float] = (0.03, 0.01)
    """At the start and at the end."""


@dataclass(frozen=True)
class Protocol:
    """By default that of Lengyel and Fiser's (2019) between-subject orientation experiment."""

    days: int = 5
    test_runs: int = 5
    training_runs: int = 10
    staircase: Staircase = field(default_factory=lambda: Staircase(down=3, up=1, last_reversals=6))
    reversals: int = 10
    step: float = 0.05
    """In log10 units."""
    longest_run: int = 200


def draw_learners(population: Population, rng: np.random.Generator) -> pd.DataFrame:
    """Each participant's true parameters."""
    group = np.repeat(np.arange(len(population.starts)), population.per_group)
    level, learning, pace, *rest = rng.normal(size=(6, len(group)))
    learning = population.start_with_learning * level + np.sqrt(1 - population.start_with_learning**2) * learning
    medians = np.array(list(population.starts.values()))
    own = 10 ** (population.start_spread * level)
    start = medians[group] * own * 10 ** (population.condition_spread * rest[0])
    log_ratio = np.log10(population.ratios)[group] + population.learning_spread * learning
    untrained = np.roll(medians, -1)[group] * own * 10 ** (population.condition_spread * rest[1])
    return pd.DataFrame(
        {
            "participant": [f"{number + 1:02}" for number in range(len(group))],
            "group": np.array(list(population.starts))[group],
            "untrained": np.roll(list(population.starts), -1)[group],
            "start": start,
            "end": start / 10**log_ratio,
            "half_life": np.array(population.half_lives)[group] * 10 ** (population.half_life_spread * pace),
            "untrained_start": untrained,
            "untrained_end": untrained / 10 ** (population.transfer * log_ratio + population.transfer_spread * rest[2]),
        }
    )


def simulate_study(population: Population, protocol: Protocol, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials, in each participant's time order, and the learners' true parameters."""
    rng = np.random.default_rng(seed)
    learners = draw_learners(population, rng)
    n, rule = len(learners), protocol.staircase
    observer = Psychometric("weibull", 0.5, rule.convergence)
    half_life = learners["half_life"].to_numpy() / population.end_time
    conditions = {"group": "", "untrained": "untrained_"} if len(population.starts) > 1 else {"group": ""}
    # Each run begins at twice the threshold that the one before it found.
    first_level = {role: 2 * learners[role].map(population.starts).to_numpy() for role in conditions}
    practice = np.zeros(n)
    rows = []
    for day in range(1, protocol.days + 1):
        state = population.day_spread * np.log(10) * rng.normal(size=n)
        is_test = day in (1, protocol.days)
        for run, role in enumerate(
            list(conditions) * protocol.test_runs if is_test else ["group"] * protocol.training_runs, 1
        ):
            start, end = (learners[conditions[role] + name].to_numpy() for name in ("start", "end"))
            steps, streak, direction, turns, total = np.zeros((5, n))
            for trial in range(1, protocol.longest_run + 1):
                if not (going := turns < protocol.reversals).any():
                    break
                level = np.round(first_level[role] * 10 ** (protocol.step * steps), 3)
                progress = EXPONENTIAL.progress(practice / population.end_time, half_life=half_life)
                lapse = np.maximum(population.lapses[0] + np.diff(population.lapses) * progress, 0)
                threshold = np.log(np.maximum(start + (end - start) * progress, end / 100)) + state
                correct = rng.random(n) < observer.probability(np.log(level), threshold, population.slope, lapse)
                rows.append(
                    np.stack(np.broadcast_arrays(np.arange(n), day, run, role == "group", trial, level, correct))[
                        :, going
                    ]
                )
                practice += going * (role == "group")
                move, streak = staircase_move(streak, correct, rule)
                move = going * move
                turned = move * direction < 0
                turns, total = turns + turned, total + turned * steps
                steps, direction = steps + move, np.where(move, move, direction)
            first_level[role] = 2 * first_level[role] * 10 ** (protocol.step * total / np.maximum(turns, 1))
    table = np.concatenate(rows, axis=1)
    who, day, run, trained, trial, level, correct = table[:, np.argsort(table[0], kind="stable")]
    own = learners.iloc[who.astype(int)].reset_index(drop=True)
    trials = own[["participant", "group"]].assign(
        session=day,
        condition=own["group"].where(trained == 1, own["untrained"]),
        run=run,
        trial=trial,
        level=level,
        correct=correct,
    )
    return trials.astype(dict.fromkeys(["session", "run", "trial", "correct"], int)), learners
