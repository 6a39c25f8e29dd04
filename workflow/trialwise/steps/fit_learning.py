"""Fit one continuous-time model."""

import xarray as xr

from trialwise.models.fit import fit_learning
from trialwise.models.fitted import COLUMNS
from trialwise.steps.job import Job


def run(job: Job) -> None:
    settings, trials, scores = job.settings, job.read("trials"), job.read("scores")
    model = settings.learning[job.wildcards["model"]]
    fitted = fit_learning(model, trials, scores, settings.task, settings.sampler, settings.seed, job.threads)
    job.write(about=fitted.about, **{name: fitted.table(name) for name in COLUMNS})
    posterior = xr.DataTree() if fitted.posterior is None else fitted.posterior
    posterior.attrs = {"format_version": 1, "status": fitted.about["status"]}
    # Written from memory, since HDF5 can crash without a message when the disk is full.
    job.write(posterior=bytes(posterior.to_netcdf(engine="h5netcdf")))
