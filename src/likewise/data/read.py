"""From what someone has to a `Dataset`."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate
from typing import Any

import polars as pl
import scipy.sparse

from likewise.data import item_sources
from likewise.data.catalogue import Catalogue
from likewise.data.columns import check_named
from likewise.data.dataset import Dataset
from likewise.data.events import gathering
from likewise.data.events.log import Log, read_log
from likewise.data.headers import simplified
from likewise.data.ids import Ids
from likewise.data.interactions import Interactions
from likewise.data.options import EVENT_ROLES, Options
from likewise.data.scale import UNRATED, Scale
from likewise.data.schema import EventSchema
from likewise.data.sources import each_source, open_table
from likewise.data.values.event_types import simplified_weights
from likewise.data.values.ratings import infer_scale
from likewise.data.wording import counted
from likewise.errors import DataError, SettingsError


def read(events: Any, items: Any = None, **options: Any) -> Dataset:
    """Read events and, if there are any, what is known about the items.

    Each is a path, "-" for standard input, a database URL, a Polars, pandas or Arrow table, a list of
    dicts, or a list of those. `events` may also be a SciPy users-by-items matrix of weights, or None.

    Options are needed only where the data cannot tell. Columns are given by name or by number from 1:

    - columns: `user`, `item`, `rating`, `weight`, `time`, `event`, `basket`, `text` (False for none),
      the item table's `item_id`, and `roles` for its other columns
    - values: `scale`, `like_at`, `dislike_at`, `unrated`, `event_weights`, `date_format`, `decimal`
    - files: `encoding`, `separator`, `header`, `wide`, `sheet`, `items_sheet`, `query`, `items_query`
    - rows: `keep` (a `where` on item columns) and `keep_events` (one on event columns)

    >>> read([{"user": "u", "item": "A", "stars": 5}, {"user": "u", "item": "A", "stars": 1}]).notes
    ['Merged 1 repeat of a user and item: the latest rating wins.']
    """
    settings = Options.of(options)
    if isinstance(events, Dataset):
        if items is not None or settings != Options():
            raise SettingsError(
                "A Dataset has been read already. Give items= and the options to read() itself."
            )
        return events
    notes: list[str] = []
    sources = each_source(events if items is None and settings.items_query else items)
    found = [item_sources.read_item_table(source, settings, notes, len(sources) > 1) for source in sources]
    tables = [table for table, _ in found]
    settings = replace(settings, item_id=found[0][1] if found else None)  # for items that are added later
    kept = item_sources.kept_items(tables, settings.keep, settings.decimal) if settings.keep else None
    if kept is not None:
        notes.append(
            f"Kept {len(kept):,} of {counted(len(Ids.of(*(table['item'] for table in tables))), 'item')}."
        )
        tables = [item_sources.only(table, kept) for table in tables]
    if scipy.sparse.issparse(events):
        return _from_matrix(events, tables, settings, notes)
    return _from_logs(read_logs(events, settings, kept), tables, settings, notes)


def read_logs(
    events: Any, options: Options, only_items: pl.Series | None = None, lenient: bool = False
) -> list[Log]:
    """`lenient` allows the options to name columns that no source has."""
    sources, logs = each_source(events), []
    for source in sources:
        with open_table(source, options) as table:
            if table.columns:
                logs.append(read_log(table, options, only_items, lenient or len(sources) > 1))
    if len(sources) > 1 and not lenient:
        columns = dict.fromkeys(name for log in logs for name in log.all_columns)
        check_named(options, list(columns), "any file of events")
    return logs


def _from_logs(logs: list[Log], tables: list[pl.DataFrame], options: Options, notes: list[str]) -> Dataset:
    notes = [note for log in logs for note in log.notes] + notes
    met, listed = gathering.ids_of("item", logs), [table["item"] for table in tables]
    _check_something_read(logs, tables, options, notes)
    if tables and len(met):
        notes.append(_coverage(met, Ids.of(*listed)))
    if not options.keep:
        listed += [log.listed_items for log in logs if log.listed_items is not None]
    items = Ids.of(met.labels, *listed) if listed else met
    ids = {"user": gathering.ids_of("user", logs), "item": items, "basket": gathering.ids_of("basket", logs)}
    described = {simplified(name) for table in tables for name in table.columns}
    on_events = [table for log in logs for table in gathering.take_item_texts(log, items)]
    tables = tables + [table for table in on_events if simplified(table.columns[1]) not in described]
    scale = _scale(logs, options)
    frames = [gathering.event_frame(log, ids) for log in logs]
    rows = gathering.merged(frames or [pl.DataFrame(schema={"user": pl.Int32, "item": pl.Int32})], notes)
    has_guests = rows["user"].has_nulls()
    return Dataset(
        users=ids["user"],
        items=items,
        catalogue=_catalogue(tables, items, options),
        scale=scale,
        schema=_schema(logs, options),
        events=rows.drop_nulls("user") if has_guests else rows,
        guests=rows.filter(pl.col("user").is_null()) if has_guests else None,
        notes=notes,
    )


def _from_matrix(matrix: Any, tables: list[pl.DataFrame], options: Options, notes: list[str]) -> Dataset:
    if (
        matrix.ndim != 2
        or options.keep
        or options.keep_events
        or options.scale
        or options.like_at is not None
    ):
        raise DataError(
            "A matrix must be users by items, and its values are weights. "
            "For ratings or keep=, give a table with a row an event."
        )
    interactions, items = Interactions.from_matrix(matrix), Ids.range(matrix.shape[1])
    if tables:
        listed = Ids.of(*(table["item"] for table in tables))
        notes.append(_coverage(items, listed))
        items = items.extended(listed.labels.filter(items.find_many(listed.labels) < 0))
        interactions = interactions.resized(matrix.shape[0], len(items))
    users, catalogue = Ids.range(matrix.shape[0]), _catalogue(tables, items, options)
    return Dataset(
        users=users, items=items, catalogue=catalogue, scale=UNRATED, interactions=interactions, notes=notes
    )


def _check_something_read(
    logs: list[Log], tables: list[pl.DataFrame], options: Options, notes: list[str]
) -> None:
    if any(log.ids["user"].labels.count() for log in logs):
        return
    if logs and (options.keep or options.keep_events):
        raise DataError(
            f"No event is left. {' '.join(notes)} Check keep= or keep_events=, and that the ids match."
        )
    if not any(table.height for table in tables):
        if not logs:
            raise DataError("There are no events and no items. Give at least one row of either.")
        names = " or ".join(log.name for log in logs)
        raise DataError(
            " ".join(
                [
                    f"There is no row with a user and an item in {names}.",
                    *notes,
                    "Give some events, or items=.",
                ]
            )
        )


def _coverage(met: Ids, listed: Ids) -> str:
    covered = int((listed.find_many(met.labels) >= 0).sum())
    if not covered and len(listed):
        raise DataError(
            f"No item of the events is in the item table: events have ids like {met[0]!r}, and the table "
            f"like {listed[0]!r}. Name the columns that match with item= and item_id=."
        )
    return f"The item table covers {covered:,} of the {counted(len(met), 'item')} in the events."


def _catalogue(tables: list[pl.DataFrame], items: Ids, options: Options) -> Catalogue:
    if not tables and not options.roles:
        return Catalogue.empty(len(items))
    return Catalogue.build(tables, items, options.roles, options.decimal)


def _scale(logs: list[Log], options: Options) -> Scale:
    rated = [
        (log.values.columns["rating"], log.values.blame_rating) for log in logs if log.values.blame_rating
    ]
    starts = [0, *accumulate(len(ratings) for ratings, _ in rated)]

    def blame(row: int, problem: str) -> DataError:
        at = bisect_right(starts, row) - 1
        return rated[at][1](row - starts[at], problem)

    if not rated and not options.scale:
        if any(log.values.verdicts for log in logs):
            options = replace(options, scale=(0, 1))
        elif (options.like_at, options.dislike_at) != (None, None):
            raise SettingsError(
                "like_at= and dislike_at= are about ratings, and the events have none. "
                "Name their column with rating=."
            )
    ratings = pl.concat([ratings for ratings, _ in rated] or [pl.Series(dtype=pl.Float64)])
    return infer_scale(ratings, options, blame)


def _schema(logs: list[Log], options: Options) -> EventSchema:
    used = {name: role for log in logs for name, role in log.columns.used.items()}
    return EventSchema(
        columns=used | {name: "unused" for log in logs for name in log.all_columns if name not in used},
        ignored=[role for role in EVENT_ROLES if getattr(options, role) is False],
        event_weights=simplified_weights(options.event_weights),
        unrated=None if options.unrated is None else float(options.unrated),
        date_format=next(filter(None, (log.values.date_format for log in logs)), options.date_format),
        decimal=options.decimal,
        item_id=str(options.item_id) if options.item_id else None,
    )
