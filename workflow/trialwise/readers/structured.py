"""Formats that keep their own types: Parquet, JSON, R and MATLAB. None of them is unpickled."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trialwise.config.sources import Source
from trialwise.errors import InputError, listing, suggest
from trialwise.readers.raw import Raw, Reader, Wanted, from_frame
from trialwise.readers.text import text_of


class UnclearVariable(InputError):
    """A file has several variables, or none, that look like its rows."""

    def __init__(self, choices: Iterable[str]) -> None:
        self.choices = list(choices)
        super().__init__(f"say which `variable` holds the rows. The choices are: {listing(self.choices)}.")


def _variable(contents: Any, source: Source, suits: Callable[[Any], bool]) -> Any:
    """The named variable, or else the only one that could hold the rows."""
    for part in source.variable.split(".") if source.variable else []:
        known = contents if isinstance(contents, dict) else {}
        if source.variable in known:
            return known[source.variable]
        if part not in known:
            raise InputError(f'there is no variable "{part}". {suggest(part, known)}')
        contents = known[part]
    if source.variable or not isinstance(contents, dict):
        return contents
    candidates = [name for name, value in contents.items() if not name.startswith("__") and suits(value)]
    if len(candidates) != 1:
        raise UnclearVariable(candidates or contents)
    return contents[candidates[0]]


def read_parquet(path: Path, source: Source, wanted: Wanted) -> Raw:
    # Without pandas' metadata, a saved index is a column like any other.
    return from_frame(pd.read_parquet(path, to_pandas_kwargs={"ignore_metadata": True}), source, wanted)


def _parse_json(content: str, first_line: int = 1) -> Any:
    try:
        # Numbers stay as they were written, so long IDs keep their digits.
        return json.loads(content, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {first_line + error.lineno - 1} is not valid JSON ({error.msg}). "
            "For one record per line, use `format: jsonl`."
        ) from error


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _records(contents: Any, source: Source) -> list[dict[str, Any]]:
    """The records, each with the plain values that stand beside their list, such as the participant's ID."""
    records = _variable(contents, source, _is_records)
    if not _is_records(records):
        raise InputError("this is not a list of records, with one {...} per row.")
    beside = contents.items() if isinstance(contents, dict) else ()
    shared = {name: value for name, value in beside if not isinstance(value, list | dict)}
    return [shared | record for record in records]


def read_json(path: Path, source: Source, wanted: Wanted) -> Raw:
    contents = _parse_json(text_of(path, source.encoding or "utf-8"))
    return from_frame(pd.json_normalize(_records(contents, source)), source, wanted)


def read_json_lines(path: Path, source: Source, wanted: Wanted) -> Raw:
    """A line holds one record or, as JATOS saves jsPsych's data, one participant's list of them."""
    records: list[Any] = []
    lines = []
    for number, line in enumerate(text_of(path, source.encoding or "utf-8").split("\n"), 1):
        if line.strip():
            contents = _parse_json(line, number)
            found = [contents] if isinstance(contents, dict) and not source.variable else _records(contents, source)
            records += found
            lines += [number] * len(found)
    return from_frame(pd.json_normalize(records), source, wanted, lines)


def read_r(path: Path, source: Source, wanted: Wanted) -> Raw:
    import rdata

    contents = (rdata.read_rds if path.suffix.lower() == ".rds" else rdata.read_rda)(path)
    frame = _variable(contents, source, lambda value: isinstance(value, pd.DataFrame))
    if not isinstance(frame, pd.DataFrame):
        raise InputError("this is not a data frame. Name one with `variable`.")
    return from_frame(frame, source, wanted)


def read_matlab(path: Path, source: Source, wanted: Wanted) -> Raw:
    """A matrix, a struct of vectors, or a struct array with an element per run or per trial."""
    from pymatreader import read_mat

    def suits(value: Any) -> bool:
        if isinstance(value, dict):
            return any(wanted(name) for name, _ in _fields(value))
        return isinstance(value, np.ndarray) and value.ndim == 2

    contents = _variable(read_mat(path), source, suits)
    if isinstance(contents, np.ndarray) and contents.ndim in (1, 2):
        return from_frame(pd.DataFrame(contents).rename(columns=lambda index: f"column{index + 1}"), source, wanted)
    if not isinstance(contents, dict) or not contents:
        raise InputError("this is neither a matrix nor a struct. Name one with `variable`; save tables as CSV.")
    # pymatreader gives a struct array as a list per field, and a single struct as the fields themselves.
    sizes = {len(value) if isinstance(value, list) else None for value in contents.values()}
    is_array = len(sizes) == 1 and None not in sizes
    elements = (
        [dict(zip(contents, row, strict=True)) for row in zip(*contents.values(), strict=True)]
        if is_array
        else [contents]
    )
    rows: dict[str, list[Any]] = {}
    total, first = 0, dict(_fields(elements[0]))
    for number, element in enumerate(elements, 1):
        columns = _element(element, first, number, source, wanted)
        for name, values in columns.items():
            column = rows.setdefault(name, [])
            column += [None] * (total - len(column)) + values
        total += len(columns["element"])
    raw = from_frame(pd.DataFrame({name: pd.Series(values) for name, values in rows.items()}), source, wanted)
    raw.header = ["element", *first]
    return raw


def _fields(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _values(value: Any) -> list[Any]:
    return value if isinstance(value, list) else np.atleast_1d(value).tolist()


def _of_run(name: str, own: list[Any], first: list[Any], number: int, source: Source) -> list[Any]:
    """Every run holds a copy of a `per_run` vector."""
    own, first = own[number - 1 : number], first[number - 1 : number]
    if own == first or not own or not first or pd.isna(own[0]) or pd.isna(first[0]) or source.per_run_copy == "own":
        return own
    if source.per_run_copy is None:
        raise InputError(
            f"the {name} of run {number} is {own[0]} by its own copy, and {first[0]} by the first run's. Was the "
            "experiment restarted? Find out which was shown, and set `per_run_copy` to own or first."
        )
    return first


def _element(
    struct: dict[str, Any], first: dict[str, Any], number: int, source: Source, wanted: Wanted
) -> dict[str, list[Any]]:
    """One element's rows: its vectors side by side, and its scalars repeated."""
    fields: dict[str, list[Any]] = {}
    for name, value in _fields(struct):
        if wanted(name) and (isinstance(value, list) or np.ndim(value) < 2):
            fields[name] = _values(value)
            if name in source.per_run:
                fields[name] = _of_run(name, fields[name], _values(first[name]), number, source)
    lengths = {name: len(values) for name, values in fields.items() if len(values) > 1}
    counts = list(lengths.values())
    size = max(counts, key=counts.count, default=int(any(fields.values())))
    # A source that maps nothing is being surveyed, and takes the vectors of the commonest length.
    if source.columns and len(set(counts)) > 1:
        raise InputError(
            f"in element {number}, the vectors differ in length ({listing(f'{k}: {n}' for k, n in lengths.items())}). "
            "Map only those with a value per trial, and list any with a value per run under `per_run`."
        )
    columns = {name: values * size if len(values) == 1 else values for name, values in fields.items()}
    return {"element": [number] * size} | {
        name: values or [None] * size for name, values in columns.items() if len(values) in (0, size)
    }


PARQUET = Reader(read_parquet, endings=(".parquet", ".pq"))
JSON = Reader(read_json, endings=(".json",))
JSON_LINES = Reader(read_json_lines, endings=(".jsonl", ".ndjson"))
MATLAB = Reader(read_matlab, endings=(".mat",))
R = Reader(read_r, endings=(".rdata", ".rda", ".rds"))
