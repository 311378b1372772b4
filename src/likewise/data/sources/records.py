"""Python values as frames, losing nothing where rows differ in their keys or their types."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from likewise.data.ids import as_labels, text_form
from likewise.data.sources.limits import DEEPEST_NESTING, TOO_DEEP, check_shape, check_width
from likewise.data.sources.table import column_names
from likewise.errors import DataError

_LISTS = (list, tuple, set, frozenset, np.ndarray)
_EXACT_IN_A_FLOAT = 2**53


def frame_of_records(records: Sequence[Mapping[Any, Any]], name: str, depth: int = 1) -> pl.DataFrame:
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    check_shape(len(records), len(keys), name)
    return frame_of_columns(keys, ([record.get(key) for record in records] for key in keys), name, depth)


def frame_of_columns(
    keys: Sequence[Any], columns: Iterable[Sequence[Any]], name: str, depth: int = 1
) -> pl.DataFrame:
    check_width(len(keys), name)
    named = zip(column_names(keys), columns, strict=True)
    return pl.DataFrame({key: column_of(values, name, depth) for key, values in named})


def column_of(values: Sequence[Any], name: str, depth: int = 1) -> pl.Series:
    """Typed where the values agree on a type, else text."""
    if depth > DEEPEST_NESTING:
        raise DataError(f"{name}: {TOO_DEEP}")
    kinds = set(map(type, values)) - {type(None)}
    if kinds not in ({str}, {int}, {bool}, {float}):
        values = [_plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, _LISTS) for kind in kinds):
        return _column_of_lists(values, name, depth)
    if any(issubclass(kind, Mapping) for kind in kinds):
        return _column_of_mappings(values, name, depth)
    if kinds == {int, float} and all(abs(value or 0) <= _EXACT_IN_A_FLOAT for value in values):
        return pl.Series(values, dtype=pl.Float64)
    if len(kinds) <= 1 and kinds <= {str, int, float, bool, date, datetime}:
        with suppress(OverflowError, TypeError, UnicodeError):
            return pl.Series(values, dtype=pl.Int64 if kinds == {int} else None)
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def stack(batches: Sequence[pl.DataFrame], name: str) -> pl.DataFrame:
    """One frame, even of batches that differ in their columns or types."""
    if all(batch.schema == batches[0].schema for batch in batches):
        return pl.concat(batches, rechunk=False)
    columns: dict[str, pl.Series] = {}
    for key in dict.fromkeys(chain.from_iterable(batch.columns for batch in batches)):
        check_width(len(columns), name)
        parts = [batch.get_column(key, default=pl.Series(key).clear(batch.height)) for batch in batches]
        types = {part.dtype for part in parts} - {pl.Null()}
        if len(types) <= 1:
            columns[key] = pl.concat([part.cast(next(iter(types), pl.Null)) for part in parts])
        elif types <= {pl.Int64(), pl.Float64()} and all(
            (part.cast(pl.Float64).abs() < _EXACT_IN_A_FLOAT).all() for part in parts
        ):
            columns[key] = pl.concat([part.cast(pl.Float64) for part in parts])
        elif types <= {pl.Int64(), pl.Float64(), pl.String()}:
            columns[key] = pl.concat([as_labels(part).cast(pl.String) for part in parts])
        else:
            columns[key] = column_of([value for part in parts for value in part.to_list()], name)
    return pl.DataFrame(columns)


def _plain(value: Any) -> Any:
    """NumPy's, pandas' and databases' own scalars as Python's."""
    if isinstance(value, np.generic):
        value = (value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value).item()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value):
        return None
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        return datetime.combine(moment.date(), moment.time())
    return value


def _text(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, Mapping):
        return json.dumps(value, default=str, ensure_ascii=False, skipkeys=True)
    text = value.hex() if isinstance(value, bytes) else text_form(value)
    return text.encode(errors="replace").decode()  # half an emoji, as cut-off JSON strings end in


def _column_of_lists(values: Sequence[Any], name: str, depth: int) -> pl.Series:
    lists = [_as_list(value) for value in values]
    if set(map(type, chain.from_iterable(filter(None, lists)))) == {str} and len(lists) < 100:
        with suppress(UnicodeError, TypeError):  # the tags of a few live items, at a tenth of the cost
            return pl.Series(lists, dtype=pl.List(pl.String))
    inner = column_of([element for elements in lists for element in elements or ()], name, depth + 1)
    owners = np.repeat(np.arange(len(lists)), [len(elements or ()) for elements in lists])
    gathered = pl.DataFrame({"row": owners, "list": inner}).group_by("row").agg("list")
    rows = pl.DataFrame({"row": np.arange(len(lists)), "given": [elements is not None for elements in lists]})
    joined = rows.join(gathered, on="row", how="left", maintain_order="left")
    return joined.select(pl.when("given").then(pl.col("list").fill_null([]))).to_series()


def _as_list(value: Any) -> list[Any] | None:
    if isinstance(value, str):  # among lists, a text is a list that someone has joined
        return [part.strip() for part in re.split("[,|]", value) if part.strip()]
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return None if value is None else list(value) if isinstance(value, _LISTS) else [value]


def _column_of_mappings(values: Sequence[Any], name: str, depth: int) -> pl.Series:
    records = [
        value if isinstance(value, Mapping) else {} if value in (None, "") else {"value": value}
        for value in values
    ]
    fields = frame_of_records(records, name, depth + 1)
    return fields.to_struct() if fields.width else pl.Series([None] * len(values))
