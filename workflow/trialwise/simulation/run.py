"""Any observer in any procedure that suits it."""

import zlib
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from trialwise.config.simulation import CurveObserver, FamilyObserver, Phase, Simulation
from trialwise.config.task import Task
from trialwise.errors import InputError, Problems
from trialwise.psychometric import Psychometric
from trialwise.simulation import networks
from trialwise.simulation.adaptive import QuickChangePosterior, staircase_move
from trialwise.simulation.bspl import bspl
from trialwise.simulation.descriptive import curve_observer, family_observer
from trialwise.simulation.observer import Columns, Respond, Setting
from trialwise.simulation.reweighting import reweighting
from trialwise.simulation.schedule import schedule

LEARNERS: dict[str, Callable[[Setting], Respond]] = {
    "bspl": bspl,
    "bspl_sigmoid": partial(bspl, sigmoid=True),
    "ahrm": reweighting,
    "irt": partial(reweighting, invariant=True),
    "category": networks.category,
    "vector_addition": networks.vector_addition,
    "network": networks.network,
}


class _Levels:
    """The state of the staircases and of qCD, which carries over sessions and phases."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.who = setting, np.arange(setting.observers)
        self.log_levels = np.full((setting.observers, setting.trials["run"].max() + 1), np.nan)
        self.streaks = np.zeros(self.log_levels.shape, int)
        self.posterior: QuickChangePosterior | None = None
        self.tracked = 0

    def choose(self, phase: Phase, trial: Columns) -> np.ndarray:
        if phase.qcd and not self.posterior:
            function = Psychometric("weibull", self.setting.task.chance or 0, self.setting.task.threshold_accuracy)
            self.posterior = QuickChangePosterior(phase.qcd, function, self.setting.observers)
        if phase.staircase:
            return 10 ** np.nan_to_num(self.log_levels[self.who, trial["run"]], nan=np.log10(phase.staircase.start))
        return self.posterior.choose(self.tracked) if phase.qcd and self.posterior else trial["level"]

    def update(self, phase: Phase, trial: Columns, answer: Columns) -> Columns:
        if "correct" not in answer:
            raise InputError("this observer's answers are not right or wrong, so it cannot run in a staircase or qCD.")
        correct = answer["correct"].astype(bool)
        if rule := phase.staircase:
            own = self.who, trial["run"]
            move, self.streaks[own] = staircase_move(
                self.streaks[own], correct, rule, trial["down"] if "down" in phase.factors else None
            )
            moved = np.log10(trial["level"]) + rule.step * np.where(move > 0, rule.step_ratio, move)
            self.log_levels[own] = np.minimum(moved, np.log10(rule.highest or 1e12))
        if not (phase.qcd and self.posterior):
            return {}
        self.tracked += 1
        return {"qcd_start": self.posterior.update(self.tracked - 1, trial["level"], correct)}


def simulate(simulation: Simulation, task: Task, rng: np.random.Generator) -> pd.DataFrame:
    """One group's trials, with each participant's `true_` parameters."""
    trials, observer = schedule(simulation.procedure, simulation.participants, rng), simulation.observer
    adaptive = trials["phase"].isin(
        [n for n, phase in enumerate(simulation.procedure, 1) if phase.staircase or phase.qcd]
    )
    if adaptive.any():
        trials["level"] = trials.get("level", pd.Series(1.0, trials.index)).mask(adaptive, 1.0)
    setting = Setting(
        trials=trials,
        observers=simulation.participants,
        given=observer.parameters,
        task=task,
        rng=rng,
        adaptive=bool(adaptive.any()),
    )
    if isinstance(observer, CurveObserver):
        respond = curve_observer(observer, setting)
    elif isinstance(observer, FamilyObserver):
        respond = family_observer(observer, setting)
    else:
        respond = LEARNERS[observer.model](setting)

    columns = {str(name): setting.by_observer(values).T.copy() for name, values in trials.items()}
    levels, answers = _Levels(setting), {}  # type: ignore[var-annotated]
    for index in range(setting.length):
        trial = {name: values[index] for name, values in columns.items()}
        phase = simulation.procedure[trial["phase"][0] - 1]
        if index and trial["session"][0] != columns["session"][index - 1, 0]:
            levels.streaks[:] = 0
        if phase.staircase or phase.qcd:
            trial["level"] = levels.choose(phase, trial)
        answer = respond(index, trial)
        if phase.staircase or phase.qcd:
            answer |= levels.update(phase, trial, answer)
        if setting.adaptive:
            answer = answer | {"level": trial["level"]}
        for name, values in answer.items():
            if name not in answers:
                answers[name] = np.full((setting.length, setting.observers), np.nan)
            answers[name][index] = values
    truths = {f"true_{name}": np.repeat(setting.drawn[name], setting.length) for name in observer.parameters}
    return trials.assign(**{name: values.T.ravel() for name, values in answers.items()}, **truths)


def simulate_groups(simulations: dict[str, Simulation], task: Task, seed: int) -> pd.DataFrame:
    """Each group has its own stream of random numbers, so adding one leaves the others as they were."""
    parts, problems = [], Problems()
    for group, simulation in simulations.items():
        with problems.gather(f"simulations.{group}"):
            trials = simulate(simulation, task, np.random.default_rng([seed, zlib.crc32(group.encode())]))
            parts.append(
                trials.assign(group=group, participant=f"{group}_" + (trials["participant"] + 1).astype("str"))
            )
    problems.stop()
    return pd.concat(parts, ignore_index=True)
