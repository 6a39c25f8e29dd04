"""Read the raw files."""

from pathlib import Path

from trialwise.steps.job import Job
from trialwise.trials.build import ingest


def run(job: Job) -> None:
    job.write(**vars(ingest(job.settings, **{name: Path(path) for name, path in job.input.items() if name != "raw"})))
