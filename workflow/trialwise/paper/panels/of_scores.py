"""Panels of scores, tests and correlations."""

import numpy as np
import pandas as pd

from trialwise.config import figures as settings
from trialwise.config.analyses import Correlation, RectifiedFit
from trialwise.errors import InputError, suggest
from trialwise.expressions import measure, select
from trialwise.inference.bounded import for_means
from trialwise.inference.correlations import pair, rectified_fit
from trialwise.inference.result import CannotRun
from trialwise.inference.sample import factor
from trialwise.paper.panels.panel import NothingToShow, Plot, mean_interval, pick, words
from trialwise.paper.results import Results
from trialwise.scores.bounds import measure_bounded
from trialwise.tables import OK


def _score_label(score: str, results: Results) -> str:
    """With the unit, for the standard scores that have it."""
    has_unit = (
        score.split("_")[0] in ("initial", "final", "learning", "generalization", "threshold") and score.isidentifier()
    )
    outcome, task = results.evidence.outcome, results.dataset.task
    plain = outcome and outcome.name != "accuracy" and task.scale != "db" and score not in results.dataset.scores
    name = f"{score} {outcome.name}" if outcome and score in ("initial", "final") else score
    return results.with_unit(words(name)) if has_unit and plain else words(score)


def _group_mean(score: str, group: pd.DataFrame) -> tuple[float, float, float]:
    """The mean and its interval, as a test of it gives them."""
    try:
        return mean_interval(for_means(measure_bounded(score, group), pd.Series(0, group.index)))
    except CannotRun:
        return np.nan, np.nan, np.nan


def comparison(panel: settings.Comparison, results: Results) -> Plot:
    if panel.labels and len(panel.labels) != len(panel.scores):
        raise InputError("give as many `labels` as `scores`.")
    chosen = select(panel.where, results.evidence.scores)
    values = pd.DataFrame({index: measure(score, chosen) for index, score in enumerate(panel.scores)}).dropna(how="all")
    groups = dict(list(values.groupby(factor(panel.by, chosen))))
    if not groups:
        raise NothingToShow("No participant has these scores.")
    single = len(panel.scores) == 1
    plot = Plot(
        words(panel.by) if single and len(groups) > 1 else "",
        _score_label(panel.scores[0], results) if single else "Score",
    )
    plot.xticks = (
        [name if len(groups) > 1 else "" for name in groups]
        if single
        else panel.labels or list(map(words, panel.scores))
    )
    width = 0.8 if single else 0.8 / len(groups)
    for number, (group, own) in enumerate(groups.items()):
        x = np.array([number]) if single else np.arange(own.shape[1]) + width * (number - (len(groups) - 1) / 2)
        # Steps of the golden ratio spread the dots evenly, and the same way every time.
        jitter = width * (0.4 * (np.arange(len(own)) * 0.618034 % 1) - 0.35)
        dots = {
            "item": chosen["participant"][own.index].to_numpy()[:, None],
            "x": x + jitter[:, None],
            "y": own.to_numpy(),
        }
        flat = dict(zip(dots, (array.ravel() for array in np.broadcast_arrays(*dots.values())), strict=True))
        for mark in ["dots"] if single else ["traces", "dots"]:
            plot.add(mark, group, **flat)
        mean, low, high = np.array([_group_mean(score, chosen.loc[own.index]) for score in panel.scores]).T
        plot.add("estimates", group, item=panel.scores, x=x + 0.25 * width, y=mean, low=low, high=high)
    if panel.reference is not None:
        plot.add("horizontal", y=panel.reference)
    joined = "" if single else ", joined by lines"
    plot.caption = (
        f"Dots are participants (n = {len(values)}){joined}; large marks are means with 95% confidence intervals."
    )
    if any(measure_bounded(score, chosen).is_bound.any() for score in panel.scores):
        plot.caption += " Some scores are only bounds: they are drawn at the bound, and the means allow for them."
    return plot


def _rectified(analysis: RectifiedFit, results: Results) -> Plot:
    fit, table, _ = rectified_fit(analysis, results.evidence.scores)
    plot, people = Plot(words(analysis.x), words(analysis.y)), results.evidence.scores.loc[table.index]
    series = people["group"].iloc[0] if people["group"].nunique() == 1 else ""
    x = np.unique([min(table["x"].min(), 0), *table["x"].max() * np.linspace(0, 1, 25) ** 1.5])
    y, low, high = fit.band(x)
    plot.add("vertical", x=0)
    if (chance := results.dataset.task.chance) is not None:
        plot.add("horizontal", y=chance)
    plot.add("band", series, x=x, low=low, high=high)
    plot.add("line", series, x=x, y=y)
    plot.add("points", series, item=people["participant"], x=table["x"], y=table["y"])
    (across, *across_bounds), (up, *up_bounds) = mean_interval(table["x"]), mean_interval(table["y"])
    plot.add("estimates", "Mean", x=across, y=up, low=up_bounds[0], high=up_bounds[1])
    plot.add("row_estimates", "Mean", x=across, y=up, low=across_bounds[0], high=across_bounds[1])
    plot.caption = (
        f"Participants (n = {len(table)}) with the rectified exponential-binomial fit and its 95% profile-likelihood "
        "band. The cross is the mean with 95% confidence intervals."
    )
    return plot


