"""`where=` and `near=`: which items pass."""

import math
import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.items import cells
from likewise.data.items.column_index import ColumnIndex, column_named, folded
from likewise.data.items.nesting import flattened
from likewise.errors import QueryError, did_you_mean
from likewise.kernels.jit import Bools

Where = Mapping[str, Any]

_RANGES = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
OPERATORS = (*_RANGES, "eq", "in", "ne", "not", "all", "contains")
_EARTH_RADIUS_KM = 6371.0088


def matching(catalogue: Catalogue, where: Where) -> Bools:
    """A read-only mask of the items that meet every condition."""
    conditions = _conditions(where)

    def work_out(part: Catalogue) -> Bools:
        masks = (_passing(part.index(name), test, values) for name, test, values in conditions)
        return reduce(operator.and_, masks, np.ones(len(part), np.bool_))

    return catalogue.per_item(repr(conditions), work_out)


def rows_matching(table: pl.DataFrame, where: Where, decimal: str | None = None) -> pl.Series:
    """The same for a table as its source gave it, where any text may be several values joined."""
    mask = np.ones(table.height, np.bool_)
    for name, test, values in _conditions(where):
        column = _raw_column(table, name)
        if test in _RANGES and decimal and cells.as_numbers(column, decimal).count():
            column = cells.as_numbers(column, decimal)
        elif column.dtype == pl.String:
            whole = cells.as_values(column)
            joined = test not in _RANGES and whole.str.contains(r"[|;,\[、]").any()
            column = cells.as_tags(column).fill_null([]).list.concat(whole) if joined else whole
        mask &= _passing(ColumnIndex(column, is_part=True), test, values)
    return pl.Series(mask)


def _raw_column(table: pl.DataFrame, name: str) -> pl.Series:
    with suppress(QueryError):  # taking every column apart is slow, and seldom needed
        if not isinstance((column := column_named(table, name, None, "")).dtype, pl.Struct):
            return column.cast(pl.String) if isinstance(column.dtype, pl.Categorical | pl.Enum) else column
    return column_named(pl.DataFrame(flattened(table)), name, None, "The filter on rows to keep")


def unmatched(catalogue: Catalogue, where: Where) -> list[str]:
    """A sentence for each text in `where` that no item has. That is no error, but it is often a slip."""
    notes = []
    for name, test, values in _conditions(where):
        index = catalogue.index(name)
        if test in ("eq", "in", "all") and index.values.dtype == pl.String:
            for value in values:
                if value is not None and not _equal(index, [value]).any():
                    notes.append(f"No item has {value!r} as its {name}.{_near_values(index, str(value))}")
    return notes


def _near_values(index: ColumnIndex, value: str) -> str:
    holding = index.values.filter(index.folded.str.contains(value.strip().lower(), literal=True)).head(3)
    if len(holding):
        return f" Did you mean {' or '.join(map(repr, holding))}?"
    return did_you_mean(value, index.values.head(5000))


def _conditions(where: Where) -> list[tuple[str, str, list[Any]]]:
    """Each as a column, an operator and its values."""
    if not isinstance(where, Mapping):
        raise QueryError(f"where= takes a mapping such as {{'city': 'Tempe'}}, not {where!r}.")
    conditions = []
    for name, condition in where.items():
        tests = condition if isinstance(condition, Mapping) else {"eq": condition}
        if not tests:
            raise QueryError(
                f"The condition on {name!r} is empty. Give a value, or one of: {', '.join(OPERATORS)}."
            )
        for test, operand in tests.items():
            if test not in OPERATORS:
                hint = did_you_mean(str(test), OPERATORS)
                raise QueryError(f"{test!r} on {name!r} is no operator.{hint} Use: {', '.join(OPERATORS)}.")
            several = isinstance(operand, Iterable) and not isinstance(operand, str | bytes | Mapping)
            values = list(operand) if several else [operand]
            if any(isinstance(value, Iterable) and not isinstance(value, str) for value in values):
                raise QueryError(
                    f"The condition on {name!r} takes a value or a list of values, not {operand!r}."
                )
            if test in _RANGES and (several or operand is None):
                raise QueryError(f"{test!r} on {name!r} takes one number or date, not {operand!r}.")
            conditions.append((str(name), test, values))
    return conditions


def _passing(index: ColumnIndex, test: str, values: list[Any]) -> Bools:
    if test in _RANGES:
        return index.rows_with(_in_range(index, test, values[0]))
    if test == "all":
        masks = (_passing(index, "eq", [value]) for value in values)
        return reduce(operator.and_, masks, np.ones(index.size, np.bool_))
    if test == "contains":
        return index.rows_with(index.folded.str.contains_any(_texts(values).drop_nulls().to_list()))
    mask = index.rows_with(_equal(index, [value for value in values if value is not None]))
    if None in values:
        mask |= ~index.rows_with(index.values.is_not_null())
    return ~mask if test in ("ne", "not") else mask


