"""Mark excluded trials."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(trials=job.study.trials, record=job.study.excluded_trials)
