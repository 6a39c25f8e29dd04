"""Fit dataset.yaml in the working directory as the pipeline does, and print the result as JSON."""

import json
import sys

import numpy as np
from arviz_stats.base import array_stats
from trialwise import Study
from trialwise.models.hierarchical import sample_posterior
from trialwise.models.terms.problem import prepare

study = Study.open("dataset.yaml")
dataset = study.dataset
problem = prepare(dataset.learning["timed"], *study.model_inputs, dataset.task)
posterior = sample_posterior(problem, dataset.sampler, int(sys.argv[2]))
coefficients, draws = problem.coefficients, posterior.draws
population = np.concatenate([draws.shared, coefficients.sds(draws.hyper)[0]], axis=-1)
# Means, group effects and SDs, in the order and on the scales of with_pymc.py.
means = {
    f"{name}: intercept": p.quantity.additive(p.quantity.to_user(p.quantity.median))
    for name, p in problem.model.free.items()
}
labels = coefficients.shared.labels + [f"{spread.family}: sd" for spread in coefficients.spreads]
values = population * [-1 if label.endswith("group") else 1 for label in labels] + [
    means.get(label, 0) for label in labels
]
result = {
    "seconds": posterior.about.sampling.seconds,
    "ess": array_stats.ess(population, chain_axis=0, draw_axis=1).min(),
}
print(
    json.dumps(
        result
        | {
            "mean": dict(zip(labels, values.mean(axis=(0, 1)), strict=True)),
            "sd": dict(zip(labels, values.std(axis=(0, 1)), strict=True)),
        }
    )
)
