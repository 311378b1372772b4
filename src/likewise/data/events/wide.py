"""Tables with a row a user and a column an item."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from likewise.data import headers
from likewise.data.columns import check_named, find_column
from likewise.data.options import Options
from likewise.data.sources.table import LINE, Table, Wanted
from likewise.data.values.numbers import MISSING, tidied

CELLS = "cells"

_RATING_OR_TICK = r"^([-+]?\d{1,3}([.,]\d+)?|x|y|n|yes|no|true|false)$"
_SAMPLE_CELLS = 100_000


def is_wide(table: Table, options: Options) -> bool:
    """Each user once, in the first column, then only columns of ratings whose names suggest no role."""
    if options.wide is not None or options.weight == CELLS:
        return bool(options.wide or options.weight == CELLS)
    if options.item is not None or table.headerless or len(table.columns) < 3:
        return False
    first, *others = table.columns
    if not (options.user == first or headers.best_matches(headers.ROW_OF_USERS, [first])):
        return False
    has_roles = sum(map(headers.suggests_role, others)) * 10 > len(others)
    if (
        has_roles
        or headers.simplified(others[0]).endswith("id")
        or headers.best_matches(headers.NAMES["item"][:2], others)
    ):
        return False
    sample = table.head.head(max(_SAMPLE_CELLS // len(others), 20))
    if any(dtype.is_nested() for dtype in sample.dtypes) or sample[first].drop_nulls().is_duplicated().any():
        return False
    cells = tidied(pl.concat([column.cast(pl.String) for column in sample[others]])).drop_nulls()
    return cells.str.contains(_RATING_OR_TICK).sum() > 0.8 * len(cells)


def as_long(table: Table, options: Options) -> tuple[Table, Options, pl.Series]:
    """A row for each filled cell, the options to read that with, and all the items."""
    check_named(options, table.columns, table.name, ["user"])
    user = find_column(options.user or 1, table.columns)
    nameless = {f"column_{number}" for number in range(1, len(table.columns) + 1) if not table.headerless}
    items = [
        name for name in table.columns if name != user and (name not in nameless or table.head[name].count())
    ]

    def read(_: Wanted) -> Iterator[pl.DataFrame]:
        return (_filled_cells(batch, str(user), options.unrated) for batch in table.batches())

    table.notes.append(f"Read {table.name} as a wide table: a row a user, a column an item.")
    long = replace(
        table, head=_filled_cells(table.head.clear(), str(user), None), read=read, headerless=False
    )
    options = replace(options, user="user", item="item", rating=False if options.weight == CELLS else CELLS)
    return long, options, pl.Series(items, dtype=pl.String)


def _filled_cells(batch: pl.DataFrame, user: str, unrated: float | None) -> pl.DataFrame:
    blanks = [*MISSING] + ([] if unrated is None else [f"{unrated:g}", str(float(unrated))])
    columns = [column.cast(pl.String) for column in batch if column.name not in (user, LINE)]
    texts = pl.concat(columns or [pl.Series(dtype=pl.String)], rechunk=True)
    given = texts.is_not_null().arg_true()
    filled = given.filter(~texts.gather(given).str.strip_chars().str.to_lowercase().is_in(blanks))
    rows, items = filled % max(batch.height, 1), filled // max(batch.height, 1)
    names = pl.Series([column.name for column in columns], dtype=pl.String)
    return pl.DataFrame(
        {
            "user": batch[user].gather(rows),
            "item": names.gather(items),
            CELLS: texts.gather(filled),
            LINE: batch[LINE].gather(rows),
        }
    )
