"""Cleaning the text of cells: padding, missing-value codes and decimal marks."""

import pandas as pd

from trialwise.config.sources import Source
from trialwise.expressions import BadValue, try_numbers

_GROUPED = r"[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+({decimal}\d+)?"
_COMMA_THOUSANDS = _GROUPED.format(group=",", decimal=r"\.")
_POINT_THOUSANDS = _GROUPED.format(group=r"\.", decimal=",")
_COMMA_DECIMAL = r"[+-]?\d*,\d+([eE][+-]?\d+)?"


class UnclearMark(BadValue):
    """A number such as 1,234, in a source that does not say which is its decimal mark."""


def clean(cells: pd.DataFrame, source: Source, file: pd.Series) -> pd.DataFrame:
    cells = pd.DataFrame({name: values.str.strip() for name, values in cells.items()}, cells.index)
    cells = _with_decimal_points(cells, source.decimal, file)
    codes = pd.Series(source.missing, dtype="str")
    numeric_codes = try_numbers(codes)[0].dropna()
    for name, values in cells.items():
        absent = values == ""
        if len(codes):
            absent |= values.str.casefold().isin(codes.str.casefold()) | try_numbers(values)[0].isin(numeric_codes)
        if absent.any():
            cells[name] = values.mask(absent)
    return cells


def _with_decimal_points(cells: pd.DataFrame, mark: str | None, file: pd.Series) -> pd.DataFrame:
    if not mark and not any(values.str.contains(",", regex=False).any() for _, values in cells.items()):
        return cells

    def matching(pattern: str) -> pd.DataFrame:
        return pd.DataFrame({name: values.str.fullmatch(pattern) for name, values in cells.items()}, cells.index)

    def in_files_with(evidence: pd.DataFrame) -> pd.Series:
        return file.isin(file[evidence.any(axis=1)].unique())

    comma, thousands, point_thousands = map(matching, (_COMMA_DECIMAL, _COMMA_THOUSANDS, _POINT_THOUSANDS))
    uses_commas = in_files_with(comma & ~thousands)
    for name, values in cells.items():
        if mark == ".":
            cells[name] = values.mask(thousands[name], values.str.replace(",", "", regex=False))
            continue
        doubtful = (thousands[name] & ~(uses_commas & comma[name])) | (point_thousands[name] & uses_commas)
        if not mark and doubtful.any():
            raise UnclearMark(values, doubtful, "that mark could separate decimals or thousands")
        converted = values.str.replace(".", "", regex=False).str.replace(",", ".", regex=False)
        cells[name] = values.mask(comma[name] | (point_thousands[name] & bool(mark)), converted)
    return cells
