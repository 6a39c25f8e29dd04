"""Finding the header and the trials among the rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np
import pyarrow as pa

from trialwise.config.sources import Source
from trialwise.errors import InputError
from trialwise.readers.raw import EMPTY_ROW, Raw, Wanted, tidy_header

ROWS_BEFORE_HEADER = 200
COMMENT_MARKS = ("#", "%", "//")
END_MARK = "END OF FILE"


@dataclass(slots=True)
class Row:
    line: int
    """The line of the file on which it ends."""
    cells: Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    """As they are written."""
    line: int = 0
    """0 if the source gives the names."""
    rows_above: int = 0


def header_fit(cells: Sequence[str], wanted: Wanted) -> int:
    """How well a row serves as the header: the number of its cells that name a wanted column."""
    return sum(wanted(" ".join(cell.split())) for cell in cells if any(map(str.isalpha, cell)))


def find_header(top: list[Row], source: Source, wanted: Wanted) -> Header:
    """The first well-filled row among those that name the most wanted columns, which passes over titles."""
    filled = [sum(bool(cell.strip()) for cell in row.cells) for row in top]
    if not any(filled):
        raise InputError("the file is empty. Remove it, or list it under `skip`.")
    if source.header:
        return Header(list(source.header))
    half_full = median_high(filled) / 2
    best = max(range(len(top)), key=lambda index: (header_fit(top[index].cells, wanted), filled[index] > half_full))
    return Header(list(top[best].cells), line=top[best].line, rows_above=best)


def is_suspect(first_cell: str, header: Header) -> bool:
    """Whether a row that begins with this cell may be no trial. Any other row of the right width is one."""
    start = first_cell.lstrip()
    return not start or start.startswith(COMMENT_MARKS) or first_cell in (header.names[0], END_MARK)


def _why_no_trial(row: Row, names: list[str]) -> str | None:
    cells = row.cells
    if not "".join(cells).strip():
        return EMPTY_ROW
    if list(cells) == names:
        return "repeated header"
    if cells[0].lstrip().startswith(COMMENT_MARKS) and (len(cells) != len(names) or not "".join(cells[1:]).strip()):
        return "comment"
    if cells[0] == END_MARK:
        return "end-of-file mark"
    if "".join(cells[len(names) :]).strip() or "".join(names[len(cells) :]).strip():
        raise InputError(
            f"line {row.line} has {len(cells)} fields, but the header has {len(names)}. Mend or remove the line, or "
            "set `separator`. A comma inside a value needs quotes."
        )
    return None


def from_rows(rows: Iterable[Row], header: Header, wanted: Wanted) -> Raw:
    """The trials among the rows that lie below the header."""
    dropped = Counter({"above the header": header.rows_above})
    trials = []
    for row in rows:
        if row.line <= header.line:
            continue
        is_doubtful = len(row.cells) != len(header.names) or is_suspect(row.cells[0], header)
        if is_doubtful and (reason := _why_no_trial(row, header.names)):
            dropped[reason] += 1
        else:
            trials.append(row)
    names, columns = tidy_header(header.names), {}
    for index, name in enumerate(names):
        if wanted(name):
            columns[name] = pa.array(
                [row.cells[index] if index < len(row.cells) else "" for row in trials], pa.string()
            )
    return Raw(names, columns, np.array([row.line for row in trials], int), dropped)