def scatter(panel: settings.Scatter, results: Results) -> Plot:
    drawable = {n: a for n, a in results.dataset.correlations.items() if isinstance(a, Correlation | RectifiedFit)}
    if panel.correlation and panel.correlation not in drawable:
        raise InputError(
            f'"{panel.correlation}" is not a correlation of two scores. {suggest(panel.correlation, drawable)}'
        )
    analysis = drawable.get(panel.correlation or "") or Correlation(
        method="pearson", x=panel.x or "", y=panel.y or "", where=panel.where, adjust_for_group=panel.adjust_for_group
    )
    try:
        if isinstance(analysis, RectifiedFit):
            return _rectified(analysis, results)
        paired = pair(analysis, results.evidence.scores)
    except CannotRun as reason:
        raise NothingToShow(str(reason)) from reason
    table, labels = paired.original.copy(), {}
    for side in ("x", "y"):
        name, adjusted = getattr(analysis, side), paired.covariates and analysis.semi_partial in (None, side)
        labels[side] = f"{words(name)}, rank" if analysis.method == "spearman" else _score_label(name, results)
        if adjusted:
            table[side], labels[side] = paired.table[side], f"{labels[side]}, residual"
    plot, people = Plot(labels["x"], labels["y"]), results.evidence.scores.loc[table.index]
    circle = np.array([np.cos(angle := np.linspace(0, 2 * np.pi, 73)), np.sin(angle)])
    for group, own in table.groupby(people["group"]):
        plot.add("points", group, item=people["participant"][own.index], x=own["x"], y=own["y"])
        if len(own) > 2:
            spreads, axes = np.linalg.eigh(own.cov())
            x, y = own.mean().to_numpy()[:, None] + axes @ (np.sqrt(spreads.clip(0))[:, None] * circle)
            plot.add("outline", group, x=x, y=y)
    ends = table["x"].agg(["min", "max"]).to_numpy()
    plot.add(
        "regression",
        x=ends,
        y=table["y"].mean() + table.cov().iloc[0, 1] / table["x"].var() * (ends - table["x"].mean()),
    )
    after = f", after regressing out {' and '.join(paired.covariates)}" * bool(paired.covariates)
    plot.caption = (
        f"Participants (n = {len(table)}){after}, with the regression line (r = {table['x'].corr(table['y']):.2f}) and"
        " 1 SD ellipses."
    )
    return plot


def _specification_curve(rows: pd.DataFrame, paths: list[str]) -> Plot:
    rows = rows[rows["status"] == OK].sort_values(["estimate", "specification"])
    if rows["estimate"].isna().all():
        raise NothingToShow("No specification gave an estimate.")
    x = np.arange(1, len(rows) + 1)
    plot = Plot("Specifications, by estimate", rows["quantity"].iloc[0])
    for label, chosen in (("Significant", True), ("Not significant", False)):
        own = (rows["conclusion"].str.startswith("significant") == chosen).to_numpy()
        plot.add(
            "estimates",
            label,
            item=rows["specification"][own],
            x=x[own],
            y=rows["estimate"][own],
            low=rows["low"][own],
            high=rows["high"][own],
        )
    plot.add("vertical", x=x[rows["specification"] == 0])
    plot.add("horizontal", y=0)
    choices = [(path, value) for path in paths for value in rows.sort_values("specification")[path].unique()]
    for number, (path, value) in enumerate(choices):
        plot.add("choices", text=f"{path}: {value}", x=x[rows[path] == value], y=number)
    plot.rows = len(choices) + 12
    plot.caption = (
        "The estimate and its 95% interval under each combination of settings, which the dots below mark. The vertical"
        " line is the main analysis."
    )
    return plot


def of_analysis(panel: settings.OfAnalysis, results: Results) -> Plot:
    name = pick("analysis", panel.analysis, results.analyses["name"])
    if panel.panel == "specification_curve" and not results.dataset.alternatives:
        raise InputError("a specification curve needs `alternatives`.")
    table = results.sensitivity if panel.panel == "sensitivity" else results.specifications
    table = table[table["name"] == name]
    rows = table[table["term"] == (term := pick("result to show", panel.term, table["term"].unique()))]
    if panel.panel == "specification_curve":
        plot = _specification_curve(rows, list(results.dataset.alternatives))
    else:
        plot = Plot("Prior width", "log₁₀ BF₁₀")
        plot.add("horizontal", y=[-np.log10(3), np.log10(3)])
        plot.add("line", x=rows["width"], y=rows["log10_bf10"])
        plot.add("points", x=rows["width"][rows["chosen"]], y=rows["log10_bf10"][rows["chosen"]])
        plot.caption = (
            "The Bayes factor against the prior's width. The point is the width used; dashed lines are at 3 and 1/3."
        )
    plot.title = ", ".join(filter(None, [words(name), term]))
    return plot


def flow(_: settings.Flow, results: Results) -> Plot:
    stages = list(results.exclusions.flow.groupby("stage", sort=False))
    groups = len(stages[0][1])
    by_group = 1 < groups <= 12
    lines = 2.5 + groups * by_group
    plot = Plot(caption="Participants, from recruited to analysed.", bare=True, rows=lines * len(stages))
    for number, (stage, counts) in enumerate(stages):
        each = "".join(f"\nGroup {row.group}: {row.n}" for row in counts.itertuples() if row.n and by_group)
        text = f"{stage.replace('_', ' ').capitalize()} (n = {counts['n'].sum()})" + each
        plot.add("boxes", text=text, x=stage.startswith("excluded"), y=number)
    return plot
