"""Tests and correlations under every combination of a dataset's alternatives."""

import json
import re
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from trialwise.config.alternatives import changed
from trialwise.config.dataset import Dataset
from trialwise.config.load import explain
from trialwise.config.scores import Fitted, LapseControlled
from trialwise.errors import InputError, Problems
from trialwise.inference.result import Evidence
from trialwise.inference.run import STANDARD, adjust_families, run_analyses, tabulate, with_standard
from trialwise.stages import Stages, trial_rules
from trialwise.tables import OK

AS_SET = "as set"
ALPHA = 0.05
DECISIVE = np.log10(3)
KEPT = ["name", "term", "status", "n", "quantity", "estimate", "low", "high", "p", "log10_bf10"]
NUMBERS = ["estimate", "low", "high", "p", "p_adjusted", "log10_bf10"]
SAME_TO_DIGITS = 9
SUMMARY = [
    "name",
    "term",
    "conclusion",
    "evidence",
    "specifications",
    "same_conclusion",
    "same_evidence",
    "holds",
    "lowest",
    "highest",
]


def _variant(dataset: Dataset, changes: dict[str, Any]) -> Dataset:
    try:
        variant = Dataset.model_validate(changed(dataset, changes))
    except ValidationError as error:
        raise InputError(*map(explain, error.errors())) from error
    if variant.task.threshold not in variant.thresholds:
        raise InputError(f'there is no threshold method "{variant.task.threshold}".')
    # Only the thresholds that are scored need estimating.
    used = {variant.task.threshold, *(s.threshold for s in variant.scores.values() if isinstance(s, LapseControlled))}
    variant.thresholds = {name: method for name, method in variant.thresholds.items() if name in used}
    return variant


def specifications(dataset: Dataset, data: Evidence) -> list[tuple[dict[str, str], Dataset]]:
    """Each combination's labels and settings, the dataset's own first. Analyses of fitted scores are left out."""
    fitted = [name for name, score in dataset.scores.items() if isinstance(score, Fitted)]
    spelt_out: dict[str, Any] = {"standard": [part for part in dataset.standard if part not in STANDARD]}
    for section in STANDARD:
        spelt_out[section] = {}
        for name, analysis in with_standard(section, getattr(dataset, section), dataset.standard, data).items():
            if any(re.search(rf"\b{other}(\b|_)", analysis.model_dump_json()) for other in fitted):
                fitted.append(name)
            else:
                spelt_out[section][name] = analysis
    base = dataset.model_copy(update=spelt_out)
    problems = Problems()
    for path, values in dataset.alternatives.items():
        for value in values:
            with problems.gather(f"alternatives.{path}"):
                _variant(base, {path: value})
    problems.stop()
    found = []
    for combination in product(*([None, *values] for values in dataset.alternatives.values())):
        chosen = dict(zip(dataset.alternatives, combination, strict=True))
        labels = {
            path: AS_SET if value is None else json.dumps(value).replace('"', "") for path, value in chosen.items()
        }
        found.append((labels, _variant(base, {path: value for path, value in chosen.items() if value is not None})))
    return found


def _verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """In words: what p or, without one, the interval says; and what the Bayes factor says."""
    p = table["p_adjusted"].fillna(table["p"])
    clear = (p < ALPHA) | (p.isna() & (table["low"] * table["high"] > 0))
    signed = table["statistic"].where(
        table["statistic_name"].isin(["t", "z"]), table["effect_size"].fillna(table["estimate"])
    )
    conclusion = np.select(
        [table["status"] != OK, ~clear, signed.isna(), signed < 0],
        [table["status"], "not significant", "significant", "significant, negative"],
        "significant, positive",
    )
    log_bf = table["log10_bf10"]
    evidence = np.select(
        [log_bf > DECISIVE, log_bf < -DECISIVE, log_bf.notna()], ["for H1", "for H0", "inconclusive"], ""
    )
    return table[[*KEPT, "p_adjusted"]].assign(conclusion=conclusion, evidence=evidence)


def _distinct(table: pd.DataFrame) -> pd.DataFrame:
    """Each analysis under the first of the specifications that give it the same numbers. A setting that does not reach
    an analysis, such as the reversals counted for a psychometric threshold, makes no new specification of it."""
    numbers = table[NUMBERS].astype(float).map(lambda value: f"{value:.{SAME_TO_DIGITS}g}")
    return table[~table[["name", "term", "status", "n"]].join(numbers).duplicated()]


def run_specifications(study: Stages) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every result under each of its distinct specifications, and whether its conclusion holds throughout."""
    parts, problems = [], Problems()
    earlier: dict[str, Stages] = {}
    for number, (labels, variant) in enumerate(specifications(study.dataset, study.measured_evidence)):
        with problems.gather(f"alternatives, with {labels}"):
            # Starting from a variant with the same thresholds saves estimating them again.
            thresholds = repr((trial_rules(variant), variant.task, variant.thresholds))
            earlier[thresholds] = varied = earlier.get(thresholds, study).with_settings(variant)
            data = replace(varied.measured_evidence, scores=varied.of_analysed(varied.exclusions.scores))
            members = {section: getattr(variant, section) for section in STANDARD}
            tables = {section: tabulate(run_analyses(analyses, data, section)) for section, analyses in members.items()}
            results = pd.concat(adjust_families(tables, members, variant.families).values(), ignore_index=True)
            parts.append(_verdicts(results).assign(specification=number, **labels))
        problems.stop()
    table = pd.concat(parts, ignore_index=True)
    under_all = table.groupby(["name", "term"]).size() == len(parts)
    table = _distinct(table).reset_index(drop=True)
    rows = []
    for (name, term), own in table.groupby(["name", "term"], sort=False):
        main = own.iloc[0]
        same = [int((own[column] == main[column]).sum()) for column in ("conclusion", "evidence")]
        holds = under_all[name, term] and min(same) == len(own)
        verdict = (main["conclusion"], main["evidence"], len(own), *same, holds)
        rows.append((name, term, *verdict, own["estimate"].min(), own["estimate"].max()))
    return table, pd.DataFrame(rows, columns=SUMMARY)
