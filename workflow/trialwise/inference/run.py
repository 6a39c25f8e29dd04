"""Running named analyses, and tabulating their results."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from trialwise.config import analyses as settings
from trialwise.errors import InputError, Problems, suggest
from trialwise.expressions import find_column
from trialwise.inference import bounded, correlations, latent, linear, means
from trialwise.inference.result import Analysed, CannotRun, Evidence, Result
from trialwise.inference.standard import standard_correlations, standard_tests
from trialwise.inference.usage import columns_of, usage

type Analyses = Mapping[str, settings.Test | settings.Association]

ANALYSES: dict[type, Callable[[Any, Evidence], list[Result]]] = {
    settings.TTest: means.t_test,
    settings.RankTest: means.rank_test,
    settings.Bootstrap: means.bootstrap,
    settings.Ratio: means.ratio,
    settings.Combined: means.combined,
    settings.Runs: means.runs,
    settings.Anova: linear.anova,
    settings.Ancova: linear.ancova,
    settings.Regression: linear.regression,
    settings.Correlation: correlations.correlation,
    settings.RectifiedFit: correlations.rectified,
    settings.Latent: latent.latent,
}
STANDARD: dict[str, Callable[[Evidence], Analyses]] = {"tests": standard_tests, "correlations": standard_correlations}
WIDTHS = [0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.4, 2]
BAYES = ["log10_bf10", "prior", "h0", "h1"]
FOR_EVERYONE = ["n", "estimate", "p", "log10_bf10"]
COLUMNS = ["name", *(field.name for field in fields(Result) if field.name not in ("bayes", "note")), *BAYES, "note"]


def with_standard(section: str, named: Analyses, standard: list[Any], data: Evidence) -> Analyses:
    return {**(STANDARD[section](data) if section in standard else {}), **named}


def _compared(name: str, analyses: Analyses) -> settings.Correlation:
    plain = {key: a for key, a in analyses.items() if isinstance(a, settings.Correlation) and not a.semi_partial}
    if name not in plain:
        raise InputError(f'"{name}" is not a plain or partial correlation of this dataset. {suggest(name, plain)}')
    return plain[name]


def _refuse_fitted_scores(analysis: settings.Analysis, data: Evidence) -> None:
    """A hierarchical fit draws everyone toward the same prediction, and so its scores agree far better than independent
    measurements would. A test would take that agreement for evidence."""
    if not data.shrunk:
        return
    used = usage(analysis)
    compared = columns_of(used.measured + used.factors, data.scores)
    others = columns_of([*used.covariates, *filter(None, [analysis.where])], data.scores)
    fitted = [name for name in compared + others if name in data.shrunk]
    for score in fitted:
        predictors = {find_column(name, data.scores.columns) for name in data.shrunk[score]}
        if score in compared and (circular := [name for name in compared if name in predictors]):
            raise CannotRun(
                "circular", f"The model behind {score} already has {circular[0]}. Its effects.csv holds this test."
            )
    if fitted:
        raise CannotRun(
            "fitted_scores",
            f"The values of {fitted[0]} come from one hierarchical fit, so they are not independent. The model's"
            " effects.csv has the population's value, and the effect of any predictor that you add to its formula."
            " Or test the scores of a `maximum_likelihood` fit.",
        )


def _difference(analysis: settings.Difference, analyses: Analyses, data: Evidence) -> list[Result]:
    first, second = (_compared(name, analyses) for name in (analysis.first, analysis.second))
    for part in (first, second):
        _refuse_fitted_scores(part, data)
        if bounded.prepare(part, data).treatment:
            raise bounded.has_bounds()
    return correlations.difference(first, second, data)


def _run(analysis: settings.Analysis, data: Evidence) -> list[Result]:
    run = ANALYSES[type(analysis)]
    try:
        _refuse_fitted_scores(analysis, data)
        prepared = bounded.prepare(analysis, data)
    except CannotRun:
        # A mistake in the settings is still an error. With one participant, an analysis reads them and then stops.
        with suppress(CannotRun):
            run(analysis, replace(data, scores=data.scores.head(1)))
        raise
    return [prepared.describe(result) for result in run(prepared.analysis, prepared.data)]


def run_analyses(analyses: Analyses, data: Evidence, section: str = "tests") -> list[tuple[str, Result]]:
    results, problems = [], Problems()
    for name, analysis in analyses.items():
        with problems.gather(f"{section}.{name}"):
            try:
                if isinstance(analysis, settings.Difference):
                    found = _difference(analysis, analyses, data)
                else:
                    found = _run(analysis, data)
            except CannotRun as reason:
                found = [
                    replace(reason.result, analysis=getattr(analysis, "test", None) or getattr(analysis, "method", ""))
                ]
            results += [(name, result) for result in found]
    problems.stop()
    return results


def tabulate(results: list[tuple[str, Result]]) -> pd.DataFrame:
    rows = []
    for name, result in results:
        row = {"name": name, **vars(result), "log10_bf10": np.nan, "prior": "", "h0": "", "h1": ""}
        if bayes := result.bayes:
            row["log10_bf10"] = bayes.log_bf(bayes.width) / np.log(10)
            row |= {"prior": bayes.prior.format(f"{bayes.width:.4g}"), "h0": bayes.h0, "h1": bayes.h1}
        rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS).astype({"n": "Int64", "missing": "Int64", "bounds": "Int64"})


def analyse(analyses: Analyses, everyone: Evidence, analysed: Evidence, section: str = "tests") -> Analysed:
    """Results for the participants who were not excluded and, if any were, those for everyone beside them."""
    results = run_analyses(analyses, analysed, section)
    table = tabulate(results)
    if len(analysed.scores) < len(everyone.scores):
        beside = tabulate(run_analyses(analyses, everyone, section)).set_index(["name", "term"])[FOR_EVERYONE]
        table = table.join(beside.add_suffix("_everyone"), on=["name", "term"])
    curves = [
        (name, result.term, width, bayes.log_bf(width) / np.log(10), width == bayes.width)
        for name, result in results
        if (bayes := result.bayes)
        for width in sorted({*WIDTHS, bayes.width})
    ]
    return Analysed(table, pd.DataFrame(curves, columns=["name", "term", "width", "log10_bf10", "chosen"]))


def adjust_families(
    tables: dict[str, pd.DataFrame], members: dict[str, Analyses], families: Mapping[str, str]
) -> dict[str, pd.DataFrame]:
    """Add `family` and `p_adjusted`. A family may hold both tests and correlations."""
    tables = {
        section: table.assign(
            family=[getattr(members[section].get(name), "family", None) for name in table["name"]], p_adjusted=np.nan
        )
        for section, table in tables.items()
    }
    for family, method in families.items():
        from statsmodels.stats.multitest import multipletests

        # Post-hoc tests are already adjusted among themselves.
        rows = {
            s: t.index[
                (t["family"] == family) & t["p"].notna() & ~t["analysis"].astype("str").str.startswith("post-hoc")
            ]
            for s, t in tables.items()
        }
        p = np.concatenate([tables[section].loc[index, "p"].to_numpy(float) for section, index in rows.items()])
        adjusted = iter(multipletests(p, method="holm" if method == "holm" else "fdr_bh")[1] if len(p) else [])
        for section, index in rows.items():
            tables[section].loc[index, "p_adjusted"] = np.array([next(adjusted) for _ in index], float)
    return tables
