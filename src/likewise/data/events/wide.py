"""Tables with a row a user and a column an item."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from likewise.data import headers
from likewise.data.columns import check_named, find_column
from likewise.data.options import Options
from likewise.data.sources.table import LINE, TOTALS, Table, Wanted, without_totals
from likewise.data.values.numbers import MISSING, tidied
from likewise.data.wording import listed

CELLS = "cells"

_TICK = "x|y|n|yes|no|true|false|like|dislike"
_RATING_OR_TICK = rf"^([-+]?\d{{1,3}}([.,]\d+)?(e[-+]?0+)?|{_TICK})$"
_NUMBER_OR_TICK = rf"^([-+−\d.,e ]+|{_TICK})$"
_SAMPLE_CELLS = 100_000


def is_wide(table: Table, options: Options) -> bool:
    """Each user once, and otherwise columns of ratings whose names suggest no role."""
    if options.wide is not None or options.weight == CELLS:
        return bool(options.wide or options.weight == CELLS)
    if options.item is not None or table.headerless or len(table.columns) < 3:
        return False
    if (user := _user_column(table, options)) is None:
        return False
    others = [name for name in table.columns if name != user]
    if _names_a_long_table(others):
        return False
    sample = table.head.head(max(_SAMPLE_CELLS // len(others), 20))
    if any(dtype.is_nested() for dtype in sample.dtypes) or sample[user].drop_nulls().is_duplicated().any():
        return False
    cells = tidied(pl.concat([column.cast(pl.String) for column in sample[others]])).drop_nulls()
    return cells.str.contains(_RATING_OR_TICK).sum() > 0.7 * len(cells)


def as_long(table: Table, options: Options) -> tuple[Table, Options, pl.Series]:
    """A row for each filled cell, the options to read that with, and all the items."""
    check_named(options, table.columns, table.name, ["user"])
    user = _user_column(table, options) or table.columns[0]
    spare = [column.name for column in table.head if column.name not in (user, LINE) and _is_no_item(column)]
    table.notes.add(f"Read {table.name} as a wide table: a row a user, a column an item.")
    if spare:
        table.notes.add(f"Left out {listed(spare)} of {table.name}, with no ratings.")

    def read(_: Wanted) -> Iterator[pl.DataFrame]:
        for batch in table.batches(lambda name: name not in spare):
            yield _filled_cells(without_totals(batch, user, table), user, options.unrated)

    long = replace(table, head=_filled_cells(table.head.clear(), user, None), read=read, headerless=False)
    as_events = replace(options, user="user", item="item", rating=False if options.weight == CELLS else CELLS)
    return (
        long,
        as_events,
        pl.Series([name for name in table.columns if name not in (user, *spare)], dtype=pl.String),
    )


def _names_a_long_table(names: list[str]) -> bool:
    """Among several items, one may be called Beer or Title; among many, anything."""
    if headers.simplified(names[0]).endswith("id") or headers.best_matches(headers.NAMES["item"][:3], names):
        return True
    may_be_items = set().union(*headers.NAMES["item"][3:]) if len(names) > 2 else set()
    telling = [
        name for name in names if headers.suggests_role(name) and headers.simplified(name) not in may_be_items
    ]
    return len(telling) * 10 > len(names)


def _user_column(table: Table, options: Options) -> str | None:
    if options.user:
        return find_column(options.user, table.columns)
    first = headers.best_matches(headers.ROW_OF_USERS, table.columns[:1])
    return next(iter(first or headers.best_matches(headers.NAMES["user"][:4], table.columns)), None)


def _is_no_item(column: pl.Series) -> bool:
    """Remarks, the time at which a form was sent, the sum of a row, or a nameless empty column."""
    if headers.simplified(column.name) in TOTALS or column.dtype.is_nested() or column.dtype.is_temporal():
        return True
    if not column.count():
        return column.name.startswith("column_")
    if column.dtype != pl.String:
        return False
    cells = column.drop_nulls().head(100).to_list()
    words = [cell for cell in cells if cell.strip().casefold() not in MISSING]
    return bool(words) and not any(re.match(_NUMBER_OR_TICK, cell.strip().casefold()) for cell in words)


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
