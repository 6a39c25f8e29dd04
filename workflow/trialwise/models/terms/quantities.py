"""Quantities that a model estimates: the scale on which their effects add, their priors, and their units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import logit

EFFECT_UNITS = {"log": "ratio", "logit": "odds ratio", "identity": "difference"}
ADDITIVE_UNITS = {"log": "log", "logit": "log odds", "identity": ""}


@dataclass(frozen=True)
class Quantity:
    """Models work in units taken from the data, so that the user's own units change nothing.

    `spread`, `effects` and `sd` are priors on the additive scale: of the population value around `median`, of fixed
    effects, and of the SDs of random effects.
    """

    kind: Literal["log", "logit", "identity"]
    median: float
    spread: float
    sd: float
    effects: float | None = None
    unit: float = 1.0
    origin: float = 0.0
    """The user's value is origin + unit * the model's."""
    top: float = 1.0
    """The upper bound of a `logit` quantity."""
    is_db: bool = False
    is_fixed: bool = False
    varies: bool = True
    """Whether it differs between participants by default."""
    change_spread: float | None = None
    """For a quantity that changes beside the main one and is hard to measure: the prior SD of its change. The change is
    then the same for everyone in a group. Without it, its start and end have separate priors."""
    better: Literal["lower", "higher"] | None = None
    """Which values are better performance, if either are."""
    offset_on: Literal["log", "logit", "identity"] | None = None
    """For an amount by which another quantity moves: that quantity's kind."""

    @property
    def is_offset(self) -> bool:
        return self.offset_on is not None

    def additive(self, value: Any) -> Any:
        forward: dict[str, Callable[[Any], Any]] = {"log": np.log, "logit": lambda x: logit(x / self.top)}
        return forward.get(self.kind, np.positive)(value)

    def natural(self, additive: Any, xp: Any = np) -> Any:
        if self.kind == "identity":
            return additive
        return xp.exp(additive) if self.kind == "log" else self.top / (1 + xp.exp(-additive))

    def shift(self, value: Any, offset: Any, xp: Any = np) -> Any:
        """A value moved by an offset on the additive scale."""
        if self.kind == "identity":
            return value + offset
        grown = value * xp.exp(offset)
        return grown if self.kind == "log" else self.top * grown / (self.top - value + grown)

    def bounded(self, value: Any, xp: Any = np) -> Any:
        """A curve that runs on past `end` may leave the quantity's range."""
        if self.kind == "identity":
            return value
        return xp.maximum(value, 1e-9) if self.kind == "log" else xp.clip(value, 0, self.top)

    def to_user(self, value: Any) -> Any:
        return 20 * np.log10(self.unit * value) if self.is_db else self.origin + self.unit * value

    def from_user(self, value: float) -> float:
        return float(f"{(10 ** (value / 20) if self.is_db else value - self.origin) / self.unit:.12g}")

    def effect_to_user(self, effect: Any) -> Any:
        return effect * self.unit if self.kind == "identity" else np.exp(effect)

    @property
    def effect_unit(self) -> str:
        if self.offset_on in ("log", "logit"):
            return ADDITIVE_UNITS[self.offset_on]
        return EFFECT_UNITS[self.kind]

    @property
    def sd_unit(self) -> str:
        return ADDITIVE_UNITS[self.offset_on or self.kind]

    @property
    def additive_unit(self) -> float:
        return self.unit if self.kind == "identity" else 1.0

    def offset(self, share: float) -> "Quantity":
        """A signed amount by which this quantity moves, with priors that are some share of its own."""
        return Quantity(
            "identity", 0, self.spread * share, self.sd * share, unit=self.additive_unit, offset_on=self.kind
        )
