"""Nested item attributes to plain columns with dotted names, such as `attributes.WiFi`."""

import ast
import json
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
    parsed = [_parsed(cell) for cell in cells]
    if None in parsed:
        return None
    found = [list(_paths(value, column.name)) for value in parsed]
    names = dict.fromkeys(name for paths in found for name, _ in paths)
    _refuse_too_many(len(names))
    values: dict[str, list[list[str]]] = {name: [[] for _ in found] for name in names}
    for row, paths in enumerate(found):
        for name, value in paths:
            values[name][row].append(value)
    rows = column.replace_strict(cells, pl.int_range(len(cells), eager=True), default=None)
    parts = [_plain_if_single(pl.Series(name, lists, pl.List(pl.String))) for name, lists in values.items()]
    rest = column.set(holds_object.fill_null(False), None)
    has_rest = (~rest.is_in(["", "None", "null", "[]"])).any()
    return [part.gather(rows) for part in parts] + ([rest] if has_rest else [])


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


def _plain_if_single(lists: pl.Series) -> pl.Series:
    return lists if (lists.list.len() > 1).any() else lists.list.first()


def _refuse_too_many(count: int) -> None:
    if count > MAX_COLUMNS:
        raise DataError(
            f"The items have {count:,} attributes, and the limit is {MAX_COLUMNS:,}. "
            "Give them as one list of tags instead."
        )
