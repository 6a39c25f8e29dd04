"""Learning to combine probabilistic cues: the delta rule, tallying and take-the-best (Dekker, 2021, chapter 3).

Both options' weights are updated on every trial, so only their difference matters. It is learned toward 1 or -1.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from trialwise.config.scores import Weights
from trialwise.config.task import Task
from trialwise.errors import InputError
from trialwise.observers.interface import Arrays, Family, Observer, Parameter, binary
from trialwise.scores.from_trials import weights
from trialwise.tables import natural_key

SCANNED = 120


def _names(trials: pd.DataFrame) -> list[str]:
    return sorted((name for name in trials if name.startswith("cue_")), key=natural_key)


def _best(q: Any, cues: Any, k: Any) -> Any:
    """How many copies of each cue are among the k strongest shown. Ties go to the cue that is listed first."""
    strength, order = jnp.abs(q), np.arange(len(q))
    stronger = (strength > strength[:, None]) | ((strength == strength[:, None]) & (order < order[:, None]))
    return jnp.clip(k - (stronger * cues).sum(axis=1), 0, cues)


def _learner(tallies: bool = False, teaches_only_used: bool = False) -> Callable[[Arrays, Arrays], Any]:
    def probability(p: Arrays, trials: Arrays) -> Any:
        def trial(q: Any, shown: tuple[Any, Any]) -> tuple[Any, Any]:
            cues, outcome = shown
            used = _best(q, cues, p["k"]) if "k" in p else cues
            taught = used if teaches_only_used else cues
            value = (used * (jnp.sign(q) if tallies else q)).sum()
            return q + p["rate"] * (2 * outcome - 1 - (q * taught).sum()) * taught, value

        values = jax.lax.scan(trial, jnp.zeros(trials["cues"].shape[1]), (trials["cues"], trials["outcome"]))[1]
        return jax.nn.sigmoid(p["sharpness"] * values)

    return probability


def _models(trials: pd.DataFrame, _: Task) -> dict[str, Observer]:
    cues = trials[_names(trials)]
    if not trials["outcome"].isin([0, 1]).all() or (cues < 0).any().any() or cues.sum(axis=1).max() < 2:
        raise InputError("`outcome` must be 0 or 1, and each `cue_` column a count, with several cues in some trials.")
    # A higher rate would overshoot, and the weights would swing ever wider.
    fastest, sharpness = 1 / (cues**2).sum(axis=1).max(), {"sharpness": Parameter(0.05, 30, log=True)}
    smooth, rough = ({"rate": Parameter(0.002, fastest, log=True, scan=scan)} | sharpness for scan in (0, SCANNED))
    k = {"k": Parameter(0.5, cues.sum(axis=1).max(), scan=SCANNED // 4)}
    return {
        "delta_rule": binary(smooth, _learner()),
        "tallying": binary(rough, _learner(tallies=True)),
        "best_all": binary(rough | k, _learner()),
        "best_used": binary(rough | k, _learner(teaches_only_used=True)),
    }


def _weights(trials: pd.DataFrame) -> pd.DataFrame:
    score = Weights(measure="weights", of="response", predictors=_names(trials), l2=1)
    return weights(score, trials.assign(excluded=None)).drop(columns="intercept")


def _scores(trials: pd.DataFrame) -> pd.DataFrame:
    """Each cue's weight, and their mean in the right direction. Cues run from the most against to the most for."""
    names = _names(trials)
    signs = np.sign(np.arange(len(names)) - (len(names) - 1) / 2)
    found = _weights(trials)
    ordered = (trials[names] @ signs).groupby(trials["participant"]).corr(trials["outcome"]) > 0
    return found.add_prefix("weight_").assign(total_weight=(found @ signs / len(names)).where(ordered))


def _views(trials: pd.DataFrame, _: Task) -> pd.DataFrame:
    cues = trials[_names(trials)]
    fitted = pd.DataFrame(
        {
            "view": "Weight",
            "xlabel": "Cue",
            "x": np.arange(cues.shape[1]) + 1,
            "y": _weights(trials).mean().to_numpy(),
            "series": "",
        }
    )
    table = trials.assign(
        y=trials["response"] == trials["outcome"],
        x=trials["session"].cat.codes + 1,
        series=np.where(cues.sum(axis=1) > 1, "Several cues", "One cue"),
    )
    return pd.concat(
        [
            fitted,
            table.groupby(["series", "x"])["y"].mean().reset_index().assign(view="Share rewarded", xlabel="Session"),
        ]
    )


FAMILY = Family(
    columns=["cue_*", "outcome"],
    responses=["response"],
    models=_models,
    views=_views,
    arrays=lambda trials: {"cues": trials[_names(trials)].to_numpy(float)},
    scores=_scores,
    remembers=True,
)
