"""Simulated learners, written from the textbook equations and not from the package's."""

import numpy as np
import pandas as pd
from helpers import study_of
from trialwise.config.project import Sampler
from trialwise.models.terms.problem import prepare

SAMPLER = Sampler(chains=2, warmup=200, draws=700)


def design(people=8, trials=300, sessions=1, seed=0):
    """A table of trials, its `t`, each trial's participant as a standard normal `own`, and a generator."""
    rng = np.random.default_rng(seed)
    who, t = np.repeat(np.arange(people), trials), np.tile(np.arange(trials), people)
    own = rng.normal(size=(3, people))
    table = pd.DataFrame({"participant": who, "session": t * sessions // trials + 1})
    return table, t, (own - own.mean(axis=1, keepdims=True))[:, who], rng


def exponential(t, start, end, half_life, last):
    return start + (end - start) * (1 - 2 ** (-t / half_life)) / (1 - 2 ** (-last / half_life))


def weibull_trials(table, threshold, rng, lapse=0.02):
    """Answers around a threshold at 75% correct."""
    level = np.round(np.median(threshold) * np.exp(rng.uniform(-1.2, 1.8, len(table))), 6)
    return table.assign(
        level=level,
        correct=1 * (rng.random(len(table)) < 0.5 + (0.5 - lapse) * (1 - 0.5 ** ((level / threshold) ** 2))),
    )


def _study(table, model, task, sampler=SAMPLER):
    own = study_of(table, f"task: {{{task}}}\nstandard: []\nlearning: {{m: {{{model}}}}}")
    own.dataset.sampler, own.threads = sampler, 1
    return own


def problem(table, model="", task="chance: 0.5"):
    own = _study(table, model, task)
    return prepare(own.dataset.learning["m"], *own.model_inputs, own.dataset.task)


def fit(table, model="", task="chance: 0.5", sampler=SAMPLER):
    return _study(table, model, task, sampler).fit("m")


def effect(fitted, parameter, term="population"):
    effects = fitted.effects.set_index(["parameter", "term"]).sort_index()
    return effects.loc[parameter, term]


def assert_recovers(fitted, within=0.35, **truths):
    """The truth lies within 3 posterior SDs, and the interval is no wider than ± `within` of it."""
    assert fitted.status == "ok", fitted.about.note
    for parameter, truth in truths.items():
        row = effect(fitted, parameter)
        assert (
            row["median"] - 1.53 * (row["median"] - row["low"])
            < truth
            < row["median"] + 1.53 * (row["high"] - row["median"])
        ), row
        assert row["high"] - row["low"] < 2 * within * abs(truth), row
