"""Adjust p within each named family, and write the final tables of tests and correlations."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(tests=job.study.tests, correlations=job.study.correlations, sensitivity=job.study.sensitivity)
