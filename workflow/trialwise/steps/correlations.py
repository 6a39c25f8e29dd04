"""Run a dataset's correlations."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(**vars(job.study.unadjusted_correlations))
