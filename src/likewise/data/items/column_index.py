"""What makes filters cheap to repeat: each column's items by value, and the latest answers."""

from collections.abc import Callable, Hashable
from functools import cached_property
from threading import Lock

import numpy as np
import polars as pl

from likewise.data.items import cells
from likewise.errors import QueryError, did_you_mean
from likewise.kernels.jit import Array, Bools, Ints

_KEPT_BYTES = 64 << 20
_KEPT_MASKS = 256
_MOST_STALE = 1000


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

    def __init__(self, column: pl.Series) -> None:
        if isinstance(column.dtype, pl.Array):
            raise QueryError(f"{column.name!r} holds vectors, which cannot filter or group items.")
        self.size = len(column)
        self._pairs = column.alias("value").to_frame().with_row_index("row")
        if cells.is_list(column):
            self._pairs = self._pairs.explode("value")
        self._pairs = self._pairs.drop_nulls()
        grouped = self._pairs.group_by("value", maintain_order=True).agg("row")
        self.values = grouped["value"].alias(column.name)
        self._rows = grouped["row"].explode(empty_as_null=False).to_numpy()
        self._counts = grouped["row"].list.len().to_numpy()
        self._ends = self._counts.cumsum(dtype=np.int64)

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
    def groups(self) -> Ints:
        firsts = self._pairs.filter(pl.col("row").is_first_distinct())
        groups = np.full(self.size, -1, np.int32)
        keys = folded(firsts["value"]) if firsts["value"].dtype == pl.String else firsts["value"]
        groups[firsts["row"].to_numpy()] = keys.rank("dense").to_numpy() - 1
        return groups


def folded(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase().str.normalize("NFC")


class Lookups:
    """One catalogue's indexes and latest masks. Safe to use from many threads."""

    def __init__(self) -> None:
        self._indexes: dict[str, ColumnIndex] = {}
        self._masks: dict[Hashable, tuple[Bools, Array]] = {}  # each with the rows that changed since
        self._lock = Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lookups, ()  # a copy sent to another process starts empty

    def index(self, column: pl.Series) -> ColumnIndex:
        if column.name not in self._indexes:
            self._indexes[column.name] = ColumnIndex(column)
        return self._indexes[column.name]

    def inherit(self, earlier: "Lookups", changed: Array) -> None:
        """Keep the masks of the catalogue that this one came from: only `changed` rows need a new look."""
        with earlier._lock:
            masks = list(earlier._masks.items())
        for key, (mask, stale) in masks:
            if len(stale) + len(changed) <= _MOST_STALE:
                self._masks[key] = mask, np.concatenate([stale, changed])

    def mask(self, key: Hashable, size: int, work_out: Callable[[Array | None], Bools]) -> Bools:
        """A read-only mask. `work_out` gives it for some rows, or for all of them when passed None."""
        mask, stale = self._masks.get(key, (None, _NO_ROWS))
        if mask is None:
            mask = work_out(None)
        elif len(stale):
            mask = np.concatenate([mask, np.zeros(size - len(mask), np.bool_)])
            mask[stale] = work_out(stale)
        mask.flags.writeable = False
        with self._lock:
            self._masks.pop(key, None)
            self._masks[key] = mask, _NO_ROWS
            while len(self._masks) > max(min(_KEPT_MASKS, _KEPT_BYTES // max(size, 1)), 4):
                del self._masks[next(iter(self._masks))]
        return mask


_NO_ROWS = np.empty(0, np.int64)
