"""Write the page that links to each report."""

import json

from trialwise.paper.report.page import index
from trialwise.steps.job import Job


def run(job: Job) -> None:
    job.write(page=index(json.loads(job.params["datasets"])))
