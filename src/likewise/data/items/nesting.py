"""Nested item attributes to plain columns with dotted names, such as `attributes.WiFi`."""

import ast
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from likewise.errors import DataError

MAX_DEPTH = 32
MAX_COLUMNS = 10_000


def flattened(table: pl.DataFrame) -> list[pl.Series]:
    """Columns that each hold plain values or lists of them."""
    columns = [leaf for column in table for leaf in _leaves(column, 0)]
    _refuse_too_many(len(columns))
    seen: set[str] = set()
    for place, column in enumerate(columns):
        columns[place] = column.alias(free_name(column.name, seen))
        seen.add(columns[place].name)
    return columns


def free_name(name: str, taken: set[str]) -> str:
    names = (name if count == 1 else f"{name}_{count}" for count in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def _leaves(column: pl.Series, depth: int) -> Iterator[pl.Series]:
    if depth > MAX_DEPTH:
        raise DataError(f"Item column {column.name[:60]!r} is nested more than {MAX_DEPTH} deep. Flatten it.")
    parts = _parts(column)
    if parts is None:
        yield column
    for part in parts or []:
        yield from _leaves(part, depth + 1)


def _parts(column: pl.Series) -> list[pl.Series] | None:
    """One level of a column taken apart, or None where it is plain."""
    dtype, name = column.dtype, column.name
    if isinstance(dtype, pl.Struct):
        return [column.struct.field(field).alias(f"{name}.{field}") for field in column.struct.fields]
    if isinstance(dtype, pl.Array):
        return None if dtype.inner.is_numeric() else [column.arr.to_list()]
    if isinstance(dtype, pl.List):
        if isinstance(dtype.inner, pl.Struct):
            fields = [field.name for field in dtype.inner.fields]
            return [column.list.eval(pl.element().struct.field(f)).alias(f"{name}.{f}") for f in fields]
        return [column.list.eval(pl.element().explode())] if dtype.inner.is_nested() else None
    if dtype == pl.Object:
        return [pl.Series(name, [None if cell is None else str(cell) for cell in column], pl.String)]
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return [column.cast(pl.String)]
    return _written_out(column) if dtype == pl.String else None


def _written_out(column: pl.Series) -> list[pl.Series] | None:
    """Objects written as JSON or as Python prints them, as in Yelp's attributes and many CSV exports."""
    holds_object = column.str.contains(r"""^\[?\{\s*(?:u?["']|\})""")
    if not holds_object.any():
        return None
    cells = column.filter(holds_object).unique(maintain_order=True)
    found: defaultdict[str, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
    for place, cell in enumerate(cells):
        if (parsed := _parsed(cell)) is None:
            return None
        for name, value in _paths(parsed, column.name):
            places, values = found[name]
            places.append(place)
            values.append(value)
        _refuse_too_many(len(found))
    rows = column.cast(pl.Enum(cells), strict=False).to_physical().cast(pl.Int64).to_frame("place")
    parts = [_by_row(rows, *found[name]).alias(name) for name in found]
    rest = column.set(holds_object.fill_null(False), None)
    has_rest = (~rest.is_in(["", "None", "null", "[]"])).any()
    return parts + ([rest] if has_rest else [])


def _parsed(cell: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell)
    return None


def _paths(value: Any, name: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    if depth > MAX_DEPTH:
        raise DataError(f"Item column {name[:60]!r} is nested more than {MAX_DEPTH} deep. Flatten it.")
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths(inner, f"{name}.{key}", depth + 1)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _paths(inner, name, depth + 1)
    elif value is not None:
        yield name, str(value)


def _by_row(rows: pl.DataFrame, places: list[int], values: list[str]) -> pl.Series:
    """Each row's value, or its list of values if any object has several."""
    table = pl.DataFrame({"place": places, "value": values})
    if not table["place"].is_unique().all():
        table = table.group_by("place").agg("value")
    return rows.join(table, on="place", how="left", maintain_order="left")["value"]


def _refuse_too_many(count: int) -> None:
    if count > MAX_COLUMNS:
        raise DataError(
            f"The items have {count:,} attributes, and the limit is {MAX_COLUMNS:,}. "
            "Give them as one list of tags instead."
        )
