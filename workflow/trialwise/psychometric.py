"""Psychometric functions, written once for simulation, fitting and plots.

`xp` is NumPy or `jax.numpy`, and `special` the matching module of special functions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.special

CHOICE_CRITERION = 0.75
"""How often a signed choice goes one way at the threshold, unless the task gives a criterion."""


@dataclass(frozen=True)
class Sigmoid:
    label: str
    """Its name in a sentence."""
    rise: Callable[[Any, Any, Any], Any]
    inverse: Callable[[Any], Any]


SIGMOIDS = {
    # On log levels this is 1 - exp(-(x / scale)^slope). The cap keeps exp() and its gradient finite.
    "weibull": Sigmoid(
        label="Weibull",
        rise=lambda z, xp, special: 1 - xp.exp(-xp.exp(xp.minimum(z, 30))),
        inverse=lambda share: np.log(-np.log1p(-share)),
    ),
    "logistic": Sigmoid(label="logistic", rise=lambda z, xp, special: special.expit(z), inverse=scipy.special.logit),
    "normal": Sigmoid(label="normal", rise=lambda z, xp, special: special.ndtr(z), inverse=scipy.special.ndtri),
}


@dataclass(frozen=True)
class Psychometric:
    """P(correct) rises from `chance` to 1 - lapse, and would pass `criterion` at the threshold if nobody lapsed."""

    function: str
    chance: float
    criterion: float

    def probability(
        self, ease: Any, threshold: Any, slope: Any, lapse: Any, xp: Any = np, special: Any = scipy.special
    ) -> Any:
        rise = SIGMOIDS[self.function].rise(slope * (ease - threshold) + self._anchor(0.0), xp, special)
        return self.chance + (1 - self.chance - lapse) * rise

    def lapse_shift(self, slope: Any, lapse: Any) -> Any:
        """How far above the threshold, in ease, an observer who lapses reaches the criterion."""
        return (self._anchor(lapse) - self._anchor(0.0)) / slope

    def _anchor(self, lapse: Any) -> Any:
        return SIGMOIDS[self.function].inverse((self.criterion - self.chance) / (1 - self.chance - lapse))


def signed_choice(
    function: str, criterion: float, distance: Any, slope: Any, lapse: Any, xp: Any = np, special: Any = scipy.special
) -> Any:
    """P(response 1) at a signed distance from the bias, in thresholds. Only the Weibull function takes a slope."""
    if function == "weibull":  # it has no negative half, so it is mirrored
        side = Psychometric(function, 0.5, criterion)
        return 0.5 + xp.sign(distance) * (
            side.probability(xp.log(distance**2 + 1e-12) / 2, 0, slope, lapse, xp, special) - 0.5
        )
    sigmoid = SIGMOIDS[function]
    return lapse + (1 - 2 * lapse) * sigmoid.rise(distance * sigmoid.inverse(criterion), xp, special)
