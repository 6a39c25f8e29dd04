"""The perceptual template model (Dosher & Lu, 1999), and the linear amplifier as its baseline."""

from typing import Any

import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax.scipy.special import ndtr

from trialwise.config.task import PsychometricFit, Task
from trialwise.errors import InputError
from trialwise.observers.interface import Arrays, Family, Observer, Parameter, binary
from trialwise.tables import OK
from trialwise.thresholds.fits import fit_cells

LAPSE = 0.01
MECHANISMS = {
    "no_learning": [],
    "enhancement": ["additive_change"],
    "exclusion": ["external_change"],
    "multiplicative": ["multiplicative_change"],
    "enhancement_exclusion": ["additive_change", "external_change"],
    "all_three": ["additive_change", "external_change", "multiplicative_change"],
}


def d_prime(p: Arrays, contrast: Any, noise: Any, late: Any) -> Any:
    """Learning multiplies each kind of noise by its `_change`. `additive` is in units of contrast."""
    power = 2 * p.get("exponent", 1.0)
    additive, external, multiplicative = (
        1 + late * (p.get(f"{kind}_change", 1) - 1) for kind in ("additive", "external", "multiplicative")
    )
    signal, passed = (jnp.exp(power * jnp.log(value + 1e-12)) for value in (p["gain"] * contrast, external * noise))
    induced = (multiplicative * p.get("multiplicative", 0)) ** 2 * (signal + passed)
    return jnp.sqrt(signal / (passed + induced + additive**2 * p["additive"] ** power))


def _models(trials: pd.DataFrame, task: Task) -> dict[str, Observer]:
    if (
        not task.chance
        or not (trials["noise"] > 0).any()
        or (trials[["noise", "level"]] < 0).any().any()
        or not trials["late"].isin([0, 1]).all()
    ):
        raise InputError(
            "this needs `task.chance`, `level` and `noise` as contrasts of 0 or more, and `late` as 0 or 1."
        )
    choices, most = round(1 / task.chance), trials["noise"].max()
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)

    def probability(p: Arrays, trials: Arrays) -> Any:
        d = d_prime(p, trials["level"], trials["noise"], trials["late"])
        right = (
            ndtr(d / 2)
            if choices == 2
            else ndtr(nodes + d[..., None] / np.sqrt(2)) ** (choices - 1) @ (weights / weights.sum())
        )
        return (1 - 2 * LAPSE) * right + 2 * LAPSE / choices

    linear = {"gain": Parameter(0.1, 20, log=True), "additive": Parameter(most / 300, most * 3, log=True)}
    template = linear | {"exponent": Parameter(1, 4, recoverable=False), "multiplicative": Parameter(0, 0.7)}
    change = Parameter(0.02, 2, log=True)
    models = {name: template | dict.fromkeys(changes, change) for name, changes in MECHANISMS.items()}
    models["linear_amplifier"] = linear | dict.fromkeys(MECHANISMS["enhancement_exclusion"], change)
    return {name: binary(parameters, probability, "correct") for name, parameters in models.items()}


def _views(trials: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Threshold against external noise, at two criteria. No noise is drawn at half of the least."""
    by_noise = trials.assign(session=trials["late"], condition=trials["noise"], excluded=None)
    parts, plain = [], Task(chance=task.chance)
    for share in (0.414, 0.587):  # with two choices, where 2-down-1-up and 3-down-1-up staircases converge
        criterion = (task.chance or 0) + share * (1 - (task.chance or 0))
        fits = fit_cells(
            by_noise,
            plain,
            PsychometricFit(method="psychometric", criterion=criterion, max_lapse=0.02),
            intervals=False,
        )
        means = np.exp(
            np.log(fits["threshold"].where(fits["status"] == OK)).groupby([fits["session"], fits["condition"]]).mean()
        ).reset_index(name="y")
        x = means["condition"].clip(lower=means["condition"][means["condition"] > 0].min() / 2)
        parts.append(
            means.assign(view=f"Threshold at {criterion:.1%}", series=np.where(means["session"], "Late", "Early"), x=x)
        )
    return pd.concat(parts).assign(xlabel="External noise")


FAMILY = Family(
    columns=["level", "noise", "late"], responses=["correct"], models=_models, views=_views, nested=True, log_axes=True
)
