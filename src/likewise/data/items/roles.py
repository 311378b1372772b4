"""The roles that an item column can have, and the type that each keeps its values in."""

from collections.abc import Callable

import numpy as np
import polars as pl

from likewise.data.items import cells
from likewise.errors import DataError

READERS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "title": cells.as_text,
    "text": cells.as_values,
    "tags": cells.as_tags,
    "category": cells.as_values,
    "yes/no": cells.as_flags,
    "level": cells.as_numbers,
    "vector": cells.as_vectors,
    # The rest are for filters, and never content.
    "number": cells.as_numbers,
    "status": cells.as_flags,
    "date": cells.as_dates,
    "latitude": cells.as_numbers,
    "longitude": cells.as_numbers,
    "label": cells.as_values,
}
ROLES = (*READERS, "ignore")
DEGREES = {"latitude": 90, "longitude": 180}


def read_as(column: pl.Series, role: str, decimal: str | None = None, width: int | None = None) -> pl.Series:
    """The column in its role's type. A value that does not fit is an error, never dropped."""
    typed = cells.as_vectors(column, width) if role == "vector" and width else _read(column, role, decimal)
    if (value := _first_unread(column, typed)) is not None:
        raise DataError(
            f"Item column {column.name!r} has the role {role!r}, but {value[:60]!r} is not "
            f"{_wanted(role, typed)}. Correct the value, or give the column another role with roles=."
        )
    return typed


def misfit(column: pl.Series, role: str, decimal: str | None = None) -> str | None:
    """The first value that cannot be read in this role, if there is one."""
    return _first_unread(column, _read(column, role, decimal))


def _read(column: pl.Series, role: str, decimal: str | None) -> pl.Series:
    if role in DEGREES:  # too small for thousands, so a comma can only be a decimal one
        has_comma = column.dtype == pl.String and column.str.contains(",", literal=True).any()
        degrees = cells.as_numbers(column.str.replace(",", ".", literal=True) if has_comma else column)
        return cells.blank(degrees, np.abs(degrees.to_numpy()) > DEGREES[role])
    if READERS[role] is cells.as_numbers:
        return cells.as_numbers(column, decimal)
    if role == "vector" and not cells.is_list(column):  # it may be one of a vector's many columns
        numbers = cells.as_numbers(column, decimal)
        if numbers.count():
            return numbers
    return cells.as_tags(column) if role == "label" and cells.is_list(column) else READERS[role](column)


def _first_unread(column: pl.Series, typed: pl.Series) -> str | None:
    if typed.null_count() == column.null_count() or typed.dtype in (pl.String, pl.List):
        return None
    lost = column.filter(typed.is_null())
    return next(iter(cells.as_text(lost.filter(cells.as_tokens(lost).is_not_null()).head(1))), None)


def _wanted(role: str, typed: pl.Series) -> str:
    if isinstance(typed.dtype, pl.Array):
        return f"a list of {typed.dtype.size} numbers"
    if role in DEGREES:
        return f"a number from -{DEGREES[role]} to {DEGREES[role]}"
    if role == "date":
        return "a date such as 2024-03-31"
    return "yes or no" if typed.dtype == pl.Boolean else "a plain number such as 1234.5"
