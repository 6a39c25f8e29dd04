"""Sampling a learning model's posterior with nutpie, on a density compiled by JAX."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import nutpie
from nutpie.compiled_pyfunc import from_pyfunc

from trialwise.config.project import Sampler
from trialwise.models.sampler.approximation import Geometry
from trialwise.models.sampler.compression import Layout
from trialwise.models.terms.problem import Problem

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)

log = logging.getLogger("trialwise")
PROGRESS_SECONDS = 15


@dataclass
class Thinned:
    """Some draws of all chains together, in the first axis."""

    hyper: np.ndarray
    shared: np.ndarray
    own: np.ndarray


@dataclass
class Draws:
    """Each array begins with chains x draws."""

    hyper: np.ndarray
    shared: np.ndarray
    own: np.ndarray
    diverging: np.ndarray
    steps: np.ndarray
    seconds: float
    """Of warm-up and sampling."""

    @property
    def length(self) -> int:
        return self.diverging.shape[1]

    def followed_by(self, later: "Draws") -> "Draws":
        """Each chain, lengthened by another of the same posterior."""
        names = ["hyper", "shared", "own", "diverging", "steps"]
        joined = {name: np.concatenate([getattr(self, name), getattr(later, name)], axis=1) for name in names}
        return Draws(**joined, seconds=self.seconds + later.seconds)

    def thinned(self, count: int) -> Thinned:
        """Evenly spaced draws."""
        total = self.diverging.size
        chain, draw = np.unravel_index(np.linspace(0, total - 1, min(count, total)).astype(int), self.diverging.shape)
        return Thinned(hyper=self.hyper[chain, draw], shared=self.shared[chain, draw], own=self.own[chain, draw])


@jax.custom_jvp
def _inverse_root(precision: Any) -> Any:
    """The inverse of a Cholesky factor. JAX's own derivative takes six more LAPACK calls per matrix."""
    root = jax.lax.linalg.cholesky(precision, symmetrize_input=False)
    identity = jnp.broadcast_to(np.eye(root.shape[-1]), root.shape)
    return jax.lax.linalg.triangular_solve(root, identity, left_side=True, lower=True)


@_inverse_root.defjvp
def _inverse_root_derivative(values: Any, changes: Any) -> tuple[Any, Any]:
    inverse, size = _inverse_root(*values), values[0].shape[-1]
    return inverse, -((inverse @ changes[0] @ inverse.mT) * (np.tri(size) - np.eye(size) / 2)) @ inverse


def compile_density(problem: Problem, geometry: Geometry, layout: Layout) -> Callable[[np.ndarray], Any]:
    """One function for the log density, its gradient and the coefficients, in one array: each call has a fixed cost."""

    def log_density(position: Any) -> tuple[Any, Any]:
        point = geometry.locate(position, jnp, _inverse_root)
        predictors = problem.coefficients.predictors(point.shared, point.own, jnp)
        log_likelihood = layout.pointwise(problem.model, predictors, jnp, jax.scipy.special).sum()
        return log_likelihood + point.log_prior, jnp.concatenate([point.shared, point.own.ravel()])

    def packed(position: Any) -> Any:
        (value, coefficients), gradient = jax.value_and_grad(log_density, has_aux=True)(position)
        return jnp.concatenate([value[None], gradient, coefficients])

    return jax.jit(packed).lower(geometry.centre()).compile()


def sample(
    density: Callable[[np.ndarray], Any], geometry: Geometry, sampler: Sampler, seed: int, threads: int
) -> Draws:
    size, hyper, shared = geometry.size, len(geometry.hyper), geometry.quadratic.shared_size

    def value_and_gradient(position: np.ndarray) -> tuple[float, np.ndarray]:
        result = np.asarray(density(position))
        return result[0], result[1 : size + 1]

    def expand(position: np.ndarray) -> dict[str, np.ndarray]:
        return {"values": np.concatenate([position[:hyper], np.asarray(density(position))[size + 1 :]])}

    def start(chain_seed: int) -> np.ndarray:
        return geometry.centre() + np.random.default_rng(chain_seed).uniform(-1, 1, size)

    compiled = from_pyfunc(
        size,
        lambda: value_and_gradient,
        lambda *_: expand,
        [np.dtype(float)],
        [(size,)],
        ["values"],
        make_initial_point_fn=start,
    )
    began = time.monotonic()

    def show(chains: list[Any]) -> None:
        if time.monotonic() - began > PROGRESS_SECONDS / 2:
            done = sum(chain.finished_draws for chain in chains) / sum(chain.total_draws for chain in chains)
            log.info("sampled %.0f%% in %.0f s", 100 * done, time.monotonic() - began)

    trace = nutpie.sample(
        compiled,
        draws=sampler.draws,
        tune=sampler.warmup,
        chains=sampler.chains,
        cores=threads,
        seed=seed,
        target_accept=sampler.target_accept,
        save_warmup=False,
        progress_bar=False,
        progress_callback=show,
        progress_rate=1000 * PROGRESS_SECONDS,
    )
    seconds = time.monotonic() - began
    values, stats = trace.posterior["values"].to_numpy(), trace.sample_stats
    own = values[..., hyper + shared :].reshape(*values.shape[:2], *geometry.quadratic.own_shape)
    return Draws(
        hyper=values[..., :hyper],
        shared=values[..., hyper : hyper + shared],
        own=own,
        diverging=stats["diverging"].to_numpy(),
        steps=stats["n_steps"].to_numpy(),
        seconds=seconds,
    )
