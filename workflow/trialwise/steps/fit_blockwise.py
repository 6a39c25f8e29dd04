"""Fit the conventional mixed model to the sessions."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    fit = job.study.blockwise
    job.write(about=fit.about, effects=fit.effects)
