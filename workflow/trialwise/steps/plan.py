"""Estimate a planned study's power."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(table=job.study.plan)
