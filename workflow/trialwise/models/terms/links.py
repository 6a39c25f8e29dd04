"""Links: how a trial depends on the quantities that may change with learning.

A link sees each trial as one continuous value, its `axis` (a level, or a response), and one binary `answer`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy.special

from trialwise import densities
from trialwise.config.learning import LearningModel
from trialwise.config.task import Task
from trialwise.errors import InputError
from trialwise.expressions import numbers, truth
from trialwise.models.terms.quantities import Quantity
from trialwise.psychometric import Psychometric, signed_choice
from trialwise.scales import LOG_OF_ZERO, Scale

type Values = dict[str, Any]

# Slopes that rise about as fast as a Weibull function's usual 2, on log levels.
USUAL_SLOPE = {"weibull": 2.0, "logistic": 3.0, "normal": 1.8}
# Prior SDs of how much the log slope and the log odds of a lapse change with training.
SLOPE_CHANGE, LAPSE_CHANGE = 0.35, 1.4


@dataclass
class Link:
    quantities: dict[str, Quantity]
    """The first is the one that `start` and `end` refer to."""
    log_likelihood: Callable[[Values, Any, Any, Any, Any], Any]
    """(quantities, axis, answer, xp, special)."""
    simulate: Callable[[Values, np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]
    """New (axis, answer) for trials with these quantities and this axis."""
    axis: np.ndarray
    answer: np.ndarray
    checks: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]
    """Values of (axis, answer) whose means a predictive check compares."""
    also_changes: tuple[str, ...] = ()
    is_binary: bool = False
    axis_is_stimulus: bool = False
    checked_trials: int = 100_000
    log_jacobian: Any = 0.0
    """Turns the log-likelihood into a density in the user's units, so that links can be compared."""


@dataclass
class Context:
    trials: pd.DataFrame
    task: Task
    model: LearningModel
    column: str
    """The column that the link predicts."""
    better: Literal["lower", "higher"] | None
    """Which of that column's values are better."""
    function: str
    """The psychometric function, for a link that has one."""


def _rounded(values: Any) -> np.ndarray:
    """Rounding makes the model's data, and so its draws, identical whatever the user's units."""
    return np.round(np.asarray(values, float), 8)


