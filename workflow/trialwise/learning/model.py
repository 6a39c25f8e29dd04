"""A learning model: curve x link, with a formula or a value for each parameter."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from trialwise.config.learning import LearningModel, Parameter
from trialwise.curves import CURVES, Flexible, Parametric, session_effects
from trialwise.errors import InputError, Problems, suggest
from trialwise.learning.design import Formula, parse
from trialwise.learning.links import Link, Values
from trialwise.learning.quantities import Quantity


@dataclass(frozen=True)
class Free:
    quantity: Quantity
    formula: Formula
    family: str
    """The name that it has in the settings. The steps of a flexible curve share one, and so share their SDs."""


@dataclass(frozen=True)
class Clock:
    """The user's time is origin + length * the model's."""

    origin: float
    length: float
    last: float
    """The latest trial's time, in the model's."""
    session_length: float
    """In the model's time."""
    blocks: int | None
    """The number of sessions, if they are the blocks of a block-wise curve."""


@dataclass
class Moment:
    """When trials happened, in arrays that broadcast together."""

    time: Any
    session_start: Any = 0.0
    earlier_sessions: Any = 0.0


@dataclass
class Model:
    link: Link
    curve: Parametric | Flexible
    clock: Clock
    changes: dict[str, str]
    """The quantities that change, each with the prefix of its parameters."""
    steps: int
    to_asymptote: bool
    free: dict[str, Free]
    fixed: dict[str, tuple[Quantity, float]]

    @property
    def main(self) -> tuple[str, Quantity]:
        """The quantity that `start` and `end` are of."""
        name = next(iter(self.changes))
        return name, self.link.quantities[name]

    def parameters(self, additive: Any, xp: Any = np) -> Values:
        """Every parameter's value, from the free ones' offsets from their priors' medians along the first axis."""
        free = {
            name: p.quantity.natural(additive[index] + p.quantity.additive(p.quantity.median), xp)
            for index, (name, p) in enumerate(self.free.items())
        }
        return free | {name: value for name, (_, value) in self.fixed.items()}

    def shapes(self, p: Values) -> Values:
        return {"earlier_practice": 1 / self.clock.length} | {name: p[name] for name in self.curve.shapes}

    def quantities(self, p: Values, when: Moment, xp: Any = np) -> Values:
        """The link's quantities at some moments."""
        values = {name: p[name] for name in self.link.quantities if name not in self.changes}
        if isinstance(self.curve, Parametric):
            progress = self.curve.progress(when.time, xp, self.to_asymptote, **self.shapes(p))
        else:
            position = (when.earlier_sessions + 0.5) / self.clock.blocks if self.clock.blocks else when.time
            ramps = self.curve.ramps(position, self.steps, xp)
        for name, prefix in self.changes.items():
            quantity, start = self.link.quantities[name], p[f"{prefix}start"]
            if isinstance(self.curve, Parametric):
                values[name] = quantity.bounded(start + (p[f"{prefix}end"] - start) * progress, xp)
            else:
                walk = sum(ramp * p[f"{prefix}change_{step + 1}"] for step, ramp in enumerate(ramps))
                values[name] = quantity.shift(start, walk, xp) if ramps else start
        name, quantity = self.main
        if sizes := {key: p[key] for key in COMPONENT_PARAMETERS if key in p}:
            within = xp.maximum(when.time - when.session_start, 0) / self.clock.session_length
            values[name] = quantity.shift(values[name], session_effects(within, when.earlier_sessions, xp, **sizes), xp)
        if "state" in p:
            values[name] = quantity.shift(values[name], p["state"], xp)
        return values


COMPONENT_PARAMETERS = ("offline", "relearning", "relearning_half_life", "adaptation")


def _default_formulas(trials: pd.DataFrame) -> tuple[str, str]:
    """For the parameters of learning itself, and for the others."""
    several = trials["participant"].nunique() > 1
    conditions = (trials.groupby("participant")["condition"].nunique() > 1).any()
    if not several:
        return "1 + (1 | condition)" if conditions else "1", "1"
    factors = [name for name in ("group", "role") if trials[name].nunique() > 1]
    if len(factors) == 2 and (trials.groupby("group")["role"].nunique() == 1).all():
        factors = ["group"]
    if len(factors) == 2 and (trials.groupby("role")["group"].nunique() == 1).all():
        factors = ["role"]
    personal = " + ".join(filter(None, ["1", " * ".join(factors), "(1 | participant)"]))
    return personal + " + (1 | participant:condition)" * bool(conditions), personal


