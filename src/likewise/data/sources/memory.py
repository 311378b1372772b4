"""Tables that are already in Python: Polars, pandas and Arrow, dicts and tuples."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import polars as pl

from likewise.data import headers
from likewise.data.sources.limits import check_width
from likewise.data.sources.records import column_of, frame_of_columns, frame_of_records
from likewise.data.sources.table import Table, Wanted, column_names, in_sequence, numbered
from likewise.errors import DataError

_BATCH_ROWS = 2_000_000


def read_memory(source: Any, name: str) -> Table:
    if isinstance(source, pl.LazyFrame):
        return read_lazy(source, name)
    if isinstance(source, pl.DataFrame):
        frame = source
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        frame = _from_pandas(source, name)
    elif hasattr(source, "__arrow_c_stream__"):
        frame = pl.DataFrame(source)
    elif isinstance(source, Mapping):
        frame = _from_mapping(source, name)
    elif isinstance(source, Iterable) and not isinstance(source, np.ndarray | bytes | str):
        return _read_rows(list(source), name)
    else:
        raise DataError(
            f"Cannot read {name} from a value of type {type(source).__name__}. Give a path, a table, a list "
            "of dicts, or a sparse matrix such as scipy.sparse.csr_array(...)."
        )
    check_width(frame.width, name)
    columns = [column_of(part.to_list(), name) if part.dtype == pl.Object else part for part in frame]
    return Table.of(
        name, [numbered(pl.DataFrame(dict(zip(column_names(frame.columns), columns, strict=True))), 1)]
    )


def read_lazy(source: pl.LazyFrame, name: str, head: pl.DataFrame | None = None, first: int = 1) -> Table:
    """Only the wanted columns are ever read. A piece of a table takes its `head` and row numbers."""
    given = source.collect_schema().names()
    check_width(len(given), name)
    names = column_names(given)
    source = source.rename(dict(zip(given, names, strict=True)))
    head = numbered(source.head(100).collect(), 1) if head is None else head

    def read(wanted: Wanted) -> Iterable[pl.DataFrame]:
        chosen = source.select(pl.nth([at for at, name in enumerate(names) if wanted(name)]))
        batches = iter(chosen.collect_batches(chunk_size=_BATCH_ROWS))
        return in_sequence(chain([next(batches, chosen.clear().collect())], batches), first)

    return Table(name, head, read)


def _from_pandas(table: Any, name: str) -> pl.DataFrame:
    """Column by column, because pandas allows mixed types and repeated names, and may lack Arrow."""
    check_width(table.shape[1], name)
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        levels = [level for level in table.index.names if level is not None and level in table.columns]
        table = table.reset_index(drop=len(levels) == table.index.nlevels, allow_duplicates=True)
    columns = (_from_pandas_column(table.iloc[:, at], name) for at in range(table.shape[1]))
    return pl.DataFrame(dict(zip(column_names(table.columns), columns, strict=True)))


def _from_pandas_column(column: Any, name: str) -> pl.Series:
    if column.dtype != object:
        try:
            return pl.Series(column)
        except (ImportError, TypeError, ValueError, pl.exceptions.PolarsError):
            pass
    return column_of(column.tolist(), name)


def _from_mapping(source: Mapping[Any, Any], name: str) -> pl.DataFrame:
    """A list for each column, `{user: {item: rating}}`, or else one record."""
    values = list(source.values())
    if values and all(
        isinstance(value, Sequence | np.ndarray | pl.Series) and not isinstance(value, str)
        for value in values
    ):
        if len(set(map(len, values))) > 1:
            raise DataError(f"The columns of {name} differ in length. Give each the same number of values.")
        return frame_of_columns(list(source), values, name)
    if (
        values
        and all(isinstance(value, Mapping) for value in values)
        and not any(headers.is_usual(str(key)) for key in source)
    ):
        if any(headers.is_usual(str(key)) for key in values[0]):
            return frame_of_records([{"id": key, **record} for key, record in source.items()], name)
        cells = [(user, item, rating) for user, row in source.items() for item, rating in row.items()]
        return frame_of_columns(("user", "item", "rating"), list(zip(*cells, strict=True)) or [()] * 3, name)
    return frame_of_records([source], name)


def _read_rows(rows: list[Any], name: str) -> Table:
    if rows and hasattr(rows[0], "_asdict"):
        rows = [row._asdict() if hasattr(row, "_asdict") else row for row in rows]
    kind = tuple | list if rows and isinstance(rows[0], tuple | list) else dict | Mapping
    for number, row in enumerate(rows, 1):
        if not isinstance(row, kind):
            raise DataError(
                f"{name}, row {number}: a value of type {type(row).__name__}. Each row must be a dict."
            )
    if rows and not any(rows):
        raise DataError(f"The rows of {name} have no fields. Give each its ids.")
    if not rows or isinstance(rows[0], Mapping):
        return Table.of(name, [numbered(frame_of_records(rows, name), 1)])
    columns = list(zip_longest(*rows))
    table = Table.of(name, [numbered(frame_of_columns([None] * len(columns), columns, name), 1)])
    table.headerless = True
    return table
