"""Events and items that arrive after the fit, read by the same rules as those before it."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from likewise.data import event_types, headers
from likewise.data.dataset import Dataset
from likewise.data.ids import Id, labels_of
from likewise.data.item_sources import read_item_table
from likewise.data.log import Log, joined_texts, shown
from likewise.data.numbers import LARGEST, Blame, to_numbers
from likewise.data.options import EVENT_ROLES, Options
from likewise.data.ratings import check_on_scale, off_scale
from likewise.data.read import read_logs
from likewise.data.scale import Scale
from likewise.data.schema import EventSchema
from likewise.data.sources import each_source
from likewise.data.sources.limits import LARGEST_FIELD, TOO_LARGE
from likewise.data.sources.records import column_of, stack
from likewise.data.times import LARGEST_IN_SECONDS, to_seconds
from likewise.errors import DataError

__all__ = ["Event", "EventSchema", "parse_events", "read_events_like", "read_items"]

_NO_SCALE = 'is a rating, and the model was fitted without any. Send the event "like" or "dislike", or fit with scale=.'


class Event(NamedTuple):
    """The weight is already multiplied by that of the event's type."""

    user: Id
    item: Id
    rating: float | None = None
    weight: float | None = None
    time: float | None = None
    opinion: int | None = None
    text: str | None = None
    basket: Id | None = None


def parse_events(events: Any, schema: EventSchema, scale: Scale) -> list[Event]:
    """From a dict, a list of dicts, or anything that `read` takes."""
    if isinstance(events, Mapping) and not all(
        isinstance(value, list | Mapping) for value in events.values() or [0]
    ):
        events = [events]
    if isinstance(events, list | tuple) and all(isinstance(event, Mapping) for event in events):
        return [_Fields(event, number, schema).event(scale) for number, event in enumerate(events, 1)]
    frame = _labelled_events(events, schema, scale)
    columns = [
        frame[name].to_list() if name in frame.columns else [None] * frame.height for name in Event._fields
    ]
    return list(map(Event._make, zip(*columns, strict=True)))


def read_events_like(source: Any, dataset: Dataset) -> pl.DataFrame:
    """An events frame on the dataset's scale, with users and items as labels."""
    frame = _labelled_events(source, dataset.schema, dataset.scale).drop("basket", strict=False)
    return frame.with_columns(
        pl.col(name).cast(pl.Float32) for name in ("rating", "weight") if name in frame.columns
    )


def read_items(source: Any, schema: EventSchema | None = None) -> pl.DataFrame:
    """A column `item` of labels, and the attributes as they were given."""
    fitted = [name for name, role in (schema.columns if schema else {}).items() if role == "item"]
    options = Options(item_id=schema and schema.item_id, item=next(iter(fitted), None))
    notes: list[str] = []
    tables = [read_item_table(part, options, notes, lenient=True) for part in each_source(source)]
    if skipped := [note for note in notes if "with no id" in note]:
        raise DataError(f"Every item needs an id. {skipped[0].replace('Skipped', 'Found')}")
    return stack(tables or [pl.DataFrame(schema={"item": pl.String})], "the items")


def _labelled_events(source: Any, schema: EventSchema, scale: Scale) -> pl.DataFrame:
    named: dict[str, Any] = {
        role: name for name, role in schema.columns.items() if role in EVENT_ROLES and role != "text"
    }
    options = Options(
        **named,
        event_weights=schema.event_weights,
        unrated=schema.unrated,
        date_format=schema.date_format,
        decimal=schema.decimal,
    )
    frames = [_labelled(log, scale) for log in read_logs(source, options, lenient=True)]
    return stack(frames or [pl.DataFrame(schema={"user": pl.String, "item": pl.String})], "the events")


def _labelled(log: Log, scale: Scale) -> pl.DataFrame:
    if log.blame_rating and (ratings := log.values["rating"]).count():
        if not scale.rated:
            raise log.blame_rating(ratings.is_not_null().arg_true()[0], _NO_SCALE)
        check_on_scale(ratings, scale, log.blame_rating)
    frame = pl.DataFrame(
        {role: coded.spelt_out() for role, coded in log.ids.items()} | log.values
    ).drop_nulls("user")
    if frame.is_empty() and (skipped := [note for note in log.notes if note.startswith("Skipped")]):
        raise DataError(f"No event has both a user and an item. {' '.join(skipped)}")
    return frame


