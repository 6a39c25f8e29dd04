"""Excel and OpenDocument workbooks."""

import re
from pathlib import Path
from string import ascii_uppercase

from python_calamine import CalamineWorkbook

from trialwise.config.sources import Source
from trialwise.errors import InputError, listing, suggest
from trialwise.readers.grid import ROWS_BEFORE_HEADER, Row, find_header, from_rows
from trialwise.readers.raw import Raw, Reader, Wanted

WHOLE_SHEET = "A1:XFD"


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def read_excel(path: Path, source: Source, wanted: Wanted) -> Raw:
    with CalamineWorkbook.from_path(path) as book:
        if source.sheet and source.sheet not in book.sheet_names:
            raise InputError(f'there is no sheet "{source.sheet}". {suggest(source.sheet, book.sheet_names)}')
        names = [source.sheet] if source.sheet else book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        widths = {name: sheet.width for name, sheet in sheets.items()}
        # Beside a table, a sheet of a single column holds notes.
        fewest_columns = 2 if max(widths.values()) > 1 else 1
        filled = [name for name, width in widths.items() if width >= fewest_columns]
        if len(filled) > 1:
            raise InputError(f"several sheets hold data ({listing(filled)}). Name one with `sheet`.")
        grid = sheets[filled[0]].to_python(skip_empty_area=False) if filled else []
    (left, top), (right, bottom) = re.findall(r"([A-Z]+)(\d*)", source.cells or WHOLE_SHEET)
    across = slice(_column_number(left) - 1, _column_number(right))
    down = slice(int(top) - 1, int(bottom or len(grid)))
    rows = [Row(line, [_as_text(cell) for cell in cells[across]]) for line, cells in enumerate(grid[down], int(top))]
    return from_rows(rows, find_header(rows[:ROWS_BEFORE_HEADER], source, wanted), wanted)


EXCEL = Reader(read_excel, endings=(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"))
