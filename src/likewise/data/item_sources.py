"""Tables of items with their id column found, ready for the catalogue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from likewise.data import headers
from likewise.data.catalogue import Catalogue
from likewise.data.columns import check_named, find_column, only_one
from likewise.data.filters import rows_matching
from likewise.data.ids import Ids
from likewise.data.numbering import tidy_labels
from likewise.data.options import Options
from likewise.data.sources import each_source, open_table
from likewise.data.sources.records import stack
from likewise.data.sources.table import LINE, Table, without_totals
from likewise.data.wording import Notes, counted, listed, shown
from likewise.errors import DataError, QueryError


@dataclass
class ItemTables:
    """`kept` has the ids, as text, that `keep=` lets through."""

    tables: list[pl.DataFrame]
    id_column: str | None
    kept: pl.Series | None
    notes: Notes

    @classmethod
    def read(cls, items: Any, options: Options) -> "ItemTables":
        notes, sources = Notes(), each_source(items)
        found = [read_item_table(source, options, notes, lenient=len(sources) > 1) for source in sources]
        read = cls([table for table, _ in found], found[0][1] if found else None, None, notes)
        if options.keep:
            kept = _kept_items(read.tables, options.keep, options.decimal)
            notes.add(f"Kept {len(kept):,} of {counted(len(read.ids), 'item')}.")
            tables = [
                table.filter(pl.col("item").cast(pl.String).is_in(kept.implode())) for table in read.tables
            ]
            return cls(tables, read.id_column, kept, notes)
        return read

    @cached_property
    def ids(self) -> Ids:
        return Ids.of(*(table["item"] for table in self.tables))

    def note_cover(self, met: Ids) -> None:
        """How many of the items in the events the tables describe. None at all is an error."""
        if not self.tables or not len(met):
            return
        covered = int((self.ids.find_many(met.labels) >= 0).sum())
        if not covered and len(self.ids):
            raise DataError(
                f"No item of the events is in the item table: events have ids like {shown(met[0])}, and the "
                f"table like {shown(self.ids[0])}. Name the columns that match with item= and item_id=."
            )
        self.notes.add(f"The item table covers {covered:,} of the {counted(len(met), 'item')} in the events.")

    def catalogue(self, items: Ids, options: Options, from_events: Sequence[pl.DataFrame] = ()) -> Catalogue:
        """An item table's own column outranks one of the same name on the events."""
        described = {headers.simplified(name) for table in self.tables for name in table.columns}
        tables = self.tables + [
            each for each in from_events if headers.simplified(each.columns[1]) not in described
        ]
        if not tables and not options.roles:
            return Catalogue.empty(len(items))
        return Catalogue.build(tables, items, options.roles, options.decimal)


def read_item_table(
    source: Any, options: Options, notes: Notes, lenient: bool = False, live: bool = False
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
    notes.update(table.notes)
    lines, rows = rows[LINE], rows.drop(LINE)
    labels = tidy_labels(rows[id_column], strip=table.all_text)
    attributes = _attributes(rows, id_column, table.headerless)
    if (
        headers.best_matches(headers.NAMES["user"], list(attributes))
        and labels.drop_nulls().is_duplicated().any()
    ):
        notes.add(_drop_event_columns(attributes, table.name))
    is_filled = rows.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    lost = labels.is_null() & (is_filled | (not table.all_text))
    if lost.any():
        if live:
            raise table.locator(
                lines.filter(lost)[0], f"there is no id under {id_column!r}. Give each item one."
            )
        notes.count("Skipped", int(lost.sum()), f"with no id in {table.name}.")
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


def _kept_items(tables: list[pl.DataFrame], keep: Mapping[str, Any], decimal: str | None) -> pl.Series:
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
