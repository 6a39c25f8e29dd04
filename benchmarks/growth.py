"""Every step, curve, link, reader and observer, on a small simulated input and on one ten times as large.

Each table gives seconds in Python, as the job's log has them, and through Snakemake, with the job's start-up.
"""

from common import STAIRCASE, main, save, timed  # isort: skip

import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import rdata
from scipy.io import savemat
from trialwise.cli.init import study_files
from trialwise.models.terms.curves import CURVES
from trialwise.simulation.staircase_study import Population, Protocol, simulate_study

EXAMPLE = "config/datasets/simulated_orientation.yaml"

type Datasets = Callable[[Path, int], dict[str, str]]
"""Given a folder for raw files and a size, 1 or 10, it writes the files and gives each dataset's YAML."""


def _build(datasets: Datasets, size: int, target: str | None) -> pd.DataFrame:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Snakefile").write_text(study_files()["Snakefile"])
        (folder / "config/datasets").mkdir(parents=True)
        (folder / "config/config.yaml").write_text(study_files()["config/config.yaml"])
        for key, text in (texts := datasets(folder, size)).items():
            (folder / f"config/datasets/{key}.yaml").write_text(text)
        ended = time.time()
        targets = [f"results/{key}/{target}" for key in texts] if target else []
        memory = timed(sys.executable, "-m", "snakemake", "--cores", 1, *targets, cwd=folder)[1]
        print(f"size {size}: at most {memory:.2f} GB", flush=True)
        rows = {}
        # Jobs ran one after another, and each wrote to its log last.
        for log in sorted(folder.glob("results/*/logs/*.log"), key=lambda log: log.stat().st_mtime):
            began, ended = ended, log.stat().st_mtime
            seconds = float(re.findall(r"took (\S+) s", log.read_text())[-1])
            rows[log.parents[1].name, log.stem] = {"python": seconds, "snakemake": ended - began}
        for about in folder.glob("results/*/work/learning/*/about.json"):
            if '"status": "ok"' not in about.read_text():
                print(f"size {size}: {about.parents[3].name} {about.parent.name} has no estimates")
    return pd.DataFrame(rows).T


def _compare(datasets: Datasets, target: str | None = None, steps: str = "") -> None:
    with ThreadPoolExecutor(2) as pool:
        small, large = pool.map(lambda size: _build(datasets, size, target), (1, 10))
    table = small.join(large.add_suffix(" x10")).assign(growth=large["python"] / small["python"])
    print(table[table.index.get_level_values(1).str.match(steps)].round(2).to_string(), flush=True)


def steps() -> None:
    """The example's analyses on 16 and 160 participants."""

    def datasets(folder: Path, size: int) -> dict[str, str]:
        trials = simulate_study(Population(per_group=8 * size), Protocol(), 7)[0]
        analyses = study_files()[EXAMPLE].split("\ntask:")[1]
        return {"study": f"{save(trials, folder / 'trials.csv')}task:{analyses}"}

    _compare(datasets)


def _learners(size: int) -> pd.DataFrame:
    """6 x 400 or 12 x 2,000 trials, with a column for every link."""
    people, count = (6, 400) if size == 1 else (12, 2000)
    rng, who = np.random.default_rng(7), np.repeat(np.arange(people), count)
    start, end, pace = rng.lognormal(0, 0.2, (3, people))[:, who]
    left = 2 ** -(np.tile(np.arange(count), people) / (0.2 * count * pace))
    threshold = 2 * end + (6 * start - 2 * end) * left
    level, signal = rng.choice(np.geomspace(1, 16, 7), len(who)), rng.integers(2, size=len(who))
    correct = 1 * (rng.random(len(who)) < 0.98 - 0.48 * 0.5 ** ((level / threshold) ** 2))
    rt = 0.25 + (0.3 + 0.05 * threshold) * rng.lognormal(0, 0.4, len(who))
    columns = {"level": level, "correct": correct, "signal": signal, "response": 1 * (signal == correct), "rt": rt}
    return pd.DataFrame({"participant": who, **columns, "rating": rng.normal(threshold, 2)}).round(4)


