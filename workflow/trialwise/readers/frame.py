"""A data frame in memory, read as its CSV file would be."""

import pandas as pd

from trialwise.config.sources import Source
from trialwise.readers.raw import EMPTY_ROW, Raw, Wanted, from_frame, tidy_header


def _as_written(values: pd.Series) -> pd.Series:
    """Numbers stay, and all else is text as pandas writes it. Arrow would give a period or a duration as a count."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        categories = _as_written(pd.Series(values.cat.categories))
        return pd.Series(categories.array.take(values.cat.codes.to_numpy(), allow_fill=True))
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return values
    return values.astype("str").mask(values.isna())


def read_frame(frame: pd.DataFrame, source: Source, wanted: Wanted) -> Raw:
    """A named index is a column like any other. Rows are counted from 1, whatever the index."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels or None, drop=not levels).reset_index(drop=True)
    is_filled = frame.notna().any(axis=1)
    for position, name in enumerate(tidy_header(frame.columns)):
        if wanted(name):
            frame.isetitem(position, _as_written(frame.iloc[:, position]))
    raw = from_frame(frame[is_filled], source, wanted, lines=frame.index[is_filled] + 1)
    raw.dropped[EMPTY_ROW] += int((~is_filled).sum())
    return raw
