"""Comparing fitted models by how well they predict sessions or trials left out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from trialwise.models.results import Fit
from trialwise.tables import OK

COLUMNS = ["model", "curve", "parameters", "elpd", "difference", "se", "preferred", "high_pareto_k", "status"]
# Below this difference in elpd, its standard error is unreliable and the models predict alike.
NEGLIGIBLE = 4
# Estimates beyond the limit of Pareto k are not to be trusted. Up to this share of them may be, if the same model is
# preferred without them.
MOST_HIGH_K = 0.1
UNRELIABLE = "unreliable"


def _against_best(elpd: pd.DataFrame, parameters: pd.Series) -> pd.DataFrame:
    """From a column per model, a row per model. The preferred one is the simplest that is not clearly worse."""
    gaps = elpd.sub(elpd[elpd.sum().idxmax()], axis=0)
    table = pd.DataFrame(
        {"parameters": parameters, "elpd": elpd.sum(), "difference": gaps.sum(), "se": gaps.std() * np.sqrt(len(gaps))}
    )
    tied = table[-table["difference"] <= np.fmax(2 * table["se"], NEGLIGIBLE)]
    choice = tied.sort_values(["parameters", "elpd"], ascending=[True, False]).index[0]
    return table.assign(preferred=table.index == choice)


def compare(fits: dict[str, Fit], curves: Mapping[str, str]) -> pd.DataFrame:
    """Each model against the best. None is preferred if any failed, or is unreliable."""
    table = pd.DataFrame({"curve": dict(curves), "status": {name: fit.status for name, fit in fits.items()}})
    models = {name: fit.about.model for name, fit in fits.items() if fit.status == OK and fit.about.model}
    if usable := {name: fits[name].pointwise for name in models}:
        elpd = pd.DataFrame({name: own["elpd"] for name, own in usable.items()})
        is_high = pd.DataFrame({name: own["pareto_k"] > own["pareto_limit"] for name, own in usable.items()})
        parameters = pd.Series({name: len(model.parameters) for name, model in models.items()})
        compared, doubtful = _against_best(elpd, parameters), is_high.any(axis=1)
        stands = doubtful.mean() <= MOST_HIGH_K
        stands = stands and _against_best(elpd[~doubtful], parameters)["preferred"].equals(compared["preferred"])
        table = table.join(compared.assign(high_pareto_k=is_high.sum()))
        if not stands:
            table["status"] = table["status"].mask(table["high_pareto_k"] > 0, UNRELIABLE)
    table = table.reset_index(names="model").reindex(columns=COLUMNS)
    table["preferred"] = table["preferred"].eq(True) & (table["status"] == OK).all()
    return table.sort_values("elpd", ascending=False, kind="stable").reset_index(drop=True)
