"""Estimate each score's split-half reliability among the analysed participants."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(table=job.study.reliability)
