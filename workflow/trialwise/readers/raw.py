"""What a reader is, and what it returns: a file's columns as text, with each row's place in the file."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from trialwise.config.sources import Source
from trialwise.errors import InputError
from trialwise.expressions import text

MAX_BYTES = 2_000_000_000
MAX_ROWS = 20_000_000
EMPTY_ROW = "empty row"

type Wanted = Callable[[str], bool]
"""Says which columns to keep. The others, which may identify people, never leave the reader."""


@dataclass
class Raw:
    header: list[str]
    columns: dict[str, pa.Array]
    lines: np.ndarray
    dropped: Counter[str] = field(default_factory=Counter)
    """The number of rows that were no trials, for each reason."""


@dataclass(frozen=True)
class Reader:
    """All that the pipeline knows of one file format."""

    read: Callable[[Path, Source, Wanted], Raw]
    endings: tuple[str, ...] = ()
    """The file endings, in lower case, that choose it when a source names no `format`."""
    signatures: tuple[bytes, ...] = ()
    """`trialwise add` suggests it for a text file that has one of these near its start."""
    file_names: tuple[str, ...] = ()
    """Or whose name fits one of these patterns."""
    has_other_rows: bool = False
    """Whether its files hold rows that are not trials, so that a source needs `where`."""


def tidy_header(cells: Iterable[object]) -> list[str]:
    """Names without padding; a repeated name becomes `name#1`, `name#2`, and an absent one `column3`."""
    names = [" ".join(str(cell).split()) or f"column{index}" for index, cell in enumerate(cells, 1)]
    total, seen = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        if total[name] > 1:
            seen[name] += 1
            names[index] = f"{name}#{seen[name]}"
    return names


def from_frame(frame: pd.DataFrame, source: Source, wanted: Wanted, lines: Sequence[int] | None = None) -> Raw:
    """A typed table as text, which keeps every digit."""
    if source.header and len(source.header) != frame.shape[1]:
        raise InputError(f"`header` names {len(source.header)} columns, but there are {frame.shape[1]}.")
    header = tidy_header(source.header or frame.columns)
    columns = {name: _as_text(frame.iloc[:, index]) for index, name in enumerate(header) if wanted(name)}
    return Raw(header, columns, np.arange(1, len(frame) + 1) if lines is None else np.array(lines, int))


def _as_text(values: pd.Series) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True).cast(pa.string())
    except (pa.ArrowException, OverflowError):  # values of mixed types, or lists
        return pa.array(text(values), from_pandas=True).cast(pa.string())
