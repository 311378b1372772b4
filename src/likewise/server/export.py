"""A store's events as a table that `fit` reads."""

import polars as pl

from likewise.storage.event_store import EventStore, Kind

_COLUMNS = pl.Schema(
    {
        "user": pl.String,
        "item": pl.String,
        "rating": pl.Float64,
        "weight": pl.Float64,
        "event": pl.String,
        "time": pl.Float64,
        "text": pl.String,
        "basket": pl.String,
    }
)


def events_of(store: EventStore) -> tuple[pl.DataFrame, int]:
    """The events in order, without unused columns, and the position that they reach."""
    frames, position = [_COLUMNS.to_frame()], 0
    for page in store.pages():
        events = [change.body for change in page if change.kind is Kind.EVENT]
        frames.append(pl.DataFrame(events, _COLUMNS, strict=False))
        position = page[-1].position
    table = pl.concat(frames)
    return table.select(one for one in table if one.count() or one.name in ("user", "item", "time")), position
