"""Fit the conventional mixed model to the sessions."""

from trialwise.models.blockwise import fit_blockwise
from trialwise.steps.job import Job
from trialwise.thresholds.outcome import outcome_of


def run(job: Job) -> None:
    settings, sessions, scores = job.settings, job.read("sessions"), job.read("scores")
    sessions = sessions[sessions["participant"].isin(scores["participant"][scores["excluded"].isna()])]
    fitted = fit_blockwise(
        sessions, outcome_of(job.read("trials"), settings.task), settings.sampler, settings.seed, job.threads
    )
    job.write(about=fitted.about, effects=fitted.table("effects"))
