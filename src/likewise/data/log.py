"""One table of events with its columns recognised and its values converted. Ids are still labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from likewise.data import event_types, headers
from likewise.data.columns import EventColumns, recognise
from likewise.data.filters import rows_matching
from likewise.data.headers import simplified
from likewise.data.ids import as_labels
from likewise.data.numbering import Coded, code
from likewise.data.numbers import Blame, to_numbers
from likewise.data.options import Options
from likewise.data.sources.records import stack
from likewise.data.sources.table import LINE, Table, flattened
from likewise.data.times import to_seconds
from likewise.data.wide import as_long, is_wide
from likewise.errors import DataError


@dataclass
class Log:
    """`values` has whichever of rating, weight, time, opinion and text there are, alongside the ids."""

    name: str
    columns: EventColumns
    ids: dict[str, Coded]
    values: dict[str, pl.Series] = field(default_factory=dict)
    item_texts: list[pl.Series] = field(default_factory=list)
    listed_items: pl.Series | None = None
    unused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    date_format: str | None = None
    blame_rating: Blame | None = None

    def __len__(self) -> int:
        return len(self.ids["item"].codes)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def read_log(
    table: Table, options: Options, only_items: pl.Series | None = None, lenient: bool = False
) -> Log:
    """Rows with no user stay if they have a basket; others that lack an id go, and are counted."""
    listed_items = None
    if is_wide(table, options):
        table, options, listed_items = as_long(table, options)
        table.notes.append(f"Read {table.name} as a wide table: a row a user, a column an item.")
    sample = flattened(table.head).drop(LINE)
    find = partial(recognise, name=table.name, options=options, headerless=table.headerless)
    columns = find(sample, lenient=lenient or not table.all_text and table.unit == "line")
    rows = stack(list(_wanted_rows(table, columns, options, only_items)), table.name)
    if late := [name for name in rows.columns if name != LINE and name not in sample.columns]:
        columns = find(
            rows.select(pl.col(LINE).alias(""))
            .with_columns(
                rows.get_column(name, default=pl.Series(name, [None] * rows.height))
                for name in [*sample.columns, *late]
            )
            .drop(""),
            lenient=lenient,
        )
    elif not lenient:
        find(sample)
    log = Log(table.name, columns, {}, listed_items=listed_items, notes=table.notes)
    log.unused = [name for name in sample.columns if name not in columns.used]
    rows = _with_ids(rows, log, table.all_text and not table.headerless, table.all_text)
    _Converter(rows, table, options, log).convert()
    return log


def _wanted_rows(
    table: Table, columns: EventColumns, options: Options, only_items: pl.Series | None
) -> Iterator[pl.DataFrame]:
    """Batch by batch, so that what is not kept is never held."""
    used, known = set(columns.used), set(flattened(table.head.clear()).columns)
    named = {simplified(name) for name in options.named_columns}
    roots = {
        name
        for name in table.columns
        if name in used or any(column.startswith(f"{name}.") for column in used)
    }
    read = kept = 0
    for whole in table.batches(
        lambda name: bool(options.keep_events) or name in roots or name not in table.columns
    ):
        read += whole.height
        if options.keep_events:
            whole = whole.filter(rows_matching(whole, options.keep_events))
        whole = flattened(whole)
        late = [
            name
            for name in whole.columns
            if name not in known and (headers.suggests_role(name) or simplified(name) in named)
        ]
        batch = whole[[name for name in whole.columns if name in used or name == LINE] + late]
        if only_items is not None and (item := columns.roles["item"]) in batch.columns:
            labels = as_labels(batch[item]).cast(pl.String)
            batch = batch.filter(
                (labels.str.strip_chars() if table.all_text else labels).is_in(only_items.implode())
            )
        kept += batch.height
        yield batch
    if options.keep_events or only_items is not None:
        table.notes.append(f"Kept {kept:,} of the {counted(read, 'row')} of {table.name}.")


def _with_ids(rows: pl.DataFrame, log: Log, has_header: bool, strip: bool) -> pl.DataFrame:
    """Code the ids into the log, and give back the other columns of the rows that stay."""
    roles = log.columns.roles
    ids = {role: code(rows[roles[role]], strip) for role in ("user", "item", "basket") if role in roles}
    stay = None
    if ids["user"].labels.has_nulls() or ids["item"].labels.has_nulls():
        no_user, no_item = ids["user"].blank, ids["item"].blank
        stay = ~no_item & (~no_user | ~ids["basket"].blank if "basket" in ids else ~no_user)
        empty = _empty_rows(rows.filter(no_user & no_item))
        for count, lack in (((no_user & ~no_item).sum(), "user"), (no_item.sum() - empty, "item")):
            if count:
                log.notes.append(f"Skipped {counted(int(count), 'row')} with no {lack} in {log.name}.")
    if has_header and roles["user"] in ids["user"].labels and roles["item"] in ids["item"].labels:
        again = (
            ((ids["user"].spelt_out() == roles["user"]) & (ids["item"].spelt_out() == roles["item"]))
            .fill_null(False)
            .to_numpy()
        )
        stay = ~again if stay is None else stay & ~again
        log.notes += [f"Skipped {counted(int(again.sum()), 'repeat')} of the header in {log.name}."] * bool(
            again.any()
        )
    log.ids = ids if stay is None else {role: coded.keep(stay) for role, coded in ids.items()}
    others = {column for role, column in roles.items() if role not in ids} | {
        *log.columns.texts,
        *log.columns.item_texts,
    }
    rest = rows[[name for name in rows.columns if name in others or name == LINE]]
    return rest if stay is None else rest.filter(stay)


def _empty_rows(rows: pl.DataFrame) -> int:
    filled = pl.Series([False] * rows.height, dtype=pl.Boolean)
    for column in rows.drop(LINE):
        filled |= (
            (column.str.strip_chars() != "").fill_null(False)
            if column.dtype == pl.String
            else column.is_not_null()
        )
    return rows.height - int(filled.sum())


@dataclass
class _Converter:
    rows: pl.DataFrame
    table: Table
    options: Options
    log: Log

    def convert(self) -> None:
        roles, values = self.log.columns.roles, self.log.values
        if "rating" in roles:
            values["rating"] = self._ratings()
        if "weight" in roles:
            values["weight"] = self._numbers("weight")
        if "event" in roles:
            self._apply_event_types()
        if "time" in roles:
            values["time"], self.log.date_format = to_seconds(
                self.rows[roles["time"]], self._blame("time"), self.options.date_format
            )
        for role in ("weight", "time"):
            if role in roles and (blank := self.rows.height - values[role].count()) and "event" not in roles:
                self.log.notes.append(f"{self.log.name} has {counted(blank, 'row')} with no {role}.")
        if self.log.columns.texts:
            values["text"] = joined_texts([self.rows[name] for name in self.log.columns.texts])
        self.log.item_texts = [
            joined_texts([self.rows[name]]).alias(name) for name in self.log.columns.item_texts
        ]

    def _ratings(self) -> pl.Series:
        ratings = self._numbers("rating")
        if self.options.unrated is not None:
            ratings = ratings.set((ratings == self.options.unrated).fill_null(False), None)
        if ratings.has_nulls():
            self.log.notes.append(
                f"{self.log.name} has {counted(ratings.null_count(), 'row')} with no rating: seen, but not rated."
            )
        self.log.blame_rating = self._blame("rating")
        return ratings

    def _numbers(self, role: str) -> pl.Series:
        column = self.rows[self.log.columns.roles[role]]
        return to_numbers(column, self._blame(role), self.options.decimal, self.table.separator == ";")

    def _apply_event_types(self) -> None:
        kinds, values = code(self.rows[self.log.columns.roles["event"]]), self.log.values
        known = event_types.simplified_weights(self.options.event_weights)
        meanings = []
        for at, kind in enumerate(kinds.labels.cast(pl.String).fill_null("")):
            if (meaning := event_types.meaning(kind, known)) is None:
                raise self._blame("event")(
                    int((kinds.codes == at).argmax()), event_types.unknown_type(kind, known)
                )
            meanings.append(meaning)
        factors = pl.Series([factor for factor, _ in meanings], dtype=pl.Float64).gather(kinds.codes)
        opinions = pl.Series([opinion for _, opinion in meanings], dtype=pl.Int8).gather(kinds.codes)
        if (amounts := values.get("weight")) is not None:
            # A return is taken off once, even where its type and its quantity are both negative.
            amounts = amounts.abs().zip_with((factors < 0).fill_null(False), amounts)
            values["weight"] = (amounts * factors).fill_null(amounts).fill_null(factors)
        elif factors.count():
            values["weight"] = factors
        if opinions.count():
            values["opinion"] = opinions
        if not known and (
            usual := {
                kind: factor for kind, (factor, _) in zip(kinds.labels, meanings, strict=True) if factor
            }
        ):
            weights = ", ".join(
                f"{kind} {factor:g}" for kind, factor in sorted(usual.items(), key=lambda pair: pair[::-1])
            )
            self.log.notes.append(f"Weighed events as {weights}. event_weights= sets others.")

    def _blame(self, role: str) -> Blame:
        column, lines, error = self.rows[self.log.columns.roles[role]], self.rows[LINE], self.table.locator

        def blame(row: int, problem: str) -> DataError:
            return error(lines[int(row)], f"{shown(column[int(row)])} in column {column.name!r} {problem}")

        return blame


def shown(value: object) -> str:
    text = repr(value.to_list() if isinstance(value, pl.Series) else value)
    return text if len(text) <= 60 else f"{text[:60]}..."


def joined_texts(columns: list[pl.Series]) -> pl.Series:
    """One text a row, null where there is none."""
    texts = [
        column.cast(pl.List(pl.String)).list.join(", ") if column.dtype == pl.List else column.cast(pl.String)
        for column in columns
    ]
    text = pl.select(
        pl.concat_str(map(pl.lit, texts), separator="\n", ignore_nulls=True).str.strip_chars()
    ).to_series()
    return text.set(text == "", None)
