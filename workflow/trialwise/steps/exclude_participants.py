"""Mark excluded participants, and gather the record of every exclusion."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(**vars(job.study.exclusions))
