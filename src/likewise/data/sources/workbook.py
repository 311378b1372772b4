"""Excel workbooks. Cells are read as text, as those of a CSV file are."""

import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

import polars as pl

from likewise.data.options import Options
from likewise.data.sources import limits
from likewise.data.sources.layout import SAMPLE_ROWS, find_layout
from likewise.data.sources.table import Table, numbered
from likewise.data.wording import listed
from likewise.errors import DataError, did_you_mean


def read_workbook(
    content: bytes, name: str, options: Options, option: str, suits: Callable[[list[str]], bool]
) -> Table:
    """The sheet that `option` names, or else the only one whose columns suit."""
    import fastexcel

    _check_size(content, name)
    try:
        book = fastexcel.read_excel(content)
        if (chosen := getattr(options, option)) is not None:
            return _read_sheet(book, _sheet_named(chosen, book.sheet_names, name), name, options)
        tables = {sheet: _read_sheet(book, sheet, name, options) for sheet in book.sheet_names}
    except fastexcel.FastExcelError as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"{name} is no readable workbook ({reason}). Unpack it, or save it as CSV.") from None
    filled = {sheet: table for sheet, table in tables.items() if table.columns}
    suitable = [table for table in filled.values() if len(filled) == 1 or suits(table.columns)]
    if len(suitable) != 1 and filled:
        raise DataError(f"{name} has the sheets {listed(list(filled))}. Say which to read with {option}=.")
    return suitable[0] if suitable else Table.of(name, [])


def _sheet_named(chosen: str | int, sheets: list[str], name: str) -> str:
    numbers = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    found = (numbers | {sheet.casefold().strip(): sheet for sheet in sheets}).get(
        str(chosen).casefold().strip()
    )
    if found is None:
        raise DataError(
            f"{name} has no sheet {chosen!r}, only {listed(sheets)}.{did_you_mean(str(chosen), sheets)}"
        )
    return found


def _read_sheet(book: Any, sheet: str, name: str, options: Options) -> Table:
    name = f"{name} (sheet {sheet})" if len(book.sheet_names) > 1 else name
    cells: pl.DataFrame = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    rows = [[(cell or "").strip() for cell in row] for row in cells.head(SAMPLE_ROWS).iter_rows()]
    if not any(map(any, rows)):
        return Table.of(name, [])
    layout = find_layout(rows, options)
    cells.columns = layout.names
    table = Table.of(name, [numbered(cells, 1).slice(layout.first_data_row)])
    table.headerless, table.all_text, table.notes = layout.headerless, True, layout.notes(name, rows)
    return table


def _check_size(content: bytes, name: str) -> None:
    """A sheet is held as a full rectangle, so one far-off cell in a tiny file could fill the memory."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.LARGEST_DOCUMENT:
            raise DataError(f"{name} is past the limit of 1 GB for a workbook, unpacked. Save it as CSV.")
        for part in archive.namelist():
            if (
                re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)
                and _cells_spanned(archive.read(part)) > limits.MOST_CELLS
            ):
                raise DataError(
                    f"A sheet of {name} spans more than the limit of {limits.MOST_CELLS:,} cells. "
                    "Delete any stray cell far from the table, or save it as CSV."
                )


def _cells_spanned(sheet: bytes) -> int:
    # Excel's last row is 1,048,576, so only columns of two letters or more can pass the limit.
    far = re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', sheet)
    if not far:
        return 0
    letters = max(set(far), key=lambda column: (len(column), column))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
    return int(width * max(map(int, re.findall(rb' r="[A-Z]+(\d{1,9})"[^>/]*>', sheet)), default=0))