def _fits(models: dict[str, str]) -> None:
    def datasets(folder: Path, size: int) -> dict[str, str]:
        trials, texts = _learners(size), {}
        for name, model in models.items():
            own = trials.assign(level=trials["level"] * (2 * trials["signal"] - 1)) if name == "choice" else trials
            task = "task: {chance: 0.5, scale: linear}" if name == "choice" else "task: {chance: 0.5}"
            source = save(own.drop(columns="correct") if name == "choice" else own, folder / f"{name}.csv")
            texts[name] = f"{source}{task}\nstandard: []\nlearning: {{timed: {{{model}}}}}"
        return texts

    _compare(datasets, "learning/timed/effects.csv", "fit")


def curves() -> None:
    """Each curve with the default link, on 6 x 400 and 12 x 2,000 trials."""
    _fits({name: f"curve: {name}" for name in CURVES})


def links() -> None:
    """Each other link with the default curve, and maximum likelihood, on the same trials."""
    outcomes = {"normal": "rating", "student": "rating", "lognormal": "rt", "exgaussian": "rt"}
    _fits(
        {name: f"link: {name}" for name in ("choice", "accuracy", "detection", "diffusion")}
        | {name: f"link: {name}, outcome: {outcome}" for name, outcome in outcomes.items()}
        | {"separately": "method: maximum_likelihood"}
    )


def _eprime(table: pd.DataFrame, path: Path) -> None:
    frames = (
        "\n".join(["\tLevel: 2", "\t*** LogFrame Start ***", *fields, "\t*** LogFrame End ***"])
        for row in table.to_dict("records")
        if (fields := [f"\t{name}: {value}" for name, value in row.items()])
    )
    path.write_text("\n".join(["*** Header Start ***\nExperiment: simulated\n*** Header End ***", *frames]), "utf-16")


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "text.csv": lambda table, path: table.to_csv(path, index=False),
    "text.csv.gz": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "psychopy.csv": lambda table, path: table.assign(**{"trials.thisN": table.index}).to_csv(path, index=False),
    "gorilla.csv": lambda table, path: path.write_text(table.to_csv(index=False, quoting=1) + "END OF FILE\n"),
    "bids.tsv": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "eprime.txt": _eprime,
    "excel.xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet.parquet": pd.DataFrame.to_parquet,
    "json.json": lambda table, path: table.to_json(path, orient="records"),
    "jsonl.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "matlab.mat": lambda table, path: savemat(path, {"data": table.to_dict("series")}),
    "r.rds": lambda table, path: rdata.write_rds(path, table.astype(float)),
}


def readers() -> None:
    """One file of about 20,000 and 200,000 trials."""

    def datasets(folder: Path, size: int) -> dict[str, str]:
        trials = simulate_study(Population(per_group=6 * size), Protocol(), 7)[0]
        trials = trials.drop(columns="group", errors="ignore").apply(pd.to_numeric)
        source, texts = save(trials, folder / "any.csv"), {}
        for name, write in WRITERS.items():
            write(trials, folder / name)
            own = source.replace(str(folder / "any.csv"), f"{name}, format: {name.split('.')[0]}")
            texts[name.replace(".", "_")] = own + STAIRCASE.replace("down", "quick_start: false, down")
        return texts

    _compare(datasets, "files.csv")


def observers() -> None:
    """Each family's example, with 3 and 30 participants."""
    names = ["direction_prior", "cue_integration", "template_model", "speed_prior", "compositional_rules", "tuning"]

    def datasets(_: Path, size: int) -> dict[str, str]:
        texts = {name: (Path(__file__).parents[1] / f"config/examples/{name}.yaml").read_text() for name in names}
        return {name: re.sub(r"participants: \d+", f"participants: {3 * size}", text) for name, text in texts.items()}

    _compare(datasets, steps="simulate|fit")


if __name__ == "__main__":
    main([steps, curves, links, readers, observers], __doc__)
