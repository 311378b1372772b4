"""From what someone has to a `Dataset`."""

from typing import Any

import polars as pl
import scipy.sparse

from likewise.data.columns import check_named
from likewise.data.dataset import Dataset
from likewise.data.events import gathering, item_texts
from likewise.data.events.consensus import Consensus
from likewise.data.events.log import Log, read_log
from likewise.data.ids import Ids
from likewise.data.interactions import Interactions
from likewise.data.item_sources import ItemTables
from likewise.data.options import Options
from likewise.data.scale import UNRATED
from likewise.data.schema import EventSchema
from likewise.data.sources import each_source, open_table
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
    listed = ItemTables.read(events if items is None and settings.items_query else items, settings)
    if scipy.sparse.issparse(events):
        return _from_matrix(events, listed, settings)
    return _from_logs(read_logs(events, settings, listed.kept), listed, settings)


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
        columns = dict.fromkeys(name for log in logs for name in log.census.roles)
        check_named(options, list(columns), "any file of events")
    return logs


def _from_logs(logs: list[Log], listed: ItemTables, options: Options) -> Dataset:
    agreed = Consensus.of([log.census for log in logs], listed, options)
    rows = gathering.merged([gathering.event_frame(log, agreed.ids) for log in logs], agreed.notes)
    texts = item_texts.ItemTexts.judge([item_texts.tally(rows)], agreed.ids["item"])
    rows = texts.settled(rows)
    if not rows["user"].has_nulls():
        return agreed.dataset(texts, events=rows)
    return agreed.dataset(
        texts, events=rows.drop_nulls("user"), side_rows=rows.filter(pl.col("user").is_null())
    )


def _from_matrix(matrix: Any, listed: ItemTables, options: Options) -> Dataset:
    about_ratings = (options.scale, options.like_at, options.dislike_at, options.unrated)
    if (
        matrix.ndim != 2
        or options.keep
        or options.keep_events
        or any(each is not None for each in about_ratings)
    ):
        raise DataError(
            "A matrix must be users by items, and its values are weights. "
            "For ratings or keep=, give a table with a row an event."
        )
    interactions, items = Interactions.from_matrix(matrix), Ids.range(matrix.shape[1])
    if listed.tables:
        listed.note_cover(items)
        items = items.extended(listed.ids.labels.filter(items.find_many(listed.ids.labels) < 0))
        interactions = interactions.resized(matrix.shape[0], len(items))
    return Dataset(
        users=Ids.range(matrix.shape[0]),
        items=items,
        catalogue=listed.catalogue(items, options),
        scale=UNRATED,
        schema=EventSchema(item_id=listed.id_column),
        interactions=interactions,
        notes=list(listed.notes),
    )
