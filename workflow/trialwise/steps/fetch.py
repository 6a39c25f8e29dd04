"""Fetch a dataset's downloads."""

from pathlib import Path

from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.study.download(Path(job.output["folder"]))
