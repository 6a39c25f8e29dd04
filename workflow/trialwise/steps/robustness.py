"""Rerun the tests and correlations under every combination of the alternatives."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(specifications=job.study.specifications, summary=job.study.robustness)