def _equal(index: ColumnIndex, values: list[Any]) -> pl.Series:
    column = index.values
    if column.dtype == pl.Boolean:
        return column.is_in(_read(values, cells.as_flags, column, "yes or no").implode())
    if column.dtype.is_float():
        return index.numbers.is_in(_numbers(values, column).implode())
    if column.dtype in (pl.Date, pl.Datetime):
        return cells.as_dates(column).is_in(_dates(values, column).implode())
    spellings = _texts(values).drop_nulls().to_list()
    for text in list(spellings):
        # Files spell yes and no in many ways, and write 4 as 4.0.
        if text in ("true", "yes", "false", "no"):
            spellings += cells.YES if text in cells.YES else cells.NO
        elif text.removesuffix(".0").lstrip("-").isdecimal():
            spellings += [text.removesuffix(".0"), f"{text}.0"]
    return index.folded.is_in(pl.Series(spellings, dtype=pl.String).implode())


def _in_range(index: ColumnIndex, test: str, bound: Any) -> pl.Series:
    column, compare = index.values, _RANGES[test]
    is_text = column.dtype == pl.String
    if column.dtype.is_temporal() or (is_text and cells.as_dates(_texts([bound], str)).is_not_null().all()):
        values, limit = cells.as_dates(column), _dates([bound], column)[0]
        if len(str(bound).strip()) == len("2024-03-31"):  # a day stands for all of its hours
            values = values.dt.truncate("1d")
    else:
        values, limit = index.numbers, _numbers([bound], column)[0]
    unread = is_text and len(values) and not values.count()
    if unread and (not index.is_part or cells.as_numbers(column, ".").count()):
        raise QueryError(
            f"{test!r} needs numbers or dates, but {column.name!r} holds text such as {column[0][:40]!r}. "
            "List the values that you want instead. If these are numbers, decimal= says how to read them."
        )
    passing: pl.Series = compare(values, limit)
    return passing


def _texts(values: list[Any], form: Any = None) -> pl.Series:
    texts = [None if value is None else str(value).encode(errors="replace").decode() for value in values]
    return pl.Series(texts, dtype=pl.String) if form else folded(pl.Series(texts, dtype=pl.String))


def _numbers(values: list[Any], column: pl.Series) -> pl.Series:
    with suppress(ValueError, TypeError, OverflowError):
        if not any(math.isnan(number) for number in map(float, values)):
            return pl.Series([float(value) for value in values], dtype=pl.Float64)
    return _read(values, cells.as_numbers, column, "a number")


def _dates(values: list[Any], column: pl.Series) -> pl.Series:
    return _read(values, cells.as_dates, column, "a date such as 2024-03-31")


def _read(values: list[Any], reader: Any, column: pl.Series, wanted: str) -> pl.Series:
    typed: pl.Series = reader(_texts(values, str))
    if typed.has_nulls():
        raise QueryError(
            f"The filter on {column.name!r} needs {wanted}, not {values[typed.is_null().arg_true()[0]]!r}."
        )
    return typed


def within(catalogue: Catalogue, near: tuple[float, float, float]) -> Bools:
    """A read-only mask of the items at most so many kilometres from a point, along the Earth's surface."""
    latitude, longitude, km = _circle(near)
    if not (catalogue.having("latitude") and catalogue.having("longitude")):
        raise QueryError(
            "near= needs item columns for latitude and longitude, and there are none. "
            "If they go by other names, say which with roles=."
        )

    def work_out(part: Catalogue) -> Bools:
        places = part.coordinates
        assert places is not None
        angle = min(km / _EARTH_RADIUS_KM, math.pi)
        # A band of latitudes rules most items out before any trigonometry.
        band = np.flatnonzero(np.abs(places[:, 0] - np.float32(latitude)) <= math.degrees(angle) + 1e-4)
        there = np.radians(places[band], dtype=np.float64)
        here = np.radians(np.array([latitude, longitude], np.float32), dtype=np.float64)  # rounded alike
        half_chords = np.sin((there - here) / 2) ** 2
        haversine = half_chords[:, 0] + np.cos(there[:, 0]) * np.cos(here[0]) * half_chords[:, 1]
        mask = np.zeros(len(places), np.bool_)
        mask[band] = np.minimum(haversine, 1) <= math.sin(angle / 2) ** 2
        return mask

    return catalogue.per_item((latitude, longitude, km), work_out)


def _circle(near: Any) -> tuple[float, float, float]:
    try:
        latitude, longitude, km = map(float, near.split(",") if isinstance(near, str) else near)
    except (TypeError, ValueError, OverflowError):
        raise QueryError(
            f"near= takes (latitude, longitude, km), such as (33.45, -112.07, 5), not {near!r}."
        ) from None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise QueryError(
            f"near= has latitude {latitude:g} and longitude {longitude:g}. Latitude comes first, "
            "from -90 to 90, and then longitude, from -180 to 180."
        )
    if not km >= 0:
        raise QueryError(f"near= needs a distance of 0 km or more, not {km:g}.")
    return latitude, longitude, km
