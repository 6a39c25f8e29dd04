"""Learning curves, written once for simulation, fitting and plots. `xp` is NumPy or `jax.numpy`.

Time runs from 0 to 1, the end of training. A parametric curve gives the share of the change that *remains*, and a
quantity that follows it is start + (end - start) * progress. Fitting `end` and deriving the asymptote avoids the funnel
that asymptote and half-life form when learners have not levelled off.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

LOG_2 = float(np.log(2))
# Keeps the gradient of a power of time finite at time 0.
TINY = 1e-12


def exponential(time: Any, xp: Any, *, half_life: Any, **_: Any) -> Any:
    """asymptote + (start - asymptote) * 2^(-time / half_life) (Cochrane, Lu & Green, 2024)."""
    return xp.exp(time * (-LOG_2 / half_life))


def power(time: Any, xp: Any, *, exponent: Any, earlier_practice: Any, **_: Any) -> Any:
    """The power law. With three parameters, `earlier_practice` is one trial."""
    return xp.exp(-exponent * xp.log(1 + time / earlier_practice))


def weibull(time: Any, xp: Any, *, half_life: Any, shape: Any, **_: Any) -> Any:
    """An exponential whose rate rises (`shape` above 1) or falls with time."""
    return xp.exp(-LOG_2 * xp.exp(xp.minimum(shape * (xp.log(time + TINY) - xp.log(half_life)), 30)))


def double_exponential(time: Any, xp: Any, *, half_life: Any, slow_extra: Any, fast_odds: Any, **_: Any) -> Any:
    """A fast process, and a slow one whose half-life is longer by `slow_extra`."""
    fast, slow = exponential(time, xp, half_life=half_life), exponential(time, xp, half_life=half_life + slow_extra)
    return (fast_odds * fast + slow) / (fast_odds + 1)


def step(time: Any, xp: Any, *, step_time: Any, step_width: Any, **_: Any) -> Any:
    """A sudden change. It has a small width, since a sampler cannot follow a jump."""

    def done(at: Any) -> Any:
        return 1 / (1 + xp.exp(xp.minimum((step_time - at) * (4 / step_width), 30)))

    return (1 - done(time)) / (1 - done(0.0))


@dataclass(frozen=True)
class Shape:
    """A positive parameter of a curve, with the median and log-SD of its prior."""

    median: float
    spread: float = 1.0
    is_time: bool = True
    is_fixed: bool = False
    is_moment: bool = False
    """Whether it is a moment of the experiment, and so lies before the last trial. Its prior is then on log odds."""


@dataclass(frozen=True)
class Parametric:
    remaining: Callable[..., Any]
    shapes: dict[str, Shape]

    def progress(self, time: Any, xp: Any = np, to_asymptote: bool = False, **shapes: Any) -> Any:
        """0 at time 0, and 1 at time 1 or, with `to_asymptote`, in the long run."""
        done = 1 - self.remaining(time, xp, **shapes)
        return done if to_asymptote else done * (1 / (1 + TINY - self.remaining(1.0, xp, **shapes)))


def radial(time: Any, count: int, xp: Any) -> list[Any]:
    centres = np.linspace(0, 1, count + 1)
    bumps = [xp.exp(-(((xp.minimum(time, 1.5) - centre) * count) ** 2)) for centre in centres]
    return [bump / sum(bumps) for bump in bumps]


def spline(time: Any, count: int, xp: Any) -> list[Any]:
    """Cubic B-splines on evenly spaced knots, level after time 1."""
    position = xp.minimum(time, 1) * (count - 2)
    distances = [xp.abs(position - (index - 1)) for index in range(count + 1)]
    return [(xp.maximum(2 - d, 0) ** 3 - 4 * xp.maximum(1 - d, 0) ** 3) / 6 for d in distances]


def blocks(time: Any, count: int, xp: Any) -> list[Any]:
    block = xp.minimum(xp.floor(time * (count + 1)), count)
    return [(block == index) * 1.0 for index in range(count + 1)]


@dataclass(frozen=True)
class Flexible:
    """Change without a set form: `count` + 1 local bases that sum to 1, whose heights take a random walk."""

    bases: Callable[[Any, int, Any], list[Any]]
    count: int
    shapes: dict[str, Shape] = field(default_factory=dict)

    def ramps(self, time: Any, count: int, xp: Any = np) -> list[Any]:
        """How much of each of the walk's steps has been taken, from 0 at time 0."""
        now, first = self.bases(time, count, xp), self.bases(np.zeros(()), count, np)
        return [sum(now[index:]) - sum(first[index:]) for index in range(1, count + 1)]


HALF_LIFE, EXPONENT = Shape(0.2), Shape(0.4, 0.8, is_time=False)
CURVES: dict[str, Parametric | Flexible] = {
    "constant": Flexible(blocks, 0),
    "exponential": Parametric(exponential, {"half_life": HALF_LIFE}),
    "power": Parametric(power, {"exponent": EXPONENT}),
    "power4": Parametric(power, {"exponent": Shape(0.8, 0.6, is_time=False), "earlier_practice": Shape(0.08, 1.2)}),
    "weibull": Parametric(weibull, {"half_life": HALF_LIFE, "shape": Shape(1, 0.5, is_time=False)}),
    "double_exponential": Parametric(
        double_exponential,
        {"half_life": Shape(0.04), "slow_extra": Shape(0.5, 0.7), "fast_odds": Shape(1, is_time=False)},
    ),
    "step": Parametric(step, {"step_time": Shape(0.4, is_moment=True), "step_width": Shape(0.1, 0.5, is_fixed=True)}),
    "radial": Flexible(radial, 5),
    "spline": Flexible(spline, 5),
    "mini_blocks": Flexible(blocks, 11),
    "blocks": Flexible(blocks, 3),
}


def session_effects(within: Any, earlier_sessions: Any, xp: Any, **sizes: Any) -> Any:
    """What sessions add to general learning (after Yang et al., 2022). `within` runs from 0 to 1 in a typical session.

    Each break adds `offline`, for good. Each session after the first opens with `relearning`, which wears off.
    `adaptation` builds up through a session, and is gone by the next.
    """
    total = sizes.get("offline", 0) * earlier_sessions + sizes.get("adaptation", 0) * within
    if "relearning" in sizes:
        left = exponential(within, xp, half_life=sizes["relearning_half_life"])
        total = total + sizes["relearning"] * (earlier_sessions > 0) * left
    return total
