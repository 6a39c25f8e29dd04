"""Write a dataset's HTML report."""

import platform
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

from PIL import Image

from trialwise.paper.report.page import report
from trialwise.steps.files import read_json
from trialwise.steps.job import Job

PACKAGES = [
    "trialwise",
    "snakemake",
    "numpy",
    "scipy",
    "pandas",
    "statsmodels",
    "pingouin",
    "jax",
    "nutpie",
    "bambi",
    "arviz",
    "matplotlib",
]


def run(job: Job) -> None:
    sheets = read_json(job.input["sheets"])["sheets"]
    images = {sheet["name"]: Path(job.input["figures"], f"{sheet['name']}.png").read_bytes() for sheet in sheets}
    for sheet in sheets:
        image = Image.open(BytesIO(images[sheet["name"]]))
        sheet["width_mm"] = image.width / image.info["dpi"][0] * 25.4
    versions = {package: version(package) for package in PACKAGES} | {"Python": platform.python_version()}
    job.write(page=report(job.study, sheets, images, versions))
