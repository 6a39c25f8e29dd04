"""A panel, ready to plot: marks in a table, and the words around them."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from trialwise.errors import InputError, suggest
from trialwise.expressions import find_column
from trialwise.tables import ALL

MARK_COLUMNS = ["mark", "series", "item", "x", "y", "low", "high", "text"]


@dataclass
class Plot:
    xlabel: str = ""
    ylabel: str = ""
    caption: str = ""
    title: str = ""
    xscale: str = "linear"
    yscale: str = "linear"
    xticks: list[str] | None = None
    """Labels for the positions 0, 1, ..."""
    yticks: list[str] | None = None
    """Labels for rows 0, 1, ..., from the top."""
    colour_label: str = ""
    """What the `gradient` marks' colour stands for."""
    rows: float = 0
    """Lines of text that the panel must have room for."""
    bare: bool = False
    """Whether it has no axes."""
    span: int = 1
    simulated: bool = False
    marks: list[pd.DataFrame] = field(default_factory=list)

    def add(self, mark: str, series: str = "", **columns: Any) -> None:
        """Add marks of one of the kinds in `trialwise.paper.drawing.marks`, in a series' colour."""
        arrays = np.broadcast_arrays(*(np.atleast_1d(np.asarray(values)) for values in columns.values()))
        table = pd.DataFrame(dict(zip(columns, arrays, strict=True)))
        self.marks.append(table.assign(mark=mark, series="" if series == ALL else series))

    def table(self) -> pd.DataFrame:
        table = pd.concat(self.marks or [pd.DataFrame()], ignore_index=True).reindex(columns=MARK_COLUMNS)
        numeric = dict.fromkeys(["x", "y", "low", "high"], float)
        return table.astype(dict.fromkeys(MARK_COLUMNS, "str") | numeric)


class NothingToShow(Exception):
    """A panel's analysis gave no result. A standard figure leaves the panel out, and a named one says why."""


def pick(what: str, name: str | None, choices: Any) -> str:
    """The named choice, or the first."""
    choices = [str(choice) for choice in choices]
    if not choices:
        raise NothingToShow(f"There is no {what}.")
    if name is not None and find_column(name, choices) is None:
        raise InputError(f'there is no {what} "{name}". {suggest(name, choices)}')
    return choices[0] if name is None else str(find_column(name, choices))


def words(name: str) -> str:
    """A name from the settings as a label."""
    text = name.replace("half_life", "half-life").replace("_", " ")
    text = re.sub(r"\brt\b(?=.)|(?<=.)\brt\b", "RT", text)
    return {"rt": "Response time", "d prime": "d′"}.get(text, text[:1].upper() + text[1:])


def mean_interval(values: pd.Series) -> tuple[float, float, float]:
    """The mean, and its 95% confidence interval."""
    margin = stdtrit(values.count() - 1, 0.975) * values.sem()
    return values.mean(), values.mean() - margin, values.mean() + margin
