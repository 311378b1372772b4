"""Filters as people type them on a command line or in a URL. Messages call the option `flag`."""

import re
from collections.abc import Iterable
from typing import Any

from likewise.errors import QueryError

_OPERATORS = {"=": "in", "~": "contains", "<=": "lte", ">=": "gte", "!=": "ne", "<": "lt", ">": "gt"}
_CONDITION = re.compile(r"(.+?)(<=|>=|!=|<|>|=|~)(.*)", re.DOTALL)


def parse_where(texts: Iterable[str] | None, flag: str = "where") -> dict[str, Any] | None:
    """`city=Tempe`, `city=Mesa` and `price<=20` as a `where` mapping."""
    where: dict[str, dict[str, Any]] = {}
    for text in texts or ():
        if not (match := _CONDITION.fullmatch(text)):
            raise QueryError(f"{flag} takes COLUMN=VALUE, or 'price<=20' in quotes, not {text!r}.")
        column, sign, value = map(str.strip, match.groups())
        tests, test = where.setdefault(column, {}), _OPERATORS[sign]
        if test in ("in", "ne", "contains"):
            tests.setdefault(test, []).append(value)
        elif tests.setdefault(test, value) != value:
            raise QueryError(f"{flag} has two conditions '{column}{sign}'. Keep one.")
    return {column: tests["in"] if [*tests] == ["in"] else tests for column, tests in where.items()} or None


def parse_numbers(text: str, flag: str, shape: str) -> tuple[float, ...]:
    """As many numbers, joined by commas, as `shape` shows."""
    try:
        return tuple(float(part) for part, _ in zip(text.split(","), shape.split(","), strict=True))
    except ValueError:
        raise QueryError(f"{flag} takes {shape}, not {text!r}.") from None


def parse_near(text: str | None, flag: str = "near") -> tuple[float, ...] | None:
    return None if text is None else parse_numbers(text, flag, "LAT,LON,KM")
