"""Events and items that arrive after the fit, read by the same rules as those before it."""

import warnings
from collections.abc import Mapping
from typing import Any

import polars as pl

from likewise.data.dataset import Dataset
from likewise.data.events.log import Log
from likewise.data.events.single import Event, parse_event
from likewise.data.item_sources import read_item_table
from likewise.data.options import EVENT_ROLES, Options
from likewise.data.read import read_logs
from likewise.data.scale import Scale
from likewise.data.schema import EventSchema
from likewise.data.sources import each_source
from likewise.data.sources.records import stack
from likewise.data.values.ratings import check_on_scale
from likewise.data.wording import Notes
from likewise.errors import DataError

__all__ = ["Event", "EventSchema", "parse_events", "read_events_like", "read_items"]


def parse_events(events: Any, schema: EventSchema, scale: Scale) -> list[Event]:
    """From a dict, a list of dicts, or anything that `read` takes."""
    if isinstance(events, Mapping) and not (
        events and all(isinstance(part, list) for part in events.values())
    ):
        events = [events]
    if isinstance(events, list | tuple) and all(isinstance(event, Mapping) for event in events):
        return [parse_event(event, number, schema, scale) for number, event in enumerate(events, 1)]
    frame = _labelled_events(events, schema, scale)
    blank = [None] * frame.height
    columns = [frame[name].to_list() if name in frame.columns else blank for name in Event._fields]
    return list(map(Event._make, zip(*columns, strict=True)))


def read_events_like(source: Any, dataset: Dataset) -> pl.DataFrame:
    """An events frame on the dataset's scale, with users and items as labels."""
    frame = _labelled_events(source, dataset.schema, dataset.scale).drop("basket", strict=False)
    return frame.cast({name: pl.Float32 for name in ("rating", "weight") if name in frame.columns})


def read_items(source: Any, schema: EventSchema | None = None) -> pl.DataFrame:
    """A column `item` of labels, and the attributes as they were given."""
    schema = schema or EventSchema()
    options = Options(item_id=schema.item_id, item=_fitted_columns(schema).get("item"))
    tables = [read_item_table(part, options, Notes(), live=True)[0] for part in each_source(source)]
    return stack(tables or [pl.DataFrame(schema={"item": pl.String})], "the items")


def _fitted_columns(schema: EventSchema) -> dict[str, Any]:
    """The options that find the same columns again."""
    named = {role: name for name, role in schema.columns.items() if role in EVENT_ROLES}
    if list(schema.columns.values()).count("text") > 1:  # they were found by their names
        del named["text"]
    return named | dict.fromkeys(schema.ignored, False)


def _labelled_events(source: Any, schema: EventSchema, scale: Scale) -> pl.DataFrame:
    options = Options(
        **_fitted_columns(schema),
        event_weights=schema.event_weights,
        unrated=schema.unrated,
        date_format=schema.date_format,
        decimal=schema.decimal,
    )
    frames = [_labelled(log, scale) for log in read_logs(source, options, lenient=True)]
    return stack(frames or [pl.DataFrame(schema={"user": pl.String, "item": pl.String})], "the events")


def _labelled(log: Log, scale: Scale) -> pl.DataFrame:
    if log.census.ratings:
        check_on_scale(log.census.ratings, scale)
    labels = {role: coded.spelt_out() for role, coded in log.ids.items()}
    frame = pl.DataFrame(labels | log.values).drop_nulls("user")
    frame = frame.select(name for name in Event._fields if name in frame.columns)
    if skipped := " ".join(note for note in log.census.notes if note.startswith("Skipped")):
        if frame.is_empty():
            raise DataError(f"No event has both a user and an item. {skipped}")
        warnings.warn(skipped, stacklevel=2)
    return frame
