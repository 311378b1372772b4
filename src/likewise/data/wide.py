"""Tables with a row a user and a column an item."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from likewise.data import headers
from likewise.data.columns import find_column, no_such_column
from likewise.data.numbers import MISSING, tidied
from likewise.data.options import Options
from likewise.data.sources.table import LINE, Table, Wanted

CELLS = "cells"

_CELL = r"^([-+]?[\d.,]+|x|y|n|yes|no|true|false)$"
_SAMPLE_ROWS = 200


def is_wide(table: Table, options: Options) -> bool:
    """Each user once, in the first column, then only columns of numbers whose names suggest no role."""
    if options.wide is not None or options.item is not None or table.headerless or len(table.columns) < 3:
        return bool(options.wide)
    first, *others = table.columns
    sample = table.head.head(_SAMPLE_ROWS)
    if any(dtype.is_nested() for dtype in sample.dtypes) or sample[first].drop_nulls().is_duplicated().any():
        return False
    names_users = headers.best_matches([*headers.NAMES["user"], {"name", "column1", "index"}], [first])
    if not (names_users or options.user == first) or sum(map(headers.suggests_role, others)) * 10 > len(
        others
    ):
        return False
    if headers.best_matches(headers.NAMES["item"][:3], others) or any(
        headers.simplified(name).endswith("id") for name in others[:1]
    ):
        return False
    cells = tidied(pl.concat([column.cast(pl.String) for column in sample[others]])).drop_nulls()
    is_small = (cells.cast(pl.Float64, strict=False).abs() <= 100).all()
    return bool(
        len(cells) and cells.str.contains(_CELL).mean() >= 0.9 and (is_small or options.weight == CELLS)
    )  # type: ignore[operator]


def as_long(table: Table, options: Options) -> tuple[Table, Options, pl.Series]:
    """A row for each filled cell, the options to read that with, and all the items."""
    user = find_column(options.user or 1, table.columns)
    if user is None:
        raise no_such_column("user", options.user, table.columns, table.name)

    def read(_: Wanted) -> Iterator[pl.DataFrame]:
        return (_filled_cells(batch, user, options.unrated) for batch in table.batches())

    long = replace(
        table, head=_filled_cells(table.head.head(_SAMPLE_ROWS), user, None), read=read, headerless=False
    )
    cells = {"weight": CELLS, "rating": False} if options.weight == CELLS else {"rating": CELLS}
    items = [
        name
        for name in table.columns
        if name != user
        and not (name.startswith("column_") and not table.headerless and not table.head[name].count())
    ]
    return long, replace(options, user="user", item="item", **cells), pl.Series(items, dtype=pl.String)  # type: ignore[arg-type]


def _filled_cells(batch: pl.DataFrame, user: str, unrated: float | None) -> pl.DataFrame:
    blank = [*MISSING, *(marker.upper() for marker in MISSING), "NaN", "None"]
    blank += [] if unrated is None else [f"{unrated:g}", str(float(unrated))]
    items = [name for name in batch.columns if name not in (user, LINE)]
    rows = pl.DataFrame({"user": batch[user], LINE: batch[LINE]})
    texts = pl.concat([batch[name].cast(pl.String) for name in items] or [pl.Series(dtype=pl.String)])
    filled = (~texts.str.strip_chars().is_in(blank)).arg_true()
    height = max(batch.height, 1)
    cells = {"item": pl.Series(items, dtype=pl.String).gather(filled // height), CELLS: texts.gather(filled)}
    return rows[filled % height].with_columns(**cells).select("user", "item", CELLS, LINE)
