"""What the steps that test, and those that draw, read."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from trialwise.config.dataset import Dataset
from trialwise.inference.result import Evidence
from trialwise.paper.panels.panel import Results
from trialwise.steps.job import Job, parse_settings, read
from trialwise.thresholds.outcome import outcome_of


def evidence(table: Callable[[str], Any], settings: Dataset) -> Evidence:
    return Evidence(
        table("scores"), table("sessions"), table("runs"), outcome_of(table("trials"), settings.task), settings.seed
    )


def results(job: Job, name: str | None = None) -> Results:
    """A dataset's results, from among the job's inputs: its own, or another's that one of its figures shows."""
    name = name or job.wildcards["dataset"]
    settings = parse_settings(job.params["datasets"][name])
    work = Path("results", name, "work")
    paths = {
        path.relative_to(work).with_suffix("").as_posix(): path
        for path in map(Path, job.input["results"])
        if path.is_relative_to(work)
    }
    table = cache(lambda key: read(paths[key]))
    everyone = evidence(table, settings)
    scores = everyone.scores[everyone.scores["excluded"].isna()]
    sessions = everyone.sessions[everyone.sessions["participant"].isin(scores["participant"])]
    return Results(name, settings, table, replace(everyone, scores=scores, sessions=sessions))
