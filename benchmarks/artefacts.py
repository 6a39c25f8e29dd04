"""How often do the standard analyses find what is there, and what is not? Every study here is simulated."""

from common import STAIRCASE, in_parallel, main, shares, study_of  # isort: skip

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from trialwise.config.analyses import Correlation
from trialwise.exclusion.participants import exclude_participants
from trialwise.inference.run import run_analyses
from trialwise.inference.standard import standard_correlations
from trialwise.inference.table import tabulate
from trialwise.simulation.staircase_study import Population, Protocol, simulate_study

# The studies of one batch are simulated and scored together, as one study with many participants, and then split.
BATCH = 20
EXAMPLE = yaml.load(
    (Path(__file__).parents[1] / "config/datasets/simulated_orientation.yaml").read_text(), yaml.BaseLoader
)


def _batch(population: Population, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    trials, learners = simulate_study(replace(population, per_group=population.per_group * BATCH), Protocol(), seed)
    return trials, pd.Series(np.arange(len(learners)) % BATCH, learners["participant"])


def _significant(case: tuple[Population, int]) -> dict[str, Any]:
    trials, study = _batch(*case)
    evidence = study_of(trials, STAIRCASE).evidence
    analyses = standard_correlations(evidence) | {
        "naive": Correlation(method="pearson", x="initial", y="relative_learning")
    }
    found: dict[str, list[bool]] = {name: [] for name in analyses}
    for _, scores in evidence.scores.groupby(evidence.scores["participant"].astype(str).map(study)):
        for name, result in run_analyses(analyses, replace(evidence, scores=scores)):
            found[name].append(result.p < 0.05)
    return found


def _rates(population: Population, days: list[float], batches: int) -> pd.DataFrame:
    cases = [
        (replace(population, day_spread=day), 1000 * index + seed)
        for index, day in enumerate(days)
        for seed in range(batches)
    ]
    table = in_parallel(_significant, cases).set_axis([case[0].day_spread for case in cases])
    return table.explode(list(table.columns))


def false_positives() -> None:
    """2,000 studies of 30 in which learning is related to neither initial threshold nor generalization."""
    table = _rates(Population(start_spread=0.25, transfer=0, transfer_spread=0.05), [0, 0.05, 0.1, 0.15], 25)
    print(
        shares(table), (100 * table.astype(float).groupby(level=0).mean()).round(1).rename_axis("SD of days"), sep="\n"
    )


def power() -> None:
    """240 studies of 60 in which log initial threshold and log relative learning correlate at 0.6."""
    table = _rates(
        Population(per_group=30, start_spread=0.25, learning_spread=0.12, start_with_learning=0.6),
        [0, 0.05, 0.1, 0.15],
        3,
    )
    print(
        shares(table), (100 * table.astype(float).groupby(level=0).mean()).round(1).rename_axis("SD of days"), sep="\n"
    )


def _supports(case: tuple[tuple[float, float], int]) -> dict[str, Any]:
    trials, study = _batch(Population(ratios=case[0]), case[1])
    settings = {
        "scores": {key: EXAMPLE["scores"][key] for key in ("predicted_at_0", "predicted_at_25")},
        "tests": {"t": EXAMPLE["tests"]["proportional_at_0"]},
    }
    batch = study_of(trials, STAIRCASE + yaml.safe_dump(settings | {"exclude": EXAMPLE["exclude"]}))
    dataset, trials, evidence = batch.dataset, batch.trials, batch.everyone
    log10_bf = []
    for _, scores in evidence.scores.groupby(evidence.scores["participant"].astype(str).map(study)):
        scores = exclude_participants(scores, trials, dataset.exclude, None).scores
        log10_bf.append(
            tabulate(run_analyses(dataset.tests, replace(evidence, scores=scores[scores["excluded"].isna()])))[
                "log10_bf10"
            ][0]
        )
    return {"log10_bf10": log10_bf}


def proportionality() -> None:
    """500 studies like the example, where both groups learn 25% of their threshold, and 500 where one learns 50%."""
    for truth, ratios in {"proportional": (4 / 3, 4 / 3), "one group learns twice its share": (4 / 3, 2)}.items():
        bf = 10 ** in_parallel(_supports, [(ratios, seed) for seed in range(25)])["log10_bf10"].explode().astype(float)
        print(truth, shares(pd.DataFrame({"BF01 > 3": bf < 1 / 3, "BF01 > 1": bf < 1, "BF10 > 3": bf > 3})), sep="\n")


if __name__ == "__main__":
    main([false_positives, power, proportionality], __doc__)
