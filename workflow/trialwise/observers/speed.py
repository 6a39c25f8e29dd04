"""A slow-speed prior whose mean drifts within and between sessions (after Sotiropoulos, Seitz & Seriès, 2011).

Lines move along their normal, or obliquely. The observer combines a noisy measure of the speed along the lines with a
normal prior (Weiss et al., 2002), and says "oblique" if the result is nearer the oblique one's. Speeds are in units
of that stimulus's, and the prior's SD is 1, since choices cannot tell it from the scale of the prior's mean.
"""

from typing import Any

import pandas as pd
from jax.scipy.special import ndtr

from trialwise.config.task import Task
from trialwise.errors import InputError
from trialwise.observers.interface import Arrays, Family, Observer, Parameter, binary

LAPSE = 0.01


def _probability(p: Arrays, trials: Arrays) -> Any:
    noise = p["noise"] * trials["faintness"]
    mean = p["prior_mean"] + p.get("within", 0) * trials["within"] + p.get("between", 0) * trials["earlier_sessions"]
    return LAPSE + (1 - 2 * LAPSE) * ndtr((trials["oblique"] - 0.5) / noise + (mean - 0.5) * noise)


def _models(trials: pd.DataFrame, _: Task) -> dict[str, Observer]:
    if (trials["level"] <= 0).any():
        raise InputError("`level` must be the contrast, above 0.")
    fixed = {"noise": Parameter(0.1, 5, log=True), "prior_mean": Parameter(-3, 3)}
    within, between = {"within": Parameter(-3, 3)}, {"between": Parameter(-1, 1)}
    models = {"fixed": fixed, "within": fixed | within, "between": fixed | between, "both": fixed | within | between}
    return {name: binary(parameters, _probability) for name, parameters in models.items()}


def _arrays(trials: pd.DataFrame) -> Arrays:
    own = trials.groupby(["participant", "session"])
    return {
        "faintness": (trials["level"].min() / trials["level"]).to_numpy(),
        "within": (own.cumcount() / (own["level"].transform("size") - 1).clip(lower=1)).to_numpy(),
        "earlier_sessions": trials["session"].cat.codes.to_numpy(float),
    }


def _views(trials: pd.DataFrame, _: Task) -> pd.DataFrame:
    arrays = _arrays(trials)
    x = arrays["earlier_sessions"] + 0.8 + 0.4 * (arrays["within"] > 0.5)
    table = trials.assign(x=x, series=trials["level"].map("Contrast {:g}".format))
    return (
        table.groupby(["series", "x"])["response"]
        .mean()
        .reset_index(name="y")
        .assign(view="Share seen as oblique", xlabel="Session, first and second half")
    )


FAMILY = Family(
    columns=["level", "oblique"],
    responses=["response"],
    models=_models,
    views=_views,
    arrays=_arrays,
    nested=True,
    remembers=True,
)
