"""Densities of continuous responses, mostly as logs. `xp` is NumPy or `jax.numpy`, with its `special` functions."""

from typing import Any

import numpy as np

HALF_LOG_2PI = float(np.log(2 * np.pi) / 2)


def normal(y: Any, mean: Any, sigma: Any, xp: Any) -> Any:
    return -(((y - mean) / sigma) ** 2) / 2 - xp.log(sigma) - HALF_LOG_2PI


def student(y: Any, mean: Any, sigma: Any, df: Any, xp: Any, special: Any) -> Any:
    constant = special.gammaln((df + 1) / 2) - special.gammaln(df / 2) - xp.log(df * np.pi) / 2 - xp.log(sigma)
    return constant - (df + 1) / 2 * xp.log(1 + ((y - mean) / sigma) ** 2 / df)


def exgaussian(y: Any, mu: Any, sigma: Any, tau: Any, xp: Any, special: Any) -> Any:
    """A normal variable plus an exponential one with mean `tau`."""
    z, ratio = (y - mu) / sigma, sigma / tau
    return ratio * (ratio / 2 - z) - xp.log(tau) + special.log_ndtr(z - ratio)


def first_passage(time: Any, upper: Any, drift: Any, boundary: Any, bias: Any, xp: Any) -> Any:
    """The drift-diffusion model's density, not its log, of reaching the upper (1) or lower (0) boundary at a time.

    The process starts at `bias` times the boundary, with unit diffusion. Of Navarro and Fuss's (2009) two series, a few
    terms of each give six digits on its own side of the scaled time 1/4.
    """
    drift, start = drift * (1 - 2 * upper), upper + bias * (1 - 2 * upper)
    scaled = time / boundary**2
    is_early, short = scaled < 0.25, xp.minimum(scaled, 0.25)
    # Functions of each trial take most of a fit's time: the series share their exponentials, and no sine has an answer.
    decay = xp.exp(xp.where(is_early, -2 * (1 - start) / short, -(np.pi**2) / 2 * scaled))
    images = start + (start - 2) * decay + (start + 2) * xp.exp(-2 * (1 + start) / short)
    modes = sum(k * xp.sin(k * np.pi * bias) * (1 - 2 * upper) ** (k + 1) * decay ** (k**2) for k in (1, 2, 3, 4))
    series = xp.where(is_early, images / (short * xp.sqrt(2 * np.pi * short)), np.pi * modes)
    exponent = xp.where(is_early, -(start**2) / (2 * short), 0) - drift * (boundary * start + drift * time / 2)
    return xp.maximum(series, 0) * xp.exp(exponent) / boundary**2
