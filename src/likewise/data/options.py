"""What a caller may say about their files, beyond what the files say themselves."""

import codecs
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from likewise.errors import SettingsError, did_you_mean

# A column's name, its number from 1, or False for "there is none, whatever the headers suggest".
Column = str | int | None

EVENT_ROLES = ("user", "item", "rating", "weight", "time", "event", "basket", "text")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read`, which documents them."""

    user: Column = None
    item: Column = None
    rating: Column = None
    weight: Column = None
    time: Column = None
    event: Column = None
    basket: Column = None
    text: Column = None
    item_id: Column = None
    roles: Mapping[str, str] | None = None

    scale: tuple[float, float] | None = None
    like_at: float | None = None
    dislike_at: float | None = None
    unrated: float | None = None
    event_weights: Mapping[str, float] | None = None
    date_format: str | None = None
    decimal: str | None = None

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    wide: bool | None = None
    query: str | None = None
    items_query: str | None = None
    sheet: str | int | None = None
    items_sheet: str | int | None = None

    keep: Mapping[str, Any] | None = None
    keep_events: Mapping[str, Any] | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Options":
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                raise SettingsError(f"There is no option {name}= for reading.{did_you_mean(name, known)}")
        return cls(**keywords)

    def __post_init__(self) -> None:
        for name in (*EVENT_ROLES, "item_id", "sheet", "items_sheet"):
            given = getattr(self, name)
            self._require(name, isinstance(given, str | int) and given is not True, "a name or a number")
        for name in ("like_at", "dislike_at", "unrated"):
            self._require(name, _is_number(getattr(self, name)), "a number")
        for name in ("roles", "event_weights", "keep", "keep_events"):
            self._require(name, isinstance(getattr(self, name), Mapping), "a mapping")
        for name in ("date_format", "encoding", "separator", "query", "items_query"):
            self._require(name, isinstance(given := getattr(self, name), str) and given != "", "text")
        for name in ("header", "wide"):
            self._require(name, isinstance(getattr(self, name), bool), "True or False")
        weights = (self.event_weights or {}).values()
        self._require("event_weights", all(map(_is_number, weights)), "a number for each type of event")
        self._require("scale", _is_range(self.scale), "the lowest and the highest rating, such as (1, 5)")
        self._require("decimal", self.decimal in (".", ","), '"." or ","')
        self._require("encoding", _is_encoding(self.encoding), 'an encoding, such as "utf-8" or "cp1252"')

    @property
    def named_columns(self) -> list[str]:
        given = (getattr(self, role) for role in (*EVENT_ROLES, "item_id"))
        return [name for name in given if isinstance(name, str) and not name.isdecimal()]

    def _require(self, name: str, valid: bool, wanted: str) -> None:
        if not valid and (given := getattr(self, name)) is not None:
            raise SettingsError(f"{name}= must be {wanted}, not {given!r}.")


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _is_range(ends: Any) -> bool:
    is_pair = isinstance(ends, tuple | list) and len(ends) == 2
    return is_pair and all(map(_is_number, ends)) and ends[0] < ends[1]


def _is_encoding(name: str | None) -> bool:
    try:
        return name is not None and codecs.lookup(name)._is_text_encoding
    except LookupError:
        return False
