"""Delimited text, and the programs that write it."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trialwise.config.sources import Source
from trialwise.readers.fields import Fields, guess_separator, split, usual_width
from trialwise.readers.grid import ROWS_BEFORE_HEADER, Header, find_header, from_rows, header_fit, is_suspect
from trialwise.readers.raw import Raw, Reader, Wanted
from trialwise.readers.text import text_of

ROWS_THAT_CONFIRM_A_HEADER = 4


def _header(fields: Fields, source: Source, wanted: Wanted) -> Header:
    """Most files are a full header and then trials alone. Searching each for a title would double the time taken."""
    if not source.header and not fields.ragged:
        first, *below = fields.top(1 + ROWS_THAT_CONFIRM_A_HEADER)
        is_header = all(map(str.strip, first.cells)) and header_fit(first.cells, wanted)
        if is_header and not any(header_fit(row.cells, wanted) for row in below):
            return Header(list(first.cells), line=first.line)
    return find_header(fields.top(ROWS_BEFORE_HEADER), source, wanted)


def _trials(fields: Fields, header: Header, wanted: Wanted) -> Raw:
    """Only the rows that may be no trials are looked at one by one."""
    above = int(np.searchsorted(fields.lines, header.line, side="right"))
    fields = Fields(fields.table.slice(above), fields.lines[above:], fields.ragged)
    first_cells = fields.table.column(0)
    suspects = [cell for cell in first_cells.unique().to_pylist() if is_suspect(cell, header)]
    if not suspects and not fields.ragged:
        raw = from_rows([], header, wanted)
        columns = {name: fields.table.column(raw.header.index(name)).combine_chunks() for name in raw.columns}
        return Raw(raw.header, columns, fields.lines, raw.dropped)
    is_doubtful = pc.is_in(first_cells, pa.array(suspects, pa.string())).to_numpy()
    checked = from_rows(fields.with_ragged(np.flatnonzero(is_doubtful)), header, wanted)
    lines = np.concatenate([fields.lines[~is_doubtful], checked.lines])
    order, columns = np.argsort(lines, kind="stable"), {}
    for name, values in checked.columns.items():
        sure = fields.table.column(checked.header.index(name)).filter(~is_doubtful)
        columns[name] = pa.concat_arrays([*sure.chunks, values]).take(order)
    return Raw(checked.header, columns, lines[order], checked.dropped)


def read_text(path: Path, source: Source, wanted: Wanted) -> Raw:
    text = text_of(path, source.encoding or "utf-8")
    top = text.split("\n", ROWS_BEFORE_HEADER)[:ROWS_BEFORE_HEADER]
    separator = source.separator or guess_separator(top)
    fields = split(text, separator, usual_width(top, separator))
    header = _header(fields, source, wanted)
    if len(header.names) != fields.table.num_columns:
        fields = split(text, separator, len(header.names))
    return _trials(fields, header, wanted)


def read_psychopy(path: Path, source: Source, wanted: Wanted) -> Raw:
    """PsychoPy writes a row for routines outside any loop, and a key that was pressed once as a list of one."""

    def counts_loop(name: str) -> bool:
        return name.split("#")[0].endswith((".thisN", ".thisRepN"))

    raw = read_text(path, source, lambda name: wanted(name) or counts_loop(name))
    counters = [pc.not_equal(values, "").to_numpy(False) for name, values in raw.columns.items() if counts_loop(name)]
    looping = np.any(counters, axis=0) if counters else np.ones(len(raw.lines), bool)
    unwrap = partial(pc.replace_substring_regex, pattern=r"^\['?([^,']*)'?\]$", replacement=r"\1")
    columns = {name: unwrap(values.filter(looping)) for name, values in raw.columns.items() if wanted(name)}
    raw.dropped["outside any PsychoPy loop"] += int((~looping).sum())
    return Raw(raw.header, columns, raw.lines[looping], raw.dropped)


def read_bids(path: Path, source: Source, wanted: Wanted) -> Raw:
    """BIDS writes `n/a` for no value, and `sub-01` in participants.tsv for the participant that paths call `01`."""
    raw = read_text(path, source, wanted)
    for name, values in raw.columns.items():
        pattern = "^n/a$|^sub-" if name == "participant_id" else "^n/a$"
        raw.columns[name] = pc.replace_substring_regex(values, pattern, "")
    return raw


TEXT = Reader(read_text, endings=(".csv", ".tsv", ".txt", ".dat", ".tab"))
PSYCHOPY = Reader(read_psychopy, signatures=(b".thisN", b".thisRepN"))
GORILLA = Reader(read_text, signatures=(b"Event Index",), has_other_rows=True)
BIDS = Reader(read_bids, file_names=("sub-*.tsv",))
