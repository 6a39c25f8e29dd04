"""What every kind of learning fit gives."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

EFFECTS = [
    "parameter",
    "kind",
    "term",
    "unit",
    "median",
    "low",
    "high",
    "log10_bf10",
    "bf_is_bound",
    "status",
    "r_hat",
    "ess_bulk",
    "prior_low",
    "prior_high",
    "contraction",
    "is_change",
]
COLUMNS = {
    "effects": EFFECTS,
    "participants": [
        "participant",
        "group",
        "condition",
        "role",
        "parameter",
        "median",
        "low",
        "high",
        "status",
        "score",
    ],
    "curves": ["participant", "group", "role", "quantity", "time", "median", "low", "high"],
    "points": ["participant", "group", "role", "quantity", "time", "value", "low", "high"],
    "functions": ["group", "role", "time", "level", "probability"],
    "checks": ["check", "by", "bin", "observed", "median", "low", "high"],
    "pointwise": ["row", "elpd", "pareto_k", "pareto_limit"],
}
TEXT = [
    "participant",
    "group",
    "condition",
    "role",
    "parameter",
    "kind",
    "term",
    "unit",
    "quantity",
    "status",
    "check",
    "by",
]
FLAGS = ["bf_is_bound", "is_change"]


@dataclass
class Fitted:
    about: dict[str, Any]
    """Plain data: `status`, `note`, the model as it was fitted, and how the fit went."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    posterior: Any = None
    """An xarray DataTree, as ArviZ reads it."""

    def table(self, name: str) -> pd.DataFrame:
        """The table with all of its columns, each of its own type even if there are no rows."""
        table = self.tables.get(name, pd.DataFrame()).reindex(columns=COLUMNS[name])
        text = {column: "str" for column in table.columns.intersection(TEXT) if table[column].isna().all()}
        flags = {column: table[column].eq(True) for column in table.columns.intersection(FLAGS)}
        return table.astype(text).assign(**flags)