def _binary(
    quantities: dict[str, Quantity],
    probability: Callable[..., Any],
    axis: Any,
    answer: pd.Series,
    name: str,
    **rest: Any,
) -> Link:
    def log_likelihood(q: Values, axis: Any, answer: Any, xp: Any, special: Any) -> Any:
        return xp.log(1e-13 + (1 - answer) + (2 * answer - 1) * probability(q, axis, xp, special))

    def simulate(q: Values, axis: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        p = probability(q, axis, np, scipy.special) + np.zeros_like(axis)
        return axis, (rng.random(p.shape) < p) * 1.0

    checks = {name: lambda axis, answer: answer}
    return Link(
        quantities, log_likelihood, simulate, _rounded(axis), truth(answer).to_numpy(), checks, is_binary=True, **rest
    )


def _lapse(context: Context) -> Quantity:
    top = context.model.max_lapse
    return Quantity("logit", min(0.02, top / 2), spread=1, sd=0.7, top=top, change_spread=LAPSE_CHANGE)


def psychometric(context: Context) -> Link:
    task, function = context.task, context.function
    scale = Scale(task.scale, task.harder)
    if task.chance is None or task.chance + context.model.max_lapse > 0.99:
        raise InputError("this link needs `task.chance`, and room above it for `max_lapse`.")
    curve = Psychometric(function, task.chance, task.threshold_accuracy)
    levels = context.trials["level"]
    ease, tested = scale.ease(levels), scale.measurable(levels)
    if not tested.any():
        raise InputError("every level is 0.")
    centre, width = ease[tested].median(), ease[tested].std()
    if scale.multiplicative:
        axis = (ease - centre).where(tested, scale.sign * LOG_OF_ZERO)
        threshold = Quantity("log", 1, spread=1, sd=0.5, unit=np.exp(scale.sign * centre), is_db=task.scale == "db")
        slope = Quantity("log", USUAL_SLOPE[function], spread=0.8, sd=0.25, change_spread=SLOPE_CHANGE)
    else:
        width = width if width > 0 else abs(centre) or 1
        axis = (ease - centre) / width
        threshold = Quantity("identity", 0, spread=2, sd=1, unit=width, origin=scale.sign * centre)
        slope = Quantity("log", USUAL_SLOPE[function] / 2, spread=1, sd=0.4, unit=1 / width, change_spread=SLOPE_CHANGE)

    def probability(q: Values, axis: Any, xp: Any, special: Any) -> Any:
        position = scale.sign * (xp.log(q["threshold"]) if scale.multiplicative else q["threshold"])
        return curve.probability(axis, position, q["slope"], q["lapse"], xp, special)

    quantities = {"threshold": replace(threshold, better=task.harder), "slope": slope, "lapse": _lapse(context)}
    answer = context.trials[context.column]
    return _binary(
        quantities, probability, axis, answer, "accuracy", also_changes=("slope", "lapse"), axis_is_stimulus=True
    )


def choice(context: Context) -> Link:
    """A response of 1 or 0 on a signed level. The threshold is the distance from the bias at which the response on
    that side is given as often as the criterion says, lapses apart."""
    function, criterion = context.function, context.task.criterion or 0.75
    levels = context.trials["level"]
    unit = levels.std()
    if not unit > 0 or criterion <= 0.5:
        raise InputError("a choice needs more than one level, and a criterion above 0.5.")
    if levels.corr(response := truth(context.trials[context.column])) < -4 / np.sqrt(len(levels)):
        raise InputError("a `response` of 1 must go with higher levels. Map `response: not ...`, or negate the level.")
    quantities = {
        "threshold": Quantity("log", 0.5, spread=1, sd=0.5, unit=unit, better="lower"),
        "bias": Quantity("identity", float(_rounded(levels.mean() / unit)), spread=0.5, sd=0.3, unit=unit),
        "lapse": _lapse(context),
    }
    if function == "weibull":
        quantities["slope"] = Quantity("log", 1.5, spread=0.4, sd=0.2)

    def probability(q: Values, axis: Any, xp: Any, special: Any) -> Any:
        distance = (axis - q["bias"]) / q["threshold"]
        return signed_choice(function, criterion, distance, q.get("slope"), q["lapse"], xp, special)

    return _binary(
        quantities, probability, levels / unit, response, "share of 1", also_changes=("lapse",), axis_is_stimulus=True
    )


def accuracy(context: Context) -> Link:
    """The share of 1s in a column of 0s and 1s, which is `correct` unless the model names another."""
    answer, is_accuracy = context.trials[context.column], context.column == "correct"
    median = (1 + (context.task.chance or 0)) / 2 if is_accuracy else 0.5
    quantities = {"accuracy": Quantity("logit", median, spread=1.5, sd=0.8, better=context.better)}
    check = "accuracy" if is_accuracy else context.column
    return _binary(quantities, lambda q, *_: q["accuracy"], np.zeros(len(answer)), answer, check)


def detection(context: Context) -> Link:
    """Equal-variance signal detection: `response` is 1 for yes, and `signal` 1 when there was one."""
    quantities = {
        "d_prime": Quantity("identity", 1, spread=1.5, sd=0.7, better="higher"),
        "criterion": Quantity("identity", 0, spread=0.7, sd=0.4),
    }

    def probability(q: Values, axis: Any, xp: Any, special: Any) -> Any:
        return special.ndtr(q["d_prime"] * axis - q["criterion"])

    axis = truth(context.trials["signal"]) - 0.5
    return _binary(quantities, probability, axis, context.trials[context.column], "share of yes", axis_is_stimulus=True)


def _continuous(
    context: Context, axis: Any, value: Callable[[Any], Any], draw: Callable[..., Any], **rest: Any
) -> Link:
    def simulate(q: Values, axis: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        drawn = draw({name: np.broadcast_arrays(values, axis, *q.values())[0] for name, values in q.items()}, rng)
        return drawn, np.ones_like(drawn)

    slow = np.quantile(axis, 0.9)
    checks = {
        context.column: lambda axis, _: value(axis),
        "share in the top tenth": lambda axis, _: (axis > slow) * 1.0,
    }
    return Link(simulate=simulate, axis=_rounded(axis), answer=np.ones(len(axis)), checks=checks, **rest)


def _response(context: Context, positive: bool) -> pd.Series:
    values = numbers(context.trials[context.column])
    if positive and (values <= 0).any():
        raise InputError(
            f"this link needs `{context.column}` above 0. Exclude the other trials, or use `link: normal`."
        )
    if not values.std() > 0:
        raise InputError(f"`{context.column}` does not vary. Check which column is mapped to it.")
    return values


def normal(context: Context, heavy_tailed: bool = False) -> Link:
    values = _response(context, positive=False)
    origin, unit = values.mean(), values.std()
    jacobian = float(np.log(unit))
    quantities = {
        "mean": Quantity("identity", 0, spread=4, sd=1, effects=1, unit=unit, origin=origin, better=context.better),
        "sigma": Quantity("log", 0.7, spread=1, sd=0.4, unit=unit),
    }
    if heavy_tailed:
        quantities["df"] = Quantity("log", 6, spread=0.8, sd=0.3, varies=False)

    def log_likelihood(q: Values, axis: Any, _: Any, xp: Any, special: Any) -> Any:
        if heavy_tailed:
            return densities.student(axis, q["mean"], q["sigma"], q["df"], xp, special)
        return densities.normal(axis, q["mean"], q["sigma"], xp)

    def draw(q: Values, rng: np.random.Generator) -> Any:
        return q["mean"] + q["sigma"] * (rng.standard_t(q["df"]) if heavy_tailed else rng.normal(size=q["mean"].shape))

    link = _continuous(
        context,
        (values - origin) / unit,
        lambda axis: origin + unit * axis,
        draw,
        quantities=quantities,
        log_likelihood=log_likelihood,
    )
    # Errors and other outcomes that nobody gave a link mostly spread less as they fall.
    also_changes = () if context.model.link else ("sigma",)
    return replace(link, log_jacobian=-jacobian, also_changes=also_changes)


def lognormal(context: Context) -> Link:
    values = _response(context, positive=True)
    unit, width = values.median(), float(_rounded(np.log(values).std()))
    quantities = {
        "median": Quantity(
            "log", 1, spread=max(1, width), sd=max(0.4, width / 2), effects=0.5, unit=unit, better=context.better
        ),
        "sigma": Quantity("log", 0.8 * width, spread=0.8, sd=0.4),
    }
    link = _continuous(
        context,
        np.log(values / unit),
        lambda axis: unit * np.exp(axis),
        lambda q, rng: rng.normal(np.log(q["median"]), q["sigma"]),
        quantities=quantities,
        log_likelihood=lambda q, axis, _, xp, special: densities.normal(axis, xp.log(q["median"]), q["sigma"], xp),
    )
    return replace(link, log_jacobian=-np.log(values.to_numpy()))


def exgaussian(context: Context) -> Link:
    values = _response(context, positive=True)
    unit = values.median()
    width = float(_rounded(values.std() / unit))
    quantities = {
        "mu": Quantity("log", 0.8, spread=0.7, sd=0.3, effects=0.5, unit=unit, better=context.better),
        "sigma": Quantity("log", width / 3, spread=0.8, sd=0.4, unit=unit),
        "tau": Quantity("log", width / 1.5, spread=0.8, sd=0.4, unit=unit),
    }

    def log_likelihood(q: Values, axis: Any, _: Any, xp: Any, special: Any) -> Any:
        return densities.exgaussian(axis, q["mu"], q["sigma"], q["tau"], xp, special)

    def draw(q: Values, rng: np.random.Generator) -> Any:
        return rng.normal(q["mu"], q["sigma"]) + rng.exponential(q["tau"])

    link = _continuous(
        context,
        values / unit,
        lambda axis: unit * axis,
        draw,
        quantities=quantities,
        log_likelihood=log_likelihood,
        also_changes=("tau",),
    )
    return replace(link, log_jacobian=-np.log(unit))


def _diffuse(q: Values, rng: np.random.Generator, longest: float, step: float = 0.004) -> tuple[np.ndarray, np.ndarray]:
    """Decision times and boundaries reached, by small steps, with the boundaries moved in for the overshoot."""
    drift, boundary, bias = (q[name].ravel() for name in ("drift", "boundary", "bias"))
    position, time, margin = bias * boundary, np.full(len(drift), step / 2), 0.5826 * np.sqrt(step)
    going = np.arange(len(drift))
    for _ in range(int(longest / step)):
        position[going] += drift[going] * step + np.sqrt(step) * rng.normal(size=len(going))
        going = going[(position[going] > margin) & (position[going] < boundary[going] - margin)]
        time[going] += step
        if not len(going):
            break
    return time.reshape(q["drift"].shape), (position > boundary / 2).reshape(q["drift"].shape) * 1.0


def diffusion(context: Context) -> Link:
    """The upper boundary is the correct answer. A share of contaminants, uniform in time, keeps one fast guess from
    capping the non-decision time (Ratcliff & Tuerlinckx, 2002)."""
    times = _response(context, positive=True)
    unit = times.median()
    axis = _rounded(times / unit)
    longest = axis.max()
    quantities = {
        "drift": Quantity("identity", 1, spread=1.5, sd=0.6, effects=1, unit=unit**-0.5, better="higher"),
        "boundary": Quantity("log", 1.6, spread=0.5, sd=0.3, unit=unit**0.5),
        "non_decision": Quantity("log", 0.7 * np.quantile(axis, 0.05), spread=0.5, sd=0.3, unit=unit),
        "bias": Quantity("logit", 0.5, spread=0.5, sd=0.3, is_fixed=True),
        "contaminants": Quantity("logit", 0.02, spread=1, sd=0.5, top=0.3, varies=False),
    }

    def log_likelihood(q: Values, axis: Any, answer: Any, xp: Any, _: Any) -> Any:
        deciding = xp.maximum(axis - q["non_decision"], 1e-4)
        decided = densities.first_passage(deciding, answer, q["drift"], q["boundary"], q["bias"], xp)
        return xp.log((1 - q["contaminants"]) * decided + (q["contaminants"] + 1e-13) / (2 * longest))

    def simulate(q: Values, axis: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        q = {name: np.broadcast_arrays(values, axis, *q.values())[0] for name, values in q.items()}
        time, upper = _diffuse(q, rng, longest)
        stray, guess, moment = rng.random((3, *time.shape))
        stray = stray < q["contaminants"]
        return np.where(stray, longest * moment, time + q["non_decision"]), np.where(stray, guess < 0.5, upper)

    checks = {"accuracy": lambda _, answer: answer, "rt": lambda axis, _: unit * axis}
    correct = context.trials["correct"].to_numpy()
    return Link(
        quantities,
        log_likelihood,
        simulate,
        axis,
        correct,
        checks,
        also_changes=("boundary",),
        checked_trials=3000,
        log_jacobian=-np.log(unit),
    )


@dataclass(frozen=True)
class LinkKind:
    make: Callable[[Context], Link]
    predicts: str | None = None
    """The column that it predicts unless the model names another. Without one, it takes the dataset's outcome."""
    also_predicts: tuple[str, ...] = ()
    stimulus: tuple[str, ...] = ()
    """The columns that it reads and does not predict."""
    function: str | None = None
    """The default psychometric function, for a link that has one, and so has lapses."""


LINKS = {
    "psychometric": LinkKind(psychometric, "correct", stimulus=("level",), function="weibull"),
    "choice": LinkKind(choice, "response", stimulus=("level",), function="logistic"),
    "accuracy": LinkKind(accuracy, "correct"),
    "detection": LinkKind(detection, "response", stimulus=("signal",)),
    "normal": LinkKind(normal),
    "student": LinkKind(lambda context: normal(context, heavy_tailed=True)),
    "lognormal": LinkKind(lognormal),
    "exgaussian": LinkKind(exgaussian),
    "diffusion": LinkKind(diffusion, "rt", also_predicts=("correct",)),
}
