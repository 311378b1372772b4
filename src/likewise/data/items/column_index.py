"""What makes filters cheap to repeat: each column's items by value, and the latest answers."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import cached_property
from threading import Lock
from typing import TypeVar

import numpy as np
import polars as pl

from likewise.data.ids import Ids
from likewise.data.items import cells
from likewise.errors import QueryError, did_you_mean
from likewise.kernels.jit import Array, Bools, Ints

_KEPT_BYTES = 64 << 20
_KEPT_ANSWERS = 256
_FEW_ROWS = 1000


def column_named(table: pl.DataFrame, name: str, titles: pl.Series | None, option: str) -> pl.Series:
    """A column by its name in any case, or by the end of a dotted name if that is unique."""
    if name in table:
        return table[name]
    wanted = str(name).strip().casefold()
    found = [each for each in table.columns if each.strip().casefold() == wanted]
    found = found or [each for each in table.columns if each.casefold().endswith(f".{wanted}")]
    if len(found) == 1:
        return table[found[0]]
    if wanted == "title" and titles is not None:
        return titles
    if found:
        raise QueryError(
            f"{option} names {name!r}, which could be {' or '.join(map(repr, found))}. Choose one."
        )
    if not table.width:
        raise QueryError(
            f"{option} names the column {name!r}, but the items have no columns. Fit with items=."
        )
    hint = did_you_mean(wanted, table.columns) or f" The columns are: {', '.join(table.columns[:30])}."
    if wanted in ("item", "id") and option == "where=":
        hint = " To choose items by id, use among= or exclude=."
    raise QueryError(f"{option} names the column {name!r}, which is not there.{hint}")


class ColumnIndex:
    """A column's distinct values, and for each the rows that hold it. Filters test only the former."""

    def __init__(self, column: pl.Series, *, is_part: bool = False) -> None:
        if isinstance(column.dtype, pl.Array):
            raise QueryError(f"{column.name!r} holds vectors, which cannot filter or group items.")
        self.size = len(column)
        self.is_part = is_part  # of a longer column, about which it proves nothing
        # In a few changed rows, testing a value twice costs less than grouping.
        if is_part and self.size <= _FEW_ROWS and not cells.is_list(column):
            self._rows = np.flatnonzero(column.is_not_null().to_numpy())
            self.values = column.drop_nulls()
            self._firsts, self._counts = (
                np.ones(len(self._rows), np.bool_),
                np.ones(len(self._rows), np.int64),
            )
        else:
            self._group(column)
        self._ends = self._counts.cumsum(dtype=np.int64)

    def _group(self, column: pl.Series) -> None:
        pairs = column.alias("value").to_frame().with_row_index("row")
        pairs = (pairs.explode("value") if cells.is_list(column) else pairs).drop_nulls()
        leads = pl.col("row").ne_missing(pl.col("row").shift())
        grouped = pairs.with_columns(first=leads).group_by("value", maintain_order=True).agg("row", "first")
        self._firsts = grouped["first"].explode(empty_as_null=False).to_numpy()
        self.values = grouped["value"].alias(column.name)
        self._rows = grouped["row"].explode(empty_as_null=False).to_numpy()
        self._counts = grouped["row"].list.len().to_numpy()

    @cached_property
    def folded(self) -> pl.Series:
        """The values as text, without case or outer spaces."""
        return folded(cells.as_text(self.values))

    @cached_property
    def numbers(self) -> pl.Series:
        return cells.as_numbers(self.values)

    def rows_with(self, chosen: pl.Series) -> Bools:
        """The rows that hold any of the chosen values."""
        mask, wanted = np.zeros(self.size, np.bool_), chosen.fill_null(False).to_numpy()
        if len(places := np.flatnonzero(wanted)) > 100:
            mask[self._rows[np.repeat(wanted, self._counts)]] = True
            return mask
        for end, count in zip(self._ends[places].tolist(), self._counts[places].tolist(), strict=True):
            mask[self._rows[end - count : end]] = True
        return mask

    @cached_property
    def keys(self) -> Ids:
        """The values, with those that differ only in case as one."""
        return Ids.of(self.folded)

    def groups(self, keys: Ids) -> Ints:
        """Where each row's first value is among `keys`, other values being numbered on; -1 for none."""
        places = keys.find_many(self.folded)
        other = places < 0
        places[other] = len(keys) + self.folded.filter(other).rank("dense").fill_null(0).to_numpy() - 1
        groups = np.full(self.size, -1, np.int32)
        groups[self._rows[self._firsts]] = places.repeat(self._counts)[self._firsts]
        return groups


Text = TypeVar("Text", pl.Series, pl.Expr)


def folded(text: Text) -> Text:
    return text.str.strip_chars().str.to_lowercase().str.normalize("NFC")


class Lookups:
    """One catalogue's indexes and latest answers. Safe to use from many threads."""

    def __init__(self, *, is_part: bool = False) -> None:
        self._is_part = is_part
        self._indexes: dict[str, ColumnIndex] = {}
        self._answers: OrderedDict[Hashable, Array] = OrderedDict()
        self._lock = Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lookups, ()  # a copy sent to another process starts empty

    def index(self, column: pl.Series) -> ColumnIndex:
        if column.name not in self._indexes:
            self._indexes[column.name] = ColumnIndex(column, is_part=self._is_part)
        return self._indexes[column.name]

    def remembered(self, key: Hashable, work_out: Callable[[], Array]) -> Array:
        """A read-only array. Those asked for least lately make way."""
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        answer = work_out()
        answer.flags.writeable = False
        with self._lock:
            self._answers[key] = answer
            while len(self._answers) > max(min(_KEPT_ANSWERS, _KEPT_BYTES // max(len(answer), 1)), 4):
                self._answers.popitem(last=False)
        return answer
