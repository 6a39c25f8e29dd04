"""Compute each participant's scores."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(scores=job.study.measured_scores)
