"""Hierarchical fits beside their baselines: the lowest bulk ESS of a population parameter, per second of one core."""

from common import main, timed  # isort: skip

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from speed.designs import HERE, design


def _fit(tool: str, name: str, folder: str) -> dict:
    if tool == "brms":
        total, _, _ = timed("Rscript", HERE / "with_brms.R", "trials.csv", "brms.csv", cwd=folder)
        table = pd.read_csv(Path(folder, "brms.csv"))
        return {"seconds": table["seconds"][0], "ess": table["ess_bulk"].min(), "total": total}
    total, _, printed = timed(sys.executable, HERE / f"with_{tool}.py", name, 1, cwd=folder)
    return json.loads(printed.splitlines()[-1]) | {"total": total}


def _race(name: str, baselines: list[str]) -> None:
    trials, text = design(name)
    with TemporaryDirectory() as folder:
        trials.to_csv(Path(folder, "trials.csv"), index=False)
        Path(folder, "dataset.yaml").write_text(text)
        fits = {tool: _fit(tool, name, folder) for tool in ["trialwise", *baselines]}
    table = pd.DataFrame(fits).T[["seconds", "total", "ess"]].astype(float)
    for label, seconds in {"sampling": "seconds", "with start-up": "total"}.items():
        table[f"ESS/s, {label}"] = speed = table["ess"] / table[seconds]
        table[f"ours / theirs, {label}"] = speed["trialwise"] / speed
    gaps = (pd.Series(fits["pymc"]["mean"]) - pd.Series(fits["trialwise"]["mean"])) / pd.Series(fits["trialwise"]["sd"])
    print(
        table.round(2).to_string(),
        f"largest gap to PyMC's posterior means: {gaps.abs().max(skipna=False):.2f} SD",
        sep="\n",
        flush=True,
    )


def staircases() -> None:
    """24 x 1,000 staircase trials, exponential curve. With Rscript on the path, brms runs too, for 17 minutes."""
    _race("staircases", ["pymc"] + ["brms"] * bool(shutil.which("Rscript")))


def small() -> None:
    """4 x 250 of the same trials."""
    _race("small", ["pymc"])


def accuracy() -> None:
    """40 participants with 200 to 900 trials, plain accuracy, power curve."""
    _race("accuracy", ["pymc"])


def response_times() -> None:
    """16 participants with 500 to 1,500 trials, log-normal response times, Weibull curve."""
    _race("response_times", ["pymc"])


def choices() -> None:
    """20 participants with 600 to 1,800 choices on eight signed levels, with a bias, exponential curve."""
    _race("choices", ["pymc"])


if __name__ == "__main__":
    main([staircases, small, accuracy, response_times, choices], __doc__)
