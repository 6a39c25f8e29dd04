"""One source's files to one table with our column names."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from trialwise import expressions
from trialwise.config.files import Found
from trialwise.config.sources import ParticipantSource, Source
from trialwise.errors import InputError, Problems, listing, suggest
from trialwise.expressions import BadValue, find_column, numbers, text, truth
from trialwise.readers.cells import UnclearMark, clean
from trialwise.readers.formats import read_file
from trialwise.readers.frame import read_frame
from trialwise.readers.origins import Origins
from trialwise.readers.raw import MAX_ROWS, Raw, Wanted
from trialwise.tables import ADDED, LABELS, NUMBERS

FILES_NAMED = 5
LOOKS_LIKE_AN_EXPRESSION = re.compile(r"[`'\"=<>*/+-]|\w\(|^(not |[\d.]+$)| (and|or|if|in) ")
DECIMAL_ADVICE = "Add `decimal: ','` or `decimal: '.'` to this source."

type Frames = Mapping[str, pd.DataFrame]
"""Tables in memory, each under the name that a source gives as its file."""


@dataclass
class Mapped:
    rows: pd.DataFrame
    """The mapped columns, with `file` and `line`."""
    files: pd.DataFrame
    """`file`, `sha256`, `rows_read`, `rows_kept`, and a count for each reason that rows were dropped."""
    dropped: Counter[str]
    """Those counts, summed over the files."""
    notes: list[str]


@dataclass
class SourceCells:
    cells: pd.DataFrame
    """The columns that a source uses, aligned by name across its files."""
    raws: list[Raw]
    checksums: list[str]


def _uses(formula: str, header: list[str]) -> list[str]:
    """The columns that a mapping reads: the one it names outright, or else those in its expression."""
    if find_column(formula, header) or find_column(f"{formula}#1", header):
        return [formula]
    return expressions.names(formula) if LOOKS_LIKE_AN_EXPRESSION.search(formula) else [formula]


def _needed(source: Source, header: list[str], given: list[str], is_frame: bool) -> dict[str, str]:
    """Each name that the source reads from a file, with that file's spelling of it."""
    needed, problems = {}, Problems()
    earlier = list(given)
    formulas = list(source.columns.items())
    if source.where:
        formulas.append(("where", source.where))
    for target, formula in formulas:
        for name in _uses(formula, header + earlier):
            if name not in given and (found := find_column(name, header)):
                needed[name] = found
            elif alike := [column for column in header if column.split("#")[0].casefold() == name.casefold()]:
                if name not in given:
                    problems.append(f'"{name}" could be {listing(alike)}. Name one of those for `{target}`.')
            elif not find_column(name, earlier):
                problem = f'there is no column "{name}", which `{target}` needs. {suggest(name, header)}'
                problems.append(problem if is_frame else f"{problem} If this file is not meant, list it under `skip`.")
        earlier.append(target)
    problems.stop()
    return needed


def _read_one(source: Source, file: Found, downloads: Path, frames: Frames, wanted: Wanted) -> tuple[Raw, str]:
    """A file or a data frame, and its checksum. A data frame's is that of the columns that are read."""
    if file.name in frames:
        raw = read_frame(frames[file.name], source, wanted)
        row_hashes = pd.util.hash_pandas_object(pa.table(raw.columns).to_pandas(), index=False) if raw.columns else []
        return raw, hashlib.sha256(np.asarray(row_hashes).tobytes()).hexdigest()
    path = downloads / file.name if file.downloaded else Path(file.name)
    raw = read_file(path, source, wanted)
    with path.open("rb") as stream:
        return raw, hashlib.file_digest(stream, "sha256").hexdigest()


def _read_all(source: Source, found: list[Found], downloads: Path, frames: Frames) -> SourceCells:
    wanted = set()
    for formula in filter(None, [*source.columns.values(), source.where]):
        wanted.add(formula.casefold())
        with suppress(InputError):
            wanted |= {name.casefold() for name in expressions.names(formula)}

    def is_wanted(name: str) -> bool:
        return not wanted.isdisjoint({name.casefold(), name.casefold().split("#")[0]})

    raws, tables, checksums = [], [], []
    faults: dict[str, list[str]] = {}
    layouts: dict[tuple[str, ...], dict[str, str]] = {}
    for file in found:
        try:
            raw, checksum = _read_one(source, file, downloads, frames, is_wanted)
            if (layout := (*raw.header, "", *file.fields)) not in layouts:
                layouts[layout] = _needed(source, raw.header, [*file.fields, *source.constants], file.name in frames)
            if unread := [column for column in layouts[layout].values() if column not in raw.columns]:
                raise InputError(f'"{unread[0]}" is a matrix, where one value per row is needed.')
        except InputError as error:
            for problem in error.problems:
                faults.setdefault(problem, []).append(file.name)
            continue
        tables.append(pa.table({name: raw.columns[column] for name, column in layouts[layout].items()}))
        raws.append(raw)
        checksums.append(checksum)
    Problems(f"{listing(files, FILES_NAMED)}: {problem}" for problem, files in faults.items()).stop()
    if (total := sum(len(raw.lines) for raw in raws)) > MAX_ROWS:
        raise InputError(f"a dataset may hold at most {MAX_ROWS:,} rows.")
    cells = pd.DataFrame(index=pd.RangeIndex(total))
    if tables[0].num_columns:
        cells = pa.concat_tables(tables, promote_options="default").combine_chunks().to_pandas()
    return SourceCells(cells, raws, checksums)


class NotANumber(BadValue):
    """A value that one of our numeric columns cannot take."""

    def __init__(self, cause: BadValue, target: str) -> None:
        InputError.__init__(self, *cause.problems)
        self.rows, self.value, self.target = cause.rows, cause.value, target


