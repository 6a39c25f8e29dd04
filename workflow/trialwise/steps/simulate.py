"""Run a dataset's simulated observers."""

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(trials=job.study.simulated_trials)
