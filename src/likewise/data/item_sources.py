"""Tables of items with their id column found, ready for the catalogue."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from likewise.data import headers
from likewise.data.columns import check_named, find_column, only_one
from likewise.data.filters import rows_matching
from likewise.data.ids import Ids, as_labels
from likewise.data.numbering import tidy_labels
from likewise.data.options import Options
from likewise.data.sources import open_table
from likewise.data.sources.records import stack
from likewise.data.sources.table import LINE, Table, without_totals
from likewise.data.wording import counted, listed
from likewise.errors import DataError, QueryError


def read_item_table(
    source: Any, options: Options, notes: list[str], lenient: bool = False, live: bool = False
) -> tuple[pl.DataFrame, str | None]:
    """A column `item` of labels and the others as the source gave them; and the name that the ids had.

    `lenient` allows `item_id` to be meant for another table. A `live` row with no id is an error, not a note.
    """
    with open_table(source, replace(options, wide=None), of_items=True) as table:
        rows = stack(list(table.batches()), table.name)
    if rows.width == 1:
        return pl.DataFrame(schema={"item": pl.String}), None
    id_column = _id_column(table, rows.drop(LINE).columns, options, lenient, live)
    if (
        table.all_text and rows[id_column].head(10).str.contains(r"\d").sum() > 1
    ):  # "Total" may be a word among words
        rows = without_totals(rows, id_column, table)
    notes += table.notes
    lines, rows = rows[LINE], rows.drop(LINE)
    labels = tidy_labels(rows[id_column], strip=table.all_text)
    attributes = _attributes(rows, id_column, table.headerless)
    if (
        headers.best_matches(headers.NAMES["user"], list(attributes))
        and labels.drop_nulls().is_duplicated().any()
    ):
        notes.append(_drop_event_columns(attributes, table.name))
    is_filled = rows.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    lost = labels.is_null() & (is_filled | (not table.all_text))
    if lost.any():
        if live:
            raise table.locator(
                lines.filter(lost)[0], f"there is no id under {id_column!r}. Give each item one."
            )
        notes.append(f"Skipped {counted(lost.sum(), 'row')} with no id in {table.name}.")
    return pl.DataFrame({"item": labels} | attributes).filter(labels.is_not_null()), id_column


def _attributes(rows: pl.DataFrame, id_column: str, headerless: bool) -> dict[str, pl.Series]:
    is_also_title = headers.simplified(id_column).endswith(("name", "title"))
    columns = [
        column
        for column in rows
        if (column.name != id_column or is_also_title)
        and (column.count() or not column.name.startswith("column_"))
    ]
    renamed = {"item": "item (2)" if "name" in rows.columns else "name"}
    if (
        headerless
        and columns
        and columns[0].dtype == pl.String
        and not columns[0].str.contains(r"^[\d.,\s-]*$").all()
    ):
        renamed[columns[0].name] = "title"
    return {renamed.get(column.name, column.name): column for column in columns}


def _id_column(table: Table, columns: list[str], options: Options, lenient: bool, live: bool) -> str:
    """A title may serve as an id, but not for `live` items unless it did so in the fit."""
    if not (lenient or live):
        check_named(options, columns, table.name, ["item_id"])
    if live and "item" in columns:
        return "item"
    if options.item_id and (found := find_column(options.item_id, columns)):
        return found
    if table.headerless or (len(columns) == 1 and not live):
        return columns[0]
    if options.item in options.named_columns and (found := find_column(options.item, columns)):
        return found
    first_is_id = headers.simplified(columns[0]).endswith("id")
    if first_is_id and headers.best_matches(headers.ITEM_ID, columns[:1]):
        return columns[0]
    tiers = headers.ITEM_ID[:-3] if first_is_id or live else headers.ITEM_ID
    if found := only_one(headers.best_matches(tiers, columns), "item_id", table.name):
        return found
    if first_is_id:
        return columns[0]
    raise DataError(
        f"Cannot tell which column of {table.name} holds the item's id. "
        f"It has {listed(columns)}. " + ('Call it "item".' if live else "Name it with item_id=.")
    )


def _drop_event_columns(attributes: dict[str, pl.Series], name: str) -> str:
    """A log of tags also says who gave each and when, which is nothing about the item."""
    dropped = [
        column
        for role in ("user", "time")
        for column in headers.best_matches(headers.NAMES[role], list(attributes))
    ]
    for column in dropped:
        del attributes[column]
    return f"Left out {listed(dropped)} of {name}, which describe events and not items."


def kept_items(tables: list[pl.DataFrame], keep: Mapping[str, Any], decimal: str | None) -> pl.Series:
    """The ids, as text, of the items that pass each condition in some table that has its column."""
    if not tables:
        raise DataError("keep= chooses by the columns of the item table: give items=, or use keep_events=.")
    kept = Ids.of(*(table["item"] for table in tables)).labels.cast(pl.String)
    for name, condition in keep.items():
        passing, errors = [], []
        for table in tables:
            try:
                passing.append(
                    table["item"].filter(rows_matching(table, {name: condition}, decimal)).cast(pl.String)
                )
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
