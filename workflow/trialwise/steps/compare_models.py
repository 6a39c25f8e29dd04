"""Compare a model with its rivals."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(table=job.study.comparison(job.wildcards["model"]))
