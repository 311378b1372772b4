"""One event, from a dict. Plain values take a short way; the rest go through the converters for columns."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from likewise.data import headers
from likewise.data.events.conversion import joined_texts
from likewise.data.ids import Id, labels_of, text_form
from likewise.data.options import EVENT_ROLES
from likewise.data.scale import Scale
from likewise.data.schema import EventSchema
from likewise.data.sources.limits import LARGEST_FIELD, TOO_LARGE
from likewise.data.sources.records import column_of
from likewise.data.values import event_types
from likewise.data.values.numbers import LARGEST, Blame, as_verdicts, to_numbers
from likewise.data.values.ratings import off_scale
from likewise.data.values.times import LARGEST_IN_SECONDS, to_seconds
from likewise.data.wording import shown
from likewise.errors import DataError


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


def parse_event(record: Mapping[Any, Any], number: int, schema: EventSchema, scale: Scale) -> Event:
    """`number` is for messages."""
    return _Fields(_flat(record) if dict in map(type, record.values()) else record, number, schema).event(
        scale
    )


class _Keys(NamedTuple):
    roles: dict[str, Any]
    texts: list[Any]
    misspelt: str


@lru_cache(maxsize=256)
def _recognise(keys: tuple[Any, ...], fitted: tuple[tuple[str, str], ...], ignored: tuple[str, ...]) -> _Keys:
    """By the fitted file's headers, then by the roles' own names, then by the usual ones."""
    free = {headers.simplified(str(key)): key for key in keys}
    roles: dict[str, Any] = {}
    texts = []
    for header, role in (*fitted, *zip(EVENT_ROLES, EVENT_ROLES, strict=True)):
        name = headers.simplified(header)
        is_events_own = name == "id" and role in free
        if name in free and role in EVENT_ROLES and role not in (*roles, *ignored) and not is_events_own:
            if role == "text":
                texts.append(free.pop(name))
            else:
                roles[role] = free.pop(name)
    for header, _ in fitted:
        free.pop(headers.simplified(header), None)
    for role in EVENT_ROLES:
        found = [] if role in (*roles, *ignored) else headers.best_matches(headers.NAMES[role], list(free))
        if role == "text":
            texts += [free.pop(name) for name in found]
        elif found:
            roles[role] = free.pop(found[0])
    # Read as if the field were not there, a dislike would pass for a like.
    slips = [
        (role, name)
        for role in ("rating", "event")
        if role not in (*roles, *ignored)
        for name in get_close_matches(role, free, 1, 0.8)
    ]
    return _Keys(
        roles,
        texts,
        "".join(f"{shown(free[name])} is no field. Did you mean {role!r}?" for role, name in slips[:1]),
    )


class _Fields:
    __slots__ = ("number", "record", "roles", "schema", "texts")

    def __init__(self, record: Mapping[Any, Any], number: int, schema: EventSchema) -> None:
        self.record, self.number, self.schema = record, number, schema
        self.roles, self.texts, misspelt = _recognise(
            tuple(record), tuple(schema.columns.items()), tuple(schema.ignored)
        )
        if misspelt:
            raise DataError(f"Event {number}: {misspelt}")

    def event(self, scale: Scale) -> Event:
        user, item = self._id("user"), self._id("item")
        if user is None or item is None:
            role = "user" if user is None else "item"
            raise DataError(f'Event {self.number} has no {role}. Give its id under "{role}".')
        rating, weight = self._number("rating"), self._number("weight")
        factor, opinion = self._meaning()
        if isinstance(rating, bool):
            opinion = (1 if rating else -1) if opinion is None else opinion
            rating = None
        elif rating == self.schema.unrated:
            rating = None
        elif rating is not None and not (scale.rated and scale.low <= rating <= scale.high):
            raise self._blame("rating")(0, off_scale(scale))
        if factor is not None:
            weight = factor * (1 if weight is None else abs(weight) if factor < 0 else weight)
        weight = None if weight is None else float(weight)
        return Event(user, item, rating, weight, self._time(), opinion, self._text(), self._id("basket"))

    def _get(self, role: str) -> Any:
        return self.record[self.roles[role]] if role in self.roles else None

    def _id(self, role: str) -> Id | None:
        label = self._get(role)
        if label is None or (type(label) is int and -(2**63) <= label < 2**63):
            return label
        if not _is_plain_text(label):
            if (column := self._column(label)).dtype.is_nested() or column.dtype == pl.Boolean:
                raise self._blame(role)(0, "is not an id. Give a text or a number.")
            label = labels_of(column)[0]
        return label if type(label) is not str or self._within_limit(label).strip() else None

    def _number(self, role: str) -> float | bool | None:
        """Yes and no stay what they are."""
        value = self._get(role)
        if type(value) is str and value.isascii() and value.isdigit() and len(value) < 20:
            value = int(value)
        if value is None or (type(value) in (int, float) and abs(value) <= LARGEST):
            return value if value is None else float(value)
        column = self._column(value)
        verdicts = as_verdicts(column)
        found: float | None = (
            to_numbers(column, self._blame(role), self.schema.decimal) if verdicts is None else verdicts
        )[0]
        return found

    def _time(self) -> float | None:
        value = self._get("time")
        if value is None or (type(value) in (int, float) and 1e8 <= value < LARGEST_IN_SECONDS):
            return value if value is None else float(value)
        if type(value) is int and 1e11 <= value < 1e13:
            return value / 1000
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
        if (meaning := event_types.meaning(text_form(kind), self.schema.event_weights)) is None:
            raise self._blame("event")(0, event_types.unknown_type(str(kind), self.schema.event_weights))
        return meaning

    def _text(self) -> str | None:
        texts = [self.record[key] for key in self.texts if self.record[key] is not None]
        if all(map(_is_plain_text, texts)):
            return self._within_limit("\n".join(texts).strip()) or None
        columns = [self._column(text) for text in texts]
        if any(
            column.dtype.is_nested() and column.dtype not in (pl.List(pl.String), pl.List(pl.Null))
            for column in columns
        ):
            raise DataError(f"Event {self.number}: its text must be a text or a list of tags.")
        return self._within_limit(joined_texts(columns)[0] or "") or None

    def _within_limit(self, text: str) -> str:
        if len(text) > LARGEST_FIELD:
            raise DataError(f"Event {self.number}: {TOO_LARGE}")
        return text

    def _column(self, value: Any) -> pl.Series:
        return column_of([value], f"Event {self.number}")

    def _blame(self, role: str) -> Blame:
        return lambda _, problem: DataError(
            f"Event {self.number}: {shown(self._get(role))} in field {self.roles[role]!r} {problem}"
        )


def _is_plain_text(value: Any) -> bool:
    """JSON can hold half an emoji, which cannot be stored."""
    return type(value) is str and (value.isascii() or not re.search("[\ud800-\udfff]", value))


def _flat(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """`{"user": {"id": 7}}` as `{"user.id": 7}`. Other fields that hold a dict stay as they are, and fail."""
    flat: dict[Any, Any] = {}
    for key, value in record.items():
        opens = type(value) is dict and value and (key not in EVENT_ROLES or "id" in value)
        flat |= {f"{key}.{inner}": part for inner, part in value.items()} if opens else {key: value}
    return flat
