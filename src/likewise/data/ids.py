"""Users' own ids, and the positions that stand for them in arrays."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from likewise.errors import DataError
from likewise.kernels.jit import Array, Ints
from likewise.storage.parts import stored

Id = str | int

# A dict answers fastest but is slow to build, and large; past this many ids, look-ups bisect instead.
_MOST_IN_DICT = 100_000


def text_form(label: object) -> str:
    """What look-ups match on: 7, 7.0 and "7" are one id."""
    if type(label) is str:
        return label
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    if isinstance(label, bool | bytes | date):  # as a column of them reads
        return str(pl.Series([label]).cast(pl.String, strict=False)[0])
    return str(label)


def is_short_list(labels: object) -> bool:
    """Whether looking them up one by one is quicker than as a column."""
    return isinstance(labels, list | tuple | set) and len(labels) <= 200


def as_integer(text: str) -> int | None:
    """The 64-bit integer that has exactly this text form, if any: "007" is not 7."""
    if len(text) <= 20 and text.removeprefix("-").isdecimal() and str(int(text)) == text:
        return int(text) if _is_integer(int(text)) else None
    return None


def as_labels(column: pl.Series) -> pl.Series:
    """A column of ids as Int64 where it holds whole numbers that fit, else as text."""
    if column.dtype in (pl.String, pl.Int64):
        return column
    if column.dtype.is_nested():
        raise DataError(f"Ids must be text or numbers, but column {column.name!r} holds {column.dtype}.")
    if column.dtype == pl.Object:
        return labels_of(column.to_list()).alias(column.name)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if not column.dtype.is_numeric():
        return column.cast(pl.String)
    whole = column.cast(pl.Int64, strict=False)
    exact = whole.is_not_null() if column.dtype.is_integer() else whole.eq_missing(column)
    if (exact | column.is_null()).all():
        return whole
    return whole.cast(pl.String).zip_with(exact, column.cast(pl.String))


def labels_of(ids: Iterable[Any]) -> pl.Series:
    """Python values as a column of ids."""
    if isinstance(ids, pl.Series):
        return as_labels(ids)
    if isinstance(ids, np.ndarray) and ids.dtype.kind in "iuf":
        return as_labels(pl.Series(ids))
    ids = list(ids)
    if all(label is None or _is_integer(label) for label in ids):
        return pl.Series([None if label is None else int(label) for label in ids], dtype=pl.Int64)
    return pl.Series([None if label is None else text_form(label) for label in ids], dtype=pl.String)


def _is_integer(label: Any) -> bool:
    whole = isinstance(label, float | np.floating) and float(label).is_integer()
    whole = whole or (isinstance(label, int | np.integer) and not isinstance(label, bool))
    return whole and -(2**63) <= int(label) < 2**63


def _alike(columns: list[pl.Series]) -> list[pl.Series]:
    """Integers if every column that holds anything has integers, else text."""
    filled = [column for column in columns if column.count()] or columns
    dtype = pl.Int64 if filled and all(column.dtype == pl.Int64 for column in filled) else pl.String
    return [column.cast(dtype).alias("id") for column in columns]


@stored
@dataclass(frozen=True, eq=False)
class Ids:
    """Labels by position. A null label is a retired one: its position stays, but nothing finds it."""

    labels: pl.Series

    @classmethod
    def of(cls, *columns: pl.Series) -> "Ids":
        """Every id in these columns, sorted, so that positions don't depend on the order of rows."""
        distinct = _alike([as_labels(column.unique()) for column in columns] or [pl.Series(dtype=pl.String)])
        return cls((distinct[0] if len(distinct) == 1 else pl.concat(distinct).unique()).drop_nulls().sort())

    @classmethod
    def range(cls, count: int) -> "Ids":
        return cls(pl.Series("id", np.arange(count)))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: int) -> Id:
        label: Id = self._list[position] if self._count <= _MOST_IN_DICT else self.labels[int(position)]
        return label

    def take(self, positions: list[int]) -> list[Id]:
        return list(map((self._list if self._count <= _MOST_IN_DICT else self.labels).__getitem__, positions))

    def find(self, label: object) -> int:
        """The position of an id, or -1."""
        text = text_form(label)
        if self._count <= _MOST_IN_DICT:
            return self._positions.get(text, -1)
        wanted: Any = as_integer(text) if self.labels.dtype == pl.Int64 else text
        if wanted is None:
            return -1
        ordered, positions = self._ordered
        at = bisect_left(range(len(ordered)), wanted, key=ordered.item)
        if at == len(ordered) or ordered.item(at) != wanted:
            return -1
        return at if positions is None else int(positions[at])

    def find_many(self, labels: Iterable[Any]) -> Ints:
        if is_short_list(labels):
            return np.array([self.find(label) for label in labels], np.int32)
        wanted, known = _alike([labels_of(labels), self.labels])
        if known.dtype == self.labels.dtype and 8 * len(wanted) < len(known) and not wanted.has_nulls():
            ordered, positions = self._ordered  # spares hashing every known id, to find a few
            if len(ordered):
                at = ordered.search_sorted(wanted).clip(0, len(ordered) - 1)
                places = at.to_numpy().astype(np.int32) if positions is None else positions[at.to_numpy()]
                return np.where((ordered.gather(at) == wanted).to_numpy(), places, -1).astype(np.int32)
        table = known.to_frame().with_columns(position=pl.int_range(pl.len(), dtype=pl.Int32))
        found = wanted.to_frame().join(table, on="id", how="left", maintain_order="left")["position"]
        return found.fill_null(-1).to_numpy(writable=True)

    def extended(self, new_ids: Iterable[Any]) -> "Ids":
        """With these ids, which must be new, at the end. A text id among integers turns all to text."""
        return Ids(pl.concat(_alike([self.labels, labels_of(new_ids)])))

    def retired(self, positions: Array) -> "Ids":
        gone = np.zeros(len(self), np.bool_)
        gone[positions] = True
        return Ids(self.labels.set(pl.Series(gone), None))

    @cached_property
    def _count(self) -> int:
        return len(self.labels)

    @cached_property
    def _list(self) -> list[Id]:
        return self.labels.to_list()

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {str(label): position for position, label in enumerate(self._list) if label is not None}

    @cached_property
    def _ordered(self) -> tuple[Any, Array | None]:
        if not self.labels.null_count() and self.labels.is_sorted():
            return self.labels, None
        positions = self.labels.arg_sort(nulls_last=True).head(self.labels.count())
        return self.labels.gather(positions), positions.cast(pl.Int32).to_numpy()
