"""Compute what each figure shows."""

from functools import cache

import pandas as pd

from trialwise.paper.panels.sheets import named_sheets, standard_sheets
from trialwise.steps.evidence import results
from trialwise.steps.job import Job
from trialwise.tables import ALL


def run(job: Job) -> None:
    of = cache(lambda name: results(job, name))
    sheets = {sheet.name: sheet for sheet in standard_sheets(of(None)) + named_sheets(of(None).dataset.figures, of)}
    marks = [
        plot.table().assign(figure=name, panel=index)
        for name, sheet in sheets.items()
        for index, plot in enumerate(sheet.plots)
    ]
    described = [
        vars(sheet) | {"caption": sheet.full_caption(), "plots": [vars(plot) | {"marks": None} for plot in sheet.plots]}
        for sheet in sheets.values()
    ]
    groups = [
        group
        for name in job.params["datasets"]
        for group in of(name).evidence.scores["group"].cat.categories
        if group != ALL
    ]
    job.write(
        sheets={"sheets": described, "groups": list(dict.fromkeys(groups))}, marks=pd.concat(marks, ignore_index=True)
    )
