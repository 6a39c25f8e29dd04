"""Add the fitted scores that the dataset names."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(**vars(job.study.joined), analysed=job.study.scores())
