"""Read the raw files."""

from pathlib import Path

import pandas as pd

from trialwise.steps.job import Job


def run(job: Job) -> None:
    if "downloads" in job.input:
        job.study.download_folder = Path(job.input["downloads"])
    job.study.simulated_trials = pd.read_parquet(job.input["simulated"]) if "simulated" in job.input else None
    found = job.study.ingested
    job.write(trials=found.trials, participants=found.participants, files=found.files, notes=found.notes)