def _with_prior(quantity: Quantity, given: Parameter) -> Quantity:
    prior = given.prior
    spreads = {
        key: value / quantity.additive_unit for key in ("spread", "effects", "sd") if (value := getattr(prior, key))
    }
    median = quantity.median if prior.median is None else quantity.from_user(prior.median)
    with np.errstate(all="ignore"):
        if not np.isfinite(quantity.additive(median)):
            raise InputError(f"the prior's median, {prior.median}, is outside this parameter's range.")
    return replace(quantity, median=median, **spreads)  # type: ignore[arg-type]


def _changes(settings: LearningModel, link: Link) -> dict[str, str]:
    """By default a secondary quantity changes too, unless the settings speak of it as one value."""
    also = link.also_changes if settings.method == "bayesian" else ()
    names = settings.changes or [next(iter(link.quantities)), *(n for n in also if n not in settings.parameters)]
    for name in names:
        if name not in link.quantities:
            raise InputError(f'`changes`: this link has no "{name}". {suggest(name, link.quantities)}')
    ordered = [name for name in link.quantities if name in names]
    return {name: f"{name}_" if index else "" for index, name in enumerate(ordered)}


def build_model(settings: LearningModel, link: Link, clock: Clock, trials: pd.DataFrame, columns: list[str]) -> Model:
    curve, changes = CURVES[settings.curve], _changes(settings, link)
    steps = (
        (clock.blocks or settings.bases or curve.count + 1) - 1 if isinstance(curve, Flexible) and curve.count else 0
    )
    learning, personal = _default_formulas(trials)
    main = link.quantities[next(iter(changes))]
    # Each parameter's quantity, default formula and family.
    wanted: dict[str, tuple[Quantity, str, str]] = {}
    for name, quantity in link.quantities.items():
        formula = personal if quantity.varies else "1"
        if name not in changes:
            wanted[name] = quantity, formula, name
            continue
        prefix, quantity = changes[name], replace(quantity, is_fixed=False)
        formula = formula if prefix else learning
        for end in ("start", "end") if isinstance(curve, Parametric) else ("start",):
            wanted[prefix + end] = quantity, formula, prefix + end
        for step in range(steps):
            wanted[f"{prefix}change_{step + 1}"] = quantity.offset(0.7 / steps**0.5), formula, f"{prefix}change"
    for name, shape in curve.shapes.items():
        unit = clock.length if shape.is_time else 1
        quantity = Quantity("log", shape.median, shape.spread, sd=0.4, effects=0.7, unit=unit, is_fixed=shape.is_fixed)
        if shape.is_moment:
            quantity = replace(quantity, kind="logit", median=shape.median * clock.last, top=clock.last)
        wanted[name] = quantity, learning if name == next(iter(curve.shapes)) else "1", name
    for name in settings.components:
        wanted[name] = main.offset(0.25), personal, name
    if "relearning" in settings.components:
        pace = Quantity("log", 0.15, 0.5, sd=0.3, unit=clock.session_length * clock.length)
        wanted["relearning_half_life"] = pace, "1", "relearning_half_life"
    if settings.method == "bayesian":
        has_days = (trials.groupby("participant")["session"].nunique() > 2).any()
        wanted["state"] = main.offset(0.4), "0 + (1 | participant:session)" if has_days else "0", "state"

    problems = Problems()
    families = [family for _, _, family in wanted.values()]
    for name in settings.parameters.keys() - families if not settings.lenient else ():
        problems.append(f'there is no key or parameter "{name}". {suggest(name, dict.fromkeys(families))}')
    # A change that is over by the last trial has its asymptote for an end.
    end_at = (
        "asymptote" if settings.end_at is None and any(s.is_moment for s in curve.shapes.values()) else settings.end_at
    )
    model = Model(link, curve, clock, changes, steps, end_at == "asymptote", {}, {})
    for name, (quantity, default, family) in wanted.items():
        given = settings.parameters.get(family, Parameter())
        if settings.lenient and family == "change":
            given = Parameter(formula=settings.parameters.get("end", given).formula)
        with problems.gather(family):
            if given.fixed is not None or (quantity.is_fixed and family not in settings.parameters):
                value = quantity.median if given.fixed is None else quantity.from_user(given.fixed)
                if not np.isclose(quantity.bounded(value), value, rtol=0, atol=1e-12):
                    raise InputError(f"{given.fixed} is outside this parameter's range.")
                model.fixed[name] = quantity, value
            elif (parsed := parse(given.formula or default, columns)).fixed or parsed.random:
                model.free[name] = Free(_with_prior(quantity, given), parsed, family)
            elif name != "state":
                raise InputError("the formula is empty. For a value, write `{fixed: ...}`.")
    if not model.free and not problems:
        problems.append("every parameter is fixed, so there is nothing to fit.")
    problems.stop()
    return model
