"""Which column of a table of events is which."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from likewise.data import event_types, headers
from likewise.data.headers import simplified
from likewise.data.options import EVENT_ROLES, Column, Options
from likewise.errors import DataError, did_you_mean

_WITHOUT_HEADER = ("user", "item", "rating", "time")
_ONLY_GUESSED = ("rating", "time")


@dataclass
class EventColumns:
    """A column for each role that has one. Several columns may hold text."""

    roles: dict[str, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    item_texts: list[str] = field(default_factory=list)

    @property
    def used(self) -> list[str]:
        return list(dict.fromkeys([*self.roles.values(), *self.texts, *self.item_texts]))


def recognise(
    sample: pl.DataFrame, name: str, options: Options, headerless: bool = False, lenient: bool = False
) -> EventColumns:
    """By the options first, then by the headers. `lenient` allows for options meant for another table."""
    columns, roles = sample.columns, {}
    for role in EVENT_ROLES:
        if (given := getattr(options, role)) is not None and given is not False:
            if (column := find_column(given, columns)) is not None:
                roles[role] = column
            elif not lenient:
                raise no_such_column(role, given, columns, name)
    open_roles = [role for role in EVENT_ROLES if role not in roles and getattr(options, role) is not False]
    for role in open_roles:
        free = [column for column in columns if column not in roles.values()]
        found = _by_place(role, sample, free) if headerless else _by_name(role, sample, free, name)
        roles |= {role: found} if found else {}
    for role in ("user", "item"):
        if role not in roles:
            raise DataError(
                f"Cannot tell which column of {name} holds the {role}. It has {listed(columns)}. Name it with {role}=."
            )
    if roles["user"] == roles["item"]:
        raise DataError(
            f"user= and item= both name the column {roles['user']!r} of {name}. Name two columns."
        )
    free = [
        column for column in columns if column not in roles.values() and _holds_text(sample.schema[column])
    ]
    texts = [column for column in free if simplified(column) in headers.NAMES["text"][0]] * (
        "text" in open_roles
    )
    item_texts = [column for column in free if simplified(column) in headers.ITEM_TEXT] * (
        options.text is not False
    )
    return EventColumns(roles, [roles.pop("text")] if "text" in roles else texts, item_texts)


def find_column(given: Column, columns: Sequence[str]) -> str | None:
    """By its exact name, its number from 1, or its name in any case and spacing."""
    if given in columns:
        return str(given)
    if (number := str(given)).isdecimal():
        return columns[int(number) - 1] if 1 <= int(number) <= len(columns) else None
    return next((column for column in columns if simplified(column) == simplified(str(given))), None)


def no_such_column(option: str, given: Column, columns: Sequence[str], name: str) -> DataError:
    return DataError(
        f"{option}={given!r} is no column of {name}, which has {listed(columns)}.{did_you_mean(str(given), columns)}"
    )


def only_one(candidates: list[str], option: str, name: str) -> str | None:
    if len(candidates) > 1:
        raise DataError(
            f"In {name}, any of {listed(candidates)} could be the {option.replace('_', ' ')}. Say which with {option}=."
        )
    return next(iter(candidates), None)


def listed(names: Sequence[str], most: int = 15) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "") or "no columns"


def _by_place(role: str, sample: pl.DataFrame, free: list[str]) -> str | None:
    """User, item, rating, time; but a third and last column that holds times is no rating."""
    if role not in _WITHOUT_HEADER or not free:
        return None
    if role in ("user", "item"):
        return free[0]
    is_time = sample[free[0]].dtype.is_temporal() or (
        not sample[free[0]].dtype.is_nested()
        and sample[free[0]].cast(pl.String).str.contains(r"\d{8}|\d[-/.]\w+[-/.]\d").any()
    )
    if role == "rating":
        return None if is_time else free[0]
    return (
        free[0]
        if is_time or free[0] == sample.columns[min(3, sample.width - 1)] and sample.width > 3
        else None
    )


def _by_name(role: str, sample: pl.DataFrame, free: list[str], name: str) -> str | None:
    if role == "text":
        return None
    found = headers.best_matches(headers.NAMES[role], free)
    if not found and role in _ONLY_GUESSED:
        found = [column for column in free if headers.role_by_ending(column) == role]
    if not found and role == "event":
        found = [
            column
            for column in free
            if simplified(column) in headers.MAYBE_EVENT and _holds_event_types(sample[column])
        ]
    return only_one(found, role, name)


def _holds_event_types(column: pl.Series) -> bool:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return False
    return any(
        event_types.meaning(kind, None) not in (None, (None, None))
        for kind in column.drop_nulls().unique().head(100)
    )


def _holds_text(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum, pl.List(pl.String))
