"""Compute what each figure shows."""

import pandas as pd

from trialwise.paper.panels.sheets import groups_of, named_sheets, standard_sheets
from trialwise.steps.job import Job


def run(job: Job) -> None:
    shown = {name: job.study_of(name, settings) for name, settings in job.params["datasets"].items()}
    own = shown[job.wildcards["dataset"]]
    named = named_sheets(own.dataset.figures, lambda name: shown[name] if name else own)
    sheets = {sheet.name: sheet for sheet in standard_sheets(own) + named}
    groups = dict.fromkeys(group for study in shown.values() for group in groups_of(study))
    job.write(
        sheets={"sheets": [sheet.described() for sheet in sheets.values()], "groups": list(groups)},
        marks=pd.concat([sheet.marks().assign(figure=name) for name, sheet in sheets.items()], ignore_index=True),
    )
