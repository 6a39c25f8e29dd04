"""Comparing fitted models by how well they predict sessions or trials left out."""

from typing import Any

import numpy as np
import pandas as pd

from trialwise.tables import OK

COLUMNS = ["model", "curve", "parameters", "elpd", "difference", "se", "preferred", "high_pareto_k", "status"]
# Below this difference in elpd, its standard error is unreliable and the models predict alike.
NEGLIGIBLE = 4
# A comparison is unreliable if more than this share of what was left out is beyond the limit of Pareto k.
MOST_HIGH_K = 0.01


def compare(fits: dict[str, tuple[dict[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    """Each model against the best. The preferred one is the simplest of those that are not clearly worse."""
    usable = {name: pointwise for name, (about, pointwise) in fits.items() if about["status"] == OK}
    rows = {
        name: {"model": name, "curve": about.get("curve"), "status": about["status"]}
        for name, (about, _) in fits.items()
    }
    if usable:
        best = usable[max(usable, key=lambda name: usable[name]["elpd"].sum())]["elpd"]
        for name, pointwise in usable.items():
            gaps = pointwise["elpd"] - best
            high = int((pointwise["pareto_k"] > pointwise["pareto_limit"]).sum())
            rows[name] |= {
                "parameters": len(fits[name][0]["parameters"]),
                "elpd": pointwise["elpd"].sum(),
                "difference": gaps.sum(),
                "se": gaps.std() * np.sqrt(len(gaps)),
                "high_pareto_k": high,
                "status": OK if high <= MOST_HIGH_K * len(gaps) else "unreliable",
            }
    table = pd.DataFrame(rows.values(), columns=COLUMNS).sort_values("elpd", ascending=False, kind="stable")
    tied = table[-table["difference"] <= np.maximum(2 * table["se"], NEGLIGIBLE)]
    choice = tied.sort_values("parameters", kind="stable").index[:1] if (table["status"] == OK).all() else []
    return table.assign(preferred=table.index.isin(choice)).reset_index(drop=True)
