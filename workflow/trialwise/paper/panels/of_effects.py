"""Forest plots, of tests and correlations or of a learning model's effects."""

import numpy as np
import pandas as pd

from trialwise.config import figures as settings
from trialwise.paper.panels.panel import NothingToShow, Plot, pick, words
from trialwise.paper.results import Results
from trialwise.tables import OK

MOST_ROWS = 40
RATIOS = ["ratio", "odds ratio"]


def _rows(plot: Plot, rows: pd.DataFrame) -> Plot:
    """`rows` have `name`, `term`, `estimate`, `low`, `high`, and the `text` of those that are not drawn."""
    if len(rows) > MOST_ROWS:
        plot.caption += f" The first {MOST_ROWS} are shown."
    rows = rows.head(MOST_ROWS)
    plot.yticks = [", ".join(filter(None, [words(row.name), row.term])) for row in rows.itertuples()]
    plot.rows = len(rows)
    rows = rows.assign(label=plot.yticks, y=np.arange(len(rows)))
    drawn, written = rows[rows["text"] == ""], rows[rows["text"] != ""]
    plot.add("vertical", x=1 if plot.xscale == "log" else 0)
    plot.add(
        "row_estimates", item=drawn["label"], y=drawn["y"], x=drawn["estimate"], low=drawn["low"], high=drawn["high"]
    )
    plot.add("row_notes", item=written["label"], y=written["y"], text=written["text"])
    return plot


def _in_words(row: pd.Series) -> str:
    if row["status"] != OK:
        return row["status"].replace("_", " ")
    text = f"{row['unit']} {row['estimate']:.3g} [{row['low']:.3g}, {row['high']:.3g}]"
    return text.strip().replace("-", "−")


def _of_model(fit: str, scale: str | None, results: Results) -> Plot:
    effects = results.fit(fit).effects.rename(columns={"median": "estimate", "parameter": "name"})
    rows = effects[effects["is_change"] | (effects["kind"] == "transfer")]
    on_scale = {"ratios": rows["unit"].isin(RATIOS), "differences": ~rows["unit"].isin([*RATIOS, ""])}
    if scale:
        rows = rows[on_scale[scale] | (rows["unit"] == "")]
    if not (rows["status"] == OK).any():
        raise NothingToShow("The model has no such effect with an estimate.")
    scale = scale or ("ratios" if on_scale["ratios"].iloc[0] else "differences")
    is_drawn = on_scale[scale][rows.index] & (rows["status"] == OK)
    if not is_drawn.any():
        raise NothingToShow(f"The model has no {scale} with an estimate.")
    units = " or ".join(rows["unit"][is_drawn].unique())
    plot = Plot(words(units), xscale="log" if scale == "ratios" else "linear")
    plot.caption = "Posterior medians with 95% credible intervals."
    return _rows(plot, rows.assign(text=rows.apply(_in_words, axis=1).mask(is_drawn, "")))


def _of_analyses(analyses: list[str], results: Results) -> Plot:
    table = results.analyses
    names = [pick("analysis", name, table["name"]) for name in analyses]
    table = table.set_index("name").loc[names].reset_index() if names else table[table["effect_size_name"] == "d"]
    is_r = table["quantity"].str.startswith("r(")
    rows = table[is_r | table["effect_size_low"].notna()].copy()
    for ours, theirs in {"estimate": "effect_size", "low": "effect_size_low", "high": "effect_size_high"}.items():
        rows[ours] = rows[ours].where(is_r, rows[theirs])
    kinds = rows["effect_size_name"].mask(is_r, "r").replace("d", "Cohen's d").unique()
    pick("standardised effect", None, kinds)
    plot = Plot(" or ".join(kinds), caption="Standardised effects with 95% confidence intervals.")
    return _rows(plot, rows.assign(text=""))


def forest(panel: settings.Forest, results: Results) -> Plot:
    return _of_model(panel.fit, panel.scale, results) if panel.fit else _of_analyses(panel.analyses, results)