@lru_cache(maxsize=256)
def _roles_of(keys: tuple[Any, ...], fitted: tuple[tuple[str, str], ...]) -> tuple[dict[str, Any], list[Any]]:
    """The key that holds each role, and the keys that hold text."""
    names = {headers.simplified(str(key)): key for key in keys}
    roles: dict[str, Any] = {}
    for name, role in (*fitted, *((role, role) for role in EVENT_ROLES)):
        if role in EVENT_ROLES and role not in roles and headers.simplified(name) in names:
            roles[role] = names.pop(headers.simplified(name))
    texts = [roles.pop("text")] if "text" in roles else []
    texts += [key for name, key in names.items() if name in headers.NAMES["text"][0]]
    for role in EVENT_ROLES[:-1]:
        if role not in roles and (found := headers.best_matches(headers.NAMES[role], list(names))):
            roles[role] = names.pop(found[0])
    return roles, texts


class _Fields:
    """One dict. Plain values take the short way; the rest go through the converters for columns."""

    __slots__ = ("number", "record", "roles", "schema", "texts")

    def __init__(self, record: Mapping[Any, Any], number: int, schema: EventSchema) -> None:
        if dict in map(type, record.values()):
            record = _flat(record)
        self.record, self.number, self.schema = record, number, schema
        self.roles, self.texts = _roles_of(tuple(record), tuple(schema.columns.items()))

    def event(self, scale: Scale) -> Event:
        user, item, rating, weight = (
            self._id("user"),
            self._id("item"),
            self._number("rating"),
            self._number("weight"),
        )
        if user is None or item is None:
            role = "user" if user is None else "item"
            raise DataError(f'Event {self.number} has no {role}. Give its id under "{role}".')
        if rating == self.schema.unrated:
            rating = None
        if rating is not None and not (scale.rated and scale.low <= rating <= scale.high):
            raise self._blame("rating")(0, off_scale(scale) if scale.rated else _NO_SCALE)
        factor, opinion = self._meaning()
        if factor is not None:
            weight = factor * (1 if weight is None else abs(weight) if factor < 0 else weight)
        return Event(user, item, rating, weight, self._time(), opinion, self._text(), self._id("basket"))

    def _get(self, role: str) -> Any:
        return self.record[self.roles[role]] if role in self.roles else None

    def _id(self, role: str) -> Id | None:
        label = self._get(role)
        if label is None or (type(label) is int and -(2**63) <= label < 2**63):
            return label
        if isinstance(label, bool | list | tuple | set | Mapping):
            raise self._blame(role)(0, "is not an id. Give a text or a number.")
        if type(label) is not str or not label.isascii():
            label = labels_of(self._column(label))[0]
        if isinstance(label, str) and len(label) > LARGEST_FIELD:
            raise DataError(f"Event {self.number}: {TOO_LARGE}")
        return None if isinstance(label, str) and not label.strip() else label

    def _number(self, role: str) -> float | None:
        value = self._get(role)
        if value is None or (type(value) in (int, float) and abs(value) <= LARGEST):
            return value if value is None else float(value)
        number: float | None = to_numbers(self._column(value), self._blame(role), self.schema.decimal)[0]
        return number

    def _time(self) -> float | None:
        value = self._get("time")
        if value is None or (type(value) in (int, float) and 1e8 <= value < LARGEST_IN_SECONDS):
            return value if value is None else float(value)
        if isinstance(value, str) and value[4:5] == "-":
            with suppress(ValueError):
                value = datetime.fromisoformat(value)
        if type(value) is datetime:
            return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
        column = self._column(value).alias(str(self.roles["time"]))
        seconds: float | None = to_seconds(column, self._blame("time"), self.schema.date_format)[0][0]
        return seconds

    def _meaning(self) -> tuple[float | None, int | None]:
        if (kind := self._get("event")) is None:
            return None, None
        if (meaning := event_types.meaning(str(kind), self.schema.event_weights)) is None:
            raise self._blame("event")(0, event_types.unknown_type(str(kind), self.schema.event_weights))
        return meaning

    def _text(self) -> str | None:
        texts = [self.record[key] for key in self.texts if self.record[key] is not None]
        if not texts:
            return None
        if all(type(text) is str and text.isascii() for text in texts):
            text = "\n".join(texts).strip() or None
        else:
            text = joined_texts([self._column(text) for text in texts])[0]
        if text and len(text) > LARGEST_FIELD:
            raise DataError(f"Event {self.number}: {TOO_LARGE}")
        return text

    def _column(self, value: Any) -> pl.Series:
        return column_of([value], f"Event {self.number}")

    def _blame(self, role: str) -> Blame:
        return lambda _, problem: DataError(
            f"Event {self.number}: {shown(self._get(role))} in field {self.roles[role]!r} {problem}"
        )


def _flat(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """`{"user": {"id": 7}}` as `{"user.id": 7}`."""
    flat = {}
    for key, value in record.items():
        flat |= (
            {f"{key}.{inner}": part for inner, part in value.items()}
            if type(value) is dict and value
            else {key: value}
        )
    return flat
