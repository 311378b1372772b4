"""Which column of a table is which: by the options first, then by the headers, else by place."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from likewise.data import headers
from likewise.data.headers import simplified
from likewise.data.options import EVENT_ROLES, Column, Options
from likewise.data.values import event_types
from likewise.data.wording import listed
from likewise.errors import DataError, did_you_mean

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_LIKE_A_TIME = r"\d{8}|\d[-/. ]\w+[-/. ]\d|[A-Za-z]{3} \d+,? \d{4}"


@dataclass
class EventColumns:
    """A column for each role that has one. Several may hold text, and a time of day may stand on its own."""

    roles: dict[str, str]
    texts: list[str]
    item_texts: list[str]

    @property
    def used(self) -> dict[str, str]:
        """The role of each column that has one."""
        texts = dict.fromkeys(self.texts, "text") | dict.fromkeys(self.item_texts, "item text")
        return {column: role for role, column in self.roles.items()} | texts


def recognise(sample: pl.DataFrame, name: str, options: Options, headerless: bool = False) -> EventColumns:
    """An option that names no column here is passed over, since it may be meant for another table."""
    given = {role: getattr(options, role) for role in EVENT_ROLES}
    roles = {
        role: found for role in given if given[role] and (found := find_column(given[role], sample.columns))
    }

    def free() -> list[pl.Series]:
        return [column for column in sample if column.name not in roles.values()]

    for role in EVENT_ROLES:
        if role not in roles and role != "text" and given[role] is not False:
            found = _by_place(role, free()) if headerless else _by_name(role, free(), name)
            roles |= {role: found} if found else {}
    _check_ids(roles, sample.columns, name, options)
    if "time" in roles and (clock := next(filter(_is_clock, free()), None)) is not None:
        roles["time of day"] = clock.name
    if options.text is False:
        return EventColumns(roles, [], [])
    words = [column.name for column in free() if column.dtype in (*_TEXT_TYPES, pl.List(pl.String), pl.Null)]
    texts = [roles.pop("text")] if "text" in roles else headers.best_matches(headers.NAMES["text"], words)
    return EventColumns(roles, texts, headers.best_matches([headers.ITEM_TEXT], words))


def check_named(
    options: Options, columns: Sequence[str], name: str, roles: Sequence[str] = EVENT_ROLES
) -> None:
    """Every column that an option names must be there."""
    for role in roles:
        if (given := getattr(options, role)) not in (None, False) and find_column(given, columns) is None:
            hint = did_you_mean(str(given), columns)
            raise DataError(f"{role}={given!r} is no column of {name}, which has {listed(columns)}.{hint}")


def find_column(given: Column, columns: Sequence[str]) -> str | None:
    """By its exact name, its number from 1, or its name in any case and spacing."""
    if given in columns:
        return str(given)
    if (number := str(given)).isdecimal():
        return columns[int(number) - 1] if 1 <= int(number) <= len(columns) else None
    return next((column for column in columns if simplified(column) == simplified(str(given))), None)


def only_one(candidates: list[str], option: str, name: str) -> str | None:
    if len(candidates) > 1:
        role = option.replace("_", " ")
        raise DataError(
            f"In {name}, any of {listed(candidates)} could be the {role}. Say which with {option}=."
        )
    return next(iter(candidates), None)


def _check_ids(roles: dict[str, str], columns: list[str], name: str, options: Options) -> None:
    for role in ("user", "item"):
        if role not in roles:
            check_named(options, columns, name, [role])
            other_way = " If it has a column for each item, give wide=True." if role == "item" else ""
            raise DataError(
                f"Cannot tell which column of {name} holds the {role}. It has {listed(columns)}. "
                f"Name it with {role}=.{other_way * (len(columns) > 2)}"
                + " If its fields are run together, give separator=."
                * (len(columns) == 1)
            )
    if roles["user"] == roles["item"]:
        raise DataError(
            f"user= and item= both name the column {roles['user']!r} of {name}. Name two columns."
        )


def _by_place(role: str, free: list[pl.Series]) -> str | None:
    """User, item, rating, time; but a column that is plainly a time is no rating, and words are no time."""
    if not free or role not in ("user", "item", "rating", "time") or free[0].dtype.is_nested():
        return None
    texts = free[0].head(1000).cast(pl.String)
    is_time = texts.str.contains(_LIKE_A_TIME).sum() * 2 > texts.count()
    fits = {"rating": not is_time, "time": is_time or texts.str.contains(r"^[\d.,\s]*$").all()}
    return free[0].name if fits.get(role, True) else None


def _by_name(role: str, free: list[pl.Series], name: str) -> str | None:
    names = [column.name for column in free]
    found = headers.best_matches(headers.NAMES[role], names)
    if not found and role == "event":
        found = [column.name for column in free if _holds_event_types(column)]
    return only_one(found or [other for other in names if headers.role_by_ending(other) == role], role, name)


def _holds_event_types(column: pl.Series) -> bool:
    if simplified(column.name) not in headers.MAYBE_EVENT or column.dtype not in _TEXT_TYPES:
        return False
    meanings = (event_types.meaning(kind, {}) for kind in column.drop_nulls().unique().head(100))
    return any(meaning not in (None, (None, None)) for meaning in meanings)


def _is_clock(column: pl.Series) -> bool:
    if not simplified(column.name).endswith("time") or column.dtype not in (pl.String, pl.Time):
        return False
    texts = column.drop_nulls().head(1000).cast(pl.String)
    return len(texts) > 0 and texts.str.contains(r"^\s*\d\d?:\d\d").all()