def _advice(error: BadValue, source: Source, is_frame: bool) -> str:
    """What to do about a value. A data frame of trials takes a source's keys as keywords, and one of participants
    takes none."""
    takes_no_keys = is_frame and isinstance(source, ParticipantSource)
    if isinstance(error, UnclearMark):
        if takes_no_keys:
            return "Convert that column to numbers."
        return 'Pass `decimal=","` or `decimal="."`.' if is_frame else DECIMAL_ADVICE
    if isinstance(error, NotANumber):
        if takes_no_keys:
            return "Replace it with a number, or with NaN."
        remedy = f"add `missing: [{error.value}]` to this source"
        if is_frame:
            remedy = f"pass `missing={json.dumps([error.value], ensure_ascii=False)}`"
        return f"If that means no value for `{error.target}`, {remedy}; otherwise `recode` it."
    return ""


def _column(target: str, scope: pd.DataFrame, source: Source) -> pd.Series:
    """One of our columns: mapped, recoded, typed and scaled, in that order."""
    values = expressions.evaluate(source.columns.get(target, target), scope)
    if target in source.recode:
        original = values = text(values)
        for old, new in source.recode[target].items():
            matches = original.str.casefold() == old.casefold() if old else original.isna()
            with suppress(ValueError):
                matches |= (target != "participant") & (expressions.try_numbers(original)[0] == float(old))
            values = values.mask(matches, new or None)
    if target in LABELS:
        values = text(values)
    elif target in NUMBERS or target in source.multiply:
        try:
            values = (truth if target == "correct" else numbers)(values) * source.multiply.get(target, 1)
        except BadValue as error:
            raise NotANumber(error, target) from error
    if target in (*LABELS, "trial", "level") and values.isna().any():
        raise BadValue(
            values.astype("str").fillna(""),
            values.isna(),
            f"`{target}` needs a value. Leave out such rows with `where`",
        )
    return values


def map_source(source: Source, found: list[Found], downloads: Path, frames: Frames | None = None) -> Mapped:
    origins = Origins(frames or {})
    read = _read_all(source, found, downloads, frames or {})
    cells, raws = read.cells, read.raws
    sizes = [len(raw.lines) for raw in raws]
    names = pd.Series([file.name for file in found])
    file = pd.Series(np.repeat(np.arange(len(found)), sizes))
    line = pd.Series(np.concatenate([raw.lines for raw in raws]))
    problems = Problems()

    @contextmanager
    def located() -> Iterator[None]:
        with problems.gather():
            try:
                yield
            except BadValue as error:
                first, *others = error.rows
                name = names[file[first]]
                sentences = [str(error), _advice(error, source, name in origins.frames)]
                if others:
                    sentences.append(f"({len(others)} more rows are like it.)")
                raise InputError(f"{origins.place(name, line[first])}: {' '.join(filter(None, sentences))}") from error

    with located():
        cells = clean(cells, source, file)
    problems.stop()
    given = pd.DataFrame([found_file.fields | source.constants for found_file in found], dtype="str")
    scope = cells.assign(**{name: values.array.take(file.to_numpy()) for name, values in given.items()})
    targets = list(dict.fromkeys([*given.columns, *source.columns]))
    problems += [
        f'"{name}" is a column that trialwise fills. Choose another name.' for name in targets if name in ADDED
    ]
    for name in [*source.recode, *source.multiply]:
        if name not in targets:
            problems.append(f'"{name}" is to be recoded or multiplied, but is not mapped. {suggest(name, targets)}')

    files = pd.DataFrame([+raw.dropped for raw in raws], range(len(raws))).fillna(0).astype(int)
    if source.where:
        with located():
            asked = [name for name in _uses(source.where, [*scope, *targets]) if name in targets]
            plain = {name: expressions.evaluate(source.columns[name], scope) for name in asked if name not in scope}
            verdict = truth(expressions.evaluate(source.where, scope.assign(**plain)))
            for reason, rows in {"`where` is false": verdict == 0, "`where` lacks a value": verdict.isna()}.items():
                files[reason] = np.bincount(file[rows], minlength=len(files))
            scope = scope[verdict == 1]
    problems.stop()
    if scope.index.empty:
        problem = "there are no rows for which `where` holds" if source.where else "there are no rows"
        raise InputError(f"{listing(names, FILES_NAMED)}: {problem}.")

    mapped = {}
    for target in targets:
        with located():
            mapped[target] = _column(target, scope, source)
        if target not in scope or target in given:
            scope[target] = mapped.get(target, np.nan)
    problems.stop()
    rows = pd.DataFrame(mapped, scope.index, copy=False).assign(
        file=pd.Categorical.from_codes(file[scope.index], names), line=line
    )

    counts = {
        "file": names,
        "sha256": read.checksums,
        "rows_read": [size + raw.dropped.total() for size, raw in zip(sizes, raws, strict=True)],
        "rows_kept": np.bincount(file[scope.index], minlength=len(files)),
    }
    ignored = {name.casefold() for raw in raws for name in raw.header if name not in raw.columns}
    notes = [
        f'{names[0]} has a column "{name}" that is not mapped, so its values are pooled.'
        for name in ("group", "session", "condition")
        if name in ignored and name not in targets
    ]
    notes += [f"{name} gave no rows." for name in names[counts["rows_kept"] == 0]]
    return Mapped(
        rows=rows.reset_index(drop=True),
        files=pd.concat([pd.DataFrame(counts), files.add_prefix("dropped: ")], axis=1),
        dropped=Counter(files.sum().to_dict()),
        notes=notes,
    )
