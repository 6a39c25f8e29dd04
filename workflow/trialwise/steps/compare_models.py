"""Compare a model with its rivals."""

from pathlib import Path

from trialwise.models.posterior.comparison import compare
from trialwise.steps.job import Job, read


def run(job: Job) -> None:
    pairs = zip(job.input["about"], job.input["pointwise"], strict=True)
    job.write(table=compare({Path(about).parent.name: (read(about), read(pointwise)) for about, pointwise in pairs}))
