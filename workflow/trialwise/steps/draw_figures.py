"""Draw the figures, each with its caption and its data."""

from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path
from string import ascii_uppercase

import pandas as pd

from trialwise.paper.drawing.draw import render
from trialwise.steps.files import read_json, write
from trialwise.steps.job import Job


def run(job: Job) -> None:
    folder, described, marks = (
        Path(job.output["folder"]),
        read_json(job.input["sheets"]),
        pd.read_parquet(job.input["marks"]),
    )
    sheets = sorted(described["sheets"], key=lambda sheet: -len(sheet["plots"]))
    tables = [marks[marks["figure"] == sheet["name"]].drop(columns="figure") for sheet in sheets]
    with ProcessPoolExecutor(job.threads, get_context("spawn")) as pool:
        drawn = (pool.map if job.threads > 1 else map)(
            render, sheets, tables, repeat(described["groups"]), repeat(job.study.dataset.style)
        )
        for sheet, table, files in zip(sheets, tables, drawn, strict=True):
            letters = (
                table["panel"] + 1 if sheet["small_multiples"] else table["panel"].map(ascii_uppercase.__getitem__)
            )
            files |= {
                "csv": table.assign(panel=letters)[["panel", *table.columns.drop("panel")]],
                "txt": sheet["caption"] + "\n",
            }
            for ending, content in files.items():
                write(folder / f"{sheet['name']}.{ending}", content)
