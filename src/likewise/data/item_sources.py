"""Tables of items with their id column found, ready for the catalogue."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from likewise.data import headers
from likewise.data.columns import find_column, listed, no_such_column, only_one
from likewise.data.filters import rows_matching
from likewise.data.ids import Ids, as_labels
from likewise.data.log import counted
from likewise.data.numbering import code
from likewise.data.options import Options
from likewise.data.sources import open_table
from likewise.data.sources.records import stack
from likewise.data.sources.table import LINE, Table
from likewise.errors import DataError, QueryError


def read_item_table(source: Any, options: Options, notes: list[str], lenient: bool = False) -> pl.DataFrame:
    """A column `item` of labels, and the others as the source gave them."""
    with open_table(source, replace(options, wide=None), of_items=True) as table:
        rows = stack(list(table.batches()), table.name).drop(LINE)
    notes += table.notes
    if not rows.width:
        return pl.DataFrame(schema={"item": pl.String})
    id_column = _id_column(table, rows.columns, options, lenient)
    labels = code(rows[id_column], strip=table.all_text).spelt_out()
    attributes = {
        column.name: column
        for column in rows
        if column.name != id_column and (column.count() or not column.name.startswith("column_"))
    }
    renamed = {"item": "name" if "name" not in attributes else "item (2)"}
    if table.headerless:
        renamed[next(iter(attributes), "")] = "title"
    elif headers.simplified(id_column).endswith(("name", "title")):
        attributes[id_column] = rows[id_column]
    if labels.drop_nulls().is_duplicated().any():
        notes += _drop_event_columns(attributes, table.name)
    items = pl.DataFrame(
        {"item": labels} | {renamed.get(name, name): column for name, column in attributes.items()}
    )
    if lost := items.filter(labels.is_null() & pl.any_horizontal(pl.all().is_not_null())).height:
        notes.append(f"Skipped {counted(lost, 'row')} with no id in {table.name}.")
    return items.filter(labels.is_not_null())


def _id_column(table: Table, columns: list[str], options: Options, lenient: bool) -> str:
    if options.item_id:
        if found := find_column(options.item_id, columns):
            return found
        if not lenient:
            raise no_such_column("item_id", options.item_id, columns, table.name)
    if table.headerless or len(columns) == 1:
        return columns[0]
    if (
        isinstance(options.item, str)
        and not options.item.isdecimal()
        and (found := find_column(options.item, columns))
    ):
        return found
    tiers = headers.ITEM_ID
    if headers.best_matches(tiers, columns[:1]) and headers.simplified(columns[0]).endswith("id"):
        return columns[0]
    if found := only_one(headers.best_matches(tiers, columns), "item_id", table.name):
        return found
    if headers.simplified(columns[0]).endswith("id"):
        return columns[0]
    raise DataError(
        f"Cannot tell which column of {table.name} holds the item's id. It has {listed(columns)}. Name it with item_id=."
    )


def _drop_event_columns(attributes: dict[str, pl.Series], name: str) -> list[str]:
    """A log of tags also says who gave each and when, which is nothing about the item."""
    users = headers.best_matches(headers.NAMES["user"], list(attributes))
    dropped = users + headers.best_matches(headers.NAMES["time"], list(attributes)) if users else []
    for column in dropped:
        del attributes[column]
    return [f"Left out {listed(dropped)} of {name}, which describe events and not items."] * bool(dropped)


def kept_items(tables: list[pl.DataFrame], keep: Mapping[str, Any]) -> pl.Series:
    """The ids, as text, of the items that pass each condition in some table that has its column."""
    if not tables:
        raise DataError("keep= chooses by the columns of the item table: give items=, or use keep_events=.")
    kept = Ids.of(*(table["item"] for table in tables)).labels.cast(pl.String)
    for name, condition in keep.items():
        passing, errors = [], []
        for table in tables:
            try:
                passing.append(table["item"].filter(rows_matching(table, {name: condition})).cast(pl.String))
            except QueryError as error:
                errors.append(error)
        if not passing:
            raise errors[0]
        kept = kept.filter(kept.is_in(pl.concat(passing).implode()))
    if kept.is_empty():
        raise DataError(f"No item passes keep={dict(keep)!r}. Check the spelling of its values.")
    return kept


def only(table: pl.DataFrame, kept: pl.Series) -> pl.DataFrame:
    return table.filter(as_labels(table["item"]).cast(pl.String).is_in(kept.implode()))
