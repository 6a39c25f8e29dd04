"""Estimate performance by run and by session."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(**vars(job.study.performance))
