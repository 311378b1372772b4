"""Where the table starts in a file or sheet, and whether its first row is a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from likewise.data import headers
from likewise.data.options import Options
from likewise.data.sources.table import column_names
from likewise.data.values.numbers import MISSING
from likewise.data.wording import Notes

SAMPLE_ROWS = 200

_LONGEST_PREAMBLE = 30
_CORNERS = {"name"}.union(*headers.NAMES["user"][:4])
_DIGIT = re.compile(r"\d")
_NUMBER_OR_DATE = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ TZeE]*")

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    """`skipped` rows of titles and the like, then a header unless `headerless`, then the data."""

    skipped: int
    names: list[str]
    headerless: bool

    @property
    def first_data_row(self) -> int:
        return self.skipped + (not self.headerless)

    def notes(self, name: str, rows: Sequence[Row]) -> Notes:
        notes = Notes([f"{name} has no header, so its first row is data."] * self.headerless)
        notes.count("Skipped", sum(map(any, rows[: self.skipped])), f"above the table in {name}.")
        return notes


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))


def find_layout(rows: Sequence[Row], options: Options) -> Layout:
    """From a table's first rows, their cells stripped of spaces. At least one must hold something."""
    named = {headers.simplified(name) for name in options.named_columns}
    start = _first_row(rows, named, options)
    first, below = rows[start], [row for row in rows[start + 1 :] if any(row)]
    has_header = options.header
    if has_header is None:
        has_header = bool(options.wide) or _is_header(first, below, named)
    cells = first if has_header else [""] * max(len(first), usual_width(below)[0])
    return Layout(start, column_names(cells), not has_header)


def _first_row(rows: Sequence[Row], named: set[str], options: Options) -> int:
    """An unmistakable header, or else the first row that is not a title."""
    filled = [number for number, row in enumerate(rows) if any(row)]
    width = usual_width(rows)[0]
    for place, number in enumerate(filled[:_LONGEST_PREAMBLE] if options.header is not False else []):
        row, below = rows[number], [rows[later] for later in filled[place + 1 :]]
        follows_data = number - 1 in filled and _shape(rows[number - 1]) == _shape(below[0] if below else row)
        if _names_in(row, named) >= 2 and not follows_data and _is_header(row, below, named):
            return number
    for number in filled[:_LONGEST_PREAMBLE]:
        row = rows[number]
        is_title = width > 1 and sum(map(bool, row)) == 1 and not _is_value(row[0])
        stands_apart = len(row) < width and number + 1 not in filled
        if _names_in(row, named) or not (is_title or stands_apart):
            return number
    return filled[0]


def _is_header(first: Row, below: Sequence[Row], named: set[str]) -> bool:
    if any(map(_is_value, first)):  # only a wide table has numbers for names
        corner = headers.simplified(first[0])
        heads_users = corner in named or corner in _CORNERS or (not corner and len(first) > 4)
        return heads_users and len(first) > 2 and all(first[1:]) and len(set(first)) == len(first)
    others = [row for row in below if row != first]
    columns = [[row[at] for row in others if at < len(row)] for at in range(len(first))]
    heads = list(zip(first, columns, strict=True))
    # A usual name that comes up again and again in its column is a value, like an item called "book".
    names = [cell for cell, column in heads if column.count(cell) * 20 <= len(column)]
    if _names_in(names, named) or any(_heads_digits(cell, column) for cell, column in heads):
        return True
    # Words alone, above codes such as U17 in every column.
    return (
        len(others) > 2
        and not any(map(_DIGIT.search, first))
        and all(_DIGIT.search(cell) for row in others for cell in row)
    )


def _shape(row: Row) -> list[bool | None]:
    return [_is_value(cell) if cell else None for cell in row]


def _heads_digits(cell: str, column: Sequence[str]) -> bool:
    """A word above numbers or dates."""
    values = [value for value in column if value.casefold() not in MISSING]
    return cell.casefold() not in MISSING and bool(values) and all(map(_is_value, values))


def _is_value(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(cell))


def _names_in(row: Row, named: set[str]) -> int:
    cells = {cell for cell in row if len(cell) < 200}
    return sum(headers.is_usual(cell) or headers.simplified(cell) in named for cell in cells)
