"""Write the methods, results, tables and macros for a manuscript."""

from importlib.metadata import version
from pathlib import Path

from trialwise.paper.report.manuscript import manuscript_files
from trialwise.steps.evidence import results
from trialwise.steps.job import Job, write


def run(job: Job) -> None:
    captions = {sheet["name"]: sheet["caption"] for sheet in job.read("sheets")["sheets"]}
    for name, content in manuscript_files(results(job), captions, version("trialwise")).items():
        write(Path(job.output["folder"], name), content)
