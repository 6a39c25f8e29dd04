"""Learned priors in a circular estimation task, against response strategies (Chalk, Seitz & Seriès, 2010).

Angles are in degrees from the centre of the stimulus distribution. Densities are evaluated on a grid.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
import pandas as pd

from trialwise.config.task import Task
from trialwise.observers.interface import Arrays, Family, Observer, Parameter

STEP = 3
GRID = np.arange(-180, 180, STEP, dtype=float)
LAPSES = Parameter(0.001, 0.4)
NOISES = {"sensory_sd": Parameter(3, 60, log=True), "motor_sd": Parameter(3, 40, log=True), "lapse": LAPSES}
PEAKS = {"peak": Parameter(5, 90), "prior_sd": Parameter(4, 60, log=True)}


def wrap(angle: Any) -> Any:
    return (angle + 180) % 360 - 180


def _bump(centres: Any, sd: Any) -> Any:
    """A von Mises distribution on the grid, in the last axis, for each centre."""
    heights = jnp.exp((jnp.cos(jnp.radians(GRID - jnp.asarray(centres)[..., None])) - 1) / jnp.radians(sd) ** 2)
    return heights / heights.sum(axis=-1, keepdims=True)


def _peaks(p: Arrays) -> Any:
    return _bump(jnp.stack([-p["peak"], p["peak"]]) if "peak" in p else p["prior_mean"][None], p["prior_sd"])


def _bayesian(p: Arrays) -> Any:
    """The response to each observation is the posterior's circular mean, with motor noise."""
    posterior = _bump(GRID, p["sensory_sd"]) * (_peaks(p).mean(axis=0) + 1e-12)
    return _bump(
        jnp.degrees(jnp.arctan2(posterior @ np.sin(np.radians(GRID)), posterior @ np.cos(np.radians(GRID)))),
        p["motor_sd"],
    )


def _guessing(p: Arrays, nearest: bool) -> Any:
    """On some trials the response is a draw from the expected directions: any, or those that fit the observation."""
    peaks, motor = _peaks(p), _bump(GRID, p["motor_sd"])
    odds = _bump(GRID, p["sensory_sd"]) @ peaks.T + 1e-12 if nearest else jnp.ones((len(GRID), 2))
    return (1 - p["reliance"]) * motor + p["reliance"] * (odds / odds.sum(axis=1, keepdims=True)) @ (peaks @ motor)


def _observer(parameters: dict[str, Parameter], respond: Callable[[Arrays], Any], stimuli: np.ndarray) -> Observer:
    def table(p: Arrays) -> Any:
        """P(response) for each stimulus when it is faint, for each when it is clear, and with no stimulus."""
        faint, clear = _bump(stimuli, p["sensory_sd"]) @ respond(p), _bump(stimuli, p["motor_sd"])
        absent = (
            _peaks(p).mean(axis=0) @ _bump(GRID, p["motor_sd"])
            if "prior_sd" in p
            else jnp.full(len(GRID), 1 / len(GRID))
        )
        return (1 - p["lapse"]) * jnp.vstack([faint, clear, absent]) + p["lapse"] / len(GRID)

    def row(trials: Arrays) -> Any:
        return jnp.where(
            trials["shown"], trials["direction"] + len(stimuli) * trials["clear"], 2 * len(stimuli)
        ).astype(int)

    def log_likelihood(p: Arrays, trials: Arrays) -> Any:
        # False detections are left out, as in the article, so that they test the fitted prior independently.
        column = jnp.round((wrap(trials["response"]) + 180) / STEP).astype(int) % len(GRID)
        return jnp.log(table(p)[row(trials), column] / STEP) * trials["shown"]

    def simulate(p: Arrays, trials: Arrays, rng: np.random.Generator) -> Arrays:
        cumulative = np.asarray(table({name: jnp.asarray(value) for name, value in p.items()})[row(trials)]).cumsum(
            axis=1
        )
        chosen = (cumulative < rng.random(len(cumulative))[:, None]).sum(axis=1) % len(GRID)
        return {"response": wrap(GRID[chosen] + STEP * rng.uniform(-0.5, 0.5, len(chosen)))}

    return Observer(parameters, log_likelihood, simulate)


def _directions(trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return np.unique(wrap(trials["stimulus"].fillna(0).round()), return_inverse=True)


def _models(trials: pd.DataFrame, _: Task) -> dict[str, Observer]:
    guesses = NOISES | PEAKS | {"reliance": Parameter(0, 1)}
    models: dict[str, tuple[dict[str, Parameter], Callable[[Arrays], Any]]] = {
        "no_prior": (NOISES, lambda p: _bump(GRID, p["motor_sd"])),
        "one_peak": (NOISES | {"prior_mean": Parameter(-90, 90), "prior_sd": Parameter(4, 120, log=True)}, _bayesian),
        "two_peaks": (NOISES | PEAKS, _bayesian),
        "guess_any_peak": (guesses, lambda p: _guessing(p, nearest=False)),
        "guess_nearest_peak": (guesses, lambda p: _guessing(p, nearest=True)),
    }
    return {name: _observer(*model, _directions(trials)[0]) for name, model in models.items()}


def _views(trials: pd.DataFrame, _: Task) -> pd.DataFrame:
    """Errors beyond 90° are taken as lapses."""
    faint = trials[trials["stimulus"].notna() & (trials["clear"] == 0)]
    error = wrap(faint["response"] - faint["stimulus"])
    direction = (
        wrap(faint["stimulus"]) if faint["stimulus"].nunique() <= 36 else (wrap(faint["stimulus"]) / 15).round() * 15
    )
    errors = (
        error[error.abs() < 90]
        .groupby([faint["participant"], direction.rename("x")])
        .agg(["mean", "std"])
        .groupby("x")
        .mean()
    )
    false = (
        ((wrap(trials["response"][trials["stimulus"].isna()]) / 16).round() * 16)
        .value_counts(normalize=True)
        .sort_index()
    )
    views = {"Bias (°)": errors["mean"], "Variability (SD, °)": errors["std"], "Share of false detections": false}
    return pd.concat(pd.DataFrame({"view": name, "x": y.index, "y": y.to_numpy()}) for name, y in views.items()).assign(
        series="", xlabel="Direction (°)"
    )


def _arrays(trials: pd.DataFrame) -> Arrays:
    return {"shown": trials["stimulus"].notna().to_numpy(), "direction": _directions(trials)[1]}


FAMILY = Family(
    columns=["stimulus", "clear"],
    responses=["response"],
    models=_models,
    views=_views,
    arrays=_arrays,
    binary=False,
    optional=("stimulus",),
)
