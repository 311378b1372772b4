"""One table of events with its columns recognised and its values converted. Ids are still labels."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from likewise.data import headers
from likewise.data.columns import EventColumns, check_named, recognise
from likewise.data.events.conversion import convert
from likewise.data.events.wide import as_long, is_wide
from likewise.data.filters import rows_matching
from likewise.data.ids import Ids
from likewise.data.numbering import Coded, Numbering, code, tidy_labels
from likewise.data.options import Options
from likewise.data.sources.records import stack
from likewise.data.sources.table import LINE, Table, flattened
from likewise.data.values.numbers import MISSING, compacted
from likewise.data.values.ratings import RatingCounts
from likewise.data.wording import Notes
from likewise.kernels.jit import Array

_FEWEST_USERS = 20


@dataclass
class Census:
    """What a table adds to decisions about all the data. It has no entry for each row, so it travels well."""

    name: str
    roles: dict[str, str]  # by column, "unused" for one that has none
    ids: dict[str, Ids]
    listed_items: pl.Series | None  # the columns of a wide table
    rows: int
    ratings: RatingCounts | None
    verdicts: bool
    date_format: str | None
    notes: Notes


@dataclass
class Log:
    """`ids` and `values` run alongside each other."""

    ids: dict[str, Coded]
    values: dict[str, pl.Series]
    census: Census


def read_log(
    table: Table, options: Options, only_items: pl.Series | None = None, lenient: bool = False
) -> Log:
    """`only_items` are ids as text. `lenient` allows the options to name columns that this table lacks."""
    listed_items = None
    if is_wide(table, options):
        table, options, listed_items = as_long(table, options)
    sample = flattened(table.head).drop(LINE)
    if table.fixed_columns and not lenient:
        check_named(options, sample.columns, table.name)
    columns = recognise(sample, table.name, options, table.headerless)
    ids, rows = _digest(_wanted_rows(table, columns, options, only_items), columns, table, options)
    if not table.fixed_columns:
        late = [name for name in rows.columns if name != LINE and name not in sample.columns]
        sample = pl.concat([sample, rows[late]], how="diagonal") if late else sample
        columns = _recognised_again(sample, columns, table.name, options, lenient)
    if table.all_text:
        ids["user"] = _without_placeholder(ids["user"], table)
    if "basket" in columns.roles:
        ids["basket"] = code(rows[columns.roles["basket"]], table.all_text)
    stay = _rows_that_stay(rows, ids, columns, table)
    if stay is not None:
        ids, rows = {role: coded.keep(stay) for role, coded in ids.items()}, rows.filter(stay)
    values = convert(rows, columns, table, options)
    census = Census(
        name=table.name,
        roles=columns.used | {name: "unused" for name in sample.columns if name not in columns.used},
        ids={role: coded.ids for role, coded in ids.items()},
        listed_items=listed_items,
        rows=rows.height,
        ratings=values.ratings,
        verdicts=values.verdicts,
        date_format=values.date_format,
        notes=table.notes,
    )
    return Log(ids, values.columns, census)


def _recognised_again(
    sample: pl.DataFrame, first: EventColumns, name: str, options: Options, lenient: bool
) -> EventColumns:
    """With the keys that turned up late. Users and items have been coded by now, so those stand."""
    if not lenient:
        check_named(options, sample.columns, name)
    return recognise(sample, name, replace(options, user=first.roles["user"], item=first.roles["item"]))


def _wanted_rows(
    table: Table, columns: EventColumns, options: Options, only_items: pl.Series | None
) -> Iterator[pl.DataFrame]:
    """Batch by batch, so that what is not kept is never held."""
    used, named = columns.used, {headers.simplified(name) for name in options.named_columns}

    def is_wanted(name: str) -> bool:
        may_turn_up = not table.fixed_columns and (
            headers.suggests_role(name) or headers.simplified(name) in named
        )
        return name in used or name == LINE or may_turn_up

    def is_needed(name: str) -> bool:
        return (
            bool(options.keep_events)
            or not table.fixed_columns
            or any(f"{other}.".startswith(f"{name}.") for other in used)
        )

    for batch in table.batches(is_needed):
        read = batch.height
        if options.keep_events:
            batch = batch.filter(rows_matching(batch.drop(LINE), options.keep_events, options.decimal))
        batch = flattened(batch)
        batch = batch[list(filter(is_wanted, batch.columns))]
        if only_items is not None and (item := columns.roles["item"]) in batch.columns:
            labels = tidy_labels(batch[item], table.all_text).cast(pl.String)
            batch = batch.filter(labels.is_in(only_items.implode()))
        if batch.height < read:  # kept texts would hold on to the whole buffer that they were parsed into
            batch = pl.DataFrame.deserialize(batch.serialize())
        table.notes.count("Left out", read - batch.height, f"of {table.name} that were not to be kept.")
        yield batch


def _digest(
    batches: Iterator[pl.DataFrame], columns: EventColumns, table: Table, options: Options
) -> tuple[dict[str, Coded], pl.DataFrame]:
    """Users and items as codes, and the other columns. One batch is taken in while the next is parsed."""
    numberings = {role: Numbering() for role in ("user", "item")}
    others = {name for role, name in columns.roles.items() if role not in numberings} | {*columns.texts}
    spent = {columns.roles[role] for role in numberings} - others
    numeric = ["rating", "weight"] + ["time"] * (options.date_format is None)
    shrinking = {columns.roles.get(role) for role in numeric} - {columns.roles.get("basket")}

    def take_in(batch: pl.DataFrame) -> pl.DataFrame:
        for role, numbering in numberings.items():
            present = columns.roles[role] in batch.columns
            numbering.add(batch[columns.roles[role]] if present else pl.Series([None] * batch.height))
        kept = (column for column in batch if column.name not in spent)
        return pl.DataFrame([compacted(column) if column.name in shrinking else column for column in kept])

    with ThreadPoolExecutor(1) as helper:
        pending: list[Future[pl.DataFrame]] = []
        for batch in batches:
            pending.append(helper.submit(take_in, batch))
            pending[max(len(pending) - 3, 0)].result()
        users = helper.submit(numberings["user"].finish, table.all_text)
        rows = stack([each.result() for each in pending], table.name)
        items = numberings["item"].finish(table.all_text)
    return {"user": users.result(), "item": items}, rows


def _without_placeholder(users: Coded, table: Table) -> Coded:
    """`NULL` or `NA` is an id like any other, unless it alone is no number and far outdoes the rest."""
    if users.labels.dtype != pl.String or len(users.labels) < _FEWEST_USERS:
        return users
    last = users.labels.count() - 1  # words sort after digits
    word = users.labels[last]
    if word.casefold() not in MISSING or not users.labels[:last].str.contains(r"^[\d.]+$").all():
        return users
    rows = np.bincount(users.codes)
    if rows[last] < max(2 * rows[:last].max(), _FEWEST_USERS):
        return users
    table.notes.add(f"Took the user {word!r} in {table.name} to mean that there is none.")
    return Coded(users.labels[:last].extend_constant(None, 1), np.minimum(users.codes, last))


def _rows_that_stay(
    rows: pl.DataFrame, ids: dict[str, Coded], columns: EventColumns, table: Table
) -> Array | None:
    """None if all do. A guest's row stays if it has a basket. Rows that lack an id are counted."""
    users, items = ids["user"], ids["item"]
    repeats_header = table.all_text and all(
        columns.roles[role] in ids[role].labels for role in ("user", "item")
    )
    if not (users.labels.has_nulls() or items.labels.has_nulls() or repeats_header):
        return None
    no_user, no_item = users.blank, items.blank
    is_header = np.zeros_like(no_user)
    if repeats_header:
        is_header = users.equal(columns.roles["user"]) & items.equal(columns.roles["item"])
    skipped = {
        "with no user": (no_user & ~no_item).sum(),
        "with no item": no_item.sum() - _count_empty(rows.filter(no_user & no_item)),
        "repeating the header": is_header.sum(),
    }
    for why, count in skipped.items():
        table.notes.count("Skipped", count, f"{why} in {table.name}.")
    unusable = no_user & ids["basket"].blank if "basket" in ids else no_user
    return np.asarray(~(unusable | no_item | is_header))


def _count_empty(rows: pl.DataFrame) -> int:
    filled = np.zeros(rows.height, np.bool_)
    for column in rows.drop(LINE):
        cells = column.str.strip_chars().replace("", None) if column.dtype == pl.String else column
        filled |= cells.is_not_null().to_numpy()
    return rows.height - int(filled.sum())
