"""Read the raw files."""

from pathlib import Path

import pandas as pd

from trialwise.steps.job import Job


def run(job: Job) -> None:
    if "downloads" in job.input:
        job.study.download_folder = Path(job.input["downloads"])
    job.study.simulated_trials = pd.read_parquet(job.input["simulated"]) if "simulated" in job.input else None
    study = job.study
    job.write(trials=study.unmarked_trials, participants=study.participants, files=study.files, notes=study.notes)
