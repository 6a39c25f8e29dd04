"""The script of every rule: it runs the rule's module under `trialwise.steps`."""

import importlib
import logging
import os
import sys
import time
from pathlib import Path
from typing import Any

from trialwise.errors import InputError

# A rule's threads are its chains or its processes. Each would otherwise start as many threads again.
SINGLE_THREADED = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "PJRT_NPROC"]


def main(snakemake: Any) -> None:
    os.environ.update(dict.fromkeys(SINGLE_THREADED, "1"))
    log = logging.getLogger("trialwise")
    log.setLevel(logging.DEBUG)
    log.propagate = False
    place = " ".join([*snakemake.wildcards, snakemake.rule])
    console = logging.StreamHandler()
    console.setLevel(logging.INFO)
    for handler in (console, logging.FileHandler(snakemake.log[0], "w", "utf-8")):
        handler.setFormatter(logging.Formatter(f"[{place}] %(message)s"))
        log.addHandler(handler)

    from trialwise.steps.job import Job

    inputs, outputs, params, wildcards = (
        dict(part.items()) for part in (snakemake.input, snakemake.output, snakemake.params, snakemake.wildcards)
    )
    job = Job(inputs, list(map(Path, snakemake.input)), outputs, params, wildcards, snakemake.threads)
    source = snakemake.config["dataset_files"].get(job.wildcards.get("dataset"))
    try:
        step = importlib.import_module(f"trialwise.steps.{job.params['step'].split()[0]}")
        began = time.perf_counter()
        step.run(job)
        log.debug("took %.3f s, without start-up", time.perf_counter() - began)
    except (InputError, OSError) as error:
        log.error("%s", f"{source} needs a change:\n{error}" if isinstance(error, InputError) else error)
        sys.exit(1)


if __name__ == "__main__":
    main(globals()["snakemake"])
