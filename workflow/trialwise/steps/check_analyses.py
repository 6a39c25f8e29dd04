"""Stop at a mistake in any analysis before a fit begins."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.study.check()
    job.write(passed="")
