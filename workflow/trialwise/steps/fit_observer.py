"""Fit and compare one family of observers."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(**vars(job.study.family_fit(job.wildcards["model"])))
