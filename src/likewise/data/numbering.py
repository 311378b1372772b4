"""Columns of ids as positions. Work goes a block at a time, since fresh memory costs more than the sums."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from likewise.data.hash_table import HashTable
from likewise.data.ids import Ids, as_labels
from likewise.kernels.jit import Array, Ints
from likewise.workers.threads import spans

_BLOCK = 1 << 18


@dataclass(frozen=True)
class Coded:
    """A column as its distinct labels, sorted with any null last, and each row's place among them."""

    labels: pl.Series
    codes: Ints

    @property
    def ids(self) -> Ids:
        return Ids(self.labels.drop_nulls().alias("id"))

    @property
    def blank(self) -> Array:
        return self.equal(None)

    def equal(self, label: str | None) -> Array:
        return self.labels.eq_missing(label).to_numpy()[self.codes]

    def positions(self, ids: Ids) -> Ints:
        """-1 for a label that is not among the ids."""
        if ids.labels.equals(self.labels, check_dtypes=True):
            return self.codes
        return ids.find_many(self.labels)[self.codes]

    def keep(self, rows: Array) -> "Coded":
        """These rows, and only the labels that they use."""
        codes = self.codes[rows]
        used = np.zeros(len(self.labels), np.bool_)
        used[codes] = True
        return Coded(self.labels.filter(used), _look_up(np.cumsum(used, dtype=np.int32) - 1, codes))

    def spelt_out(self) -> pl.Series:
        return self.labels.gather(self.codes)


def tidy_labels(column: pl.Series, strip: bool = False) -> pl.Series:
    """Ids as `Ids` holds them, an empty one as null. `strip` is for files in which spaces may pad a field."""
    labels = as_labels(column)
    if labels.dtype != pl.String:
        return labels
    stripped = labels.str.strip_chars()
    return (stripped if strip else labels).set((stripped == "").fill_null(False), None)


def code(column: pl.Series, strip: bool = False) -> Coded:
    numbering = Numbering()
    numbering.add(column)
    return numbering.finish(strip)


class Numbering:
    """Codes a column as its batches arrive, so that the text of its rows is never all held."""

    def __init__(self) -> None:
        self._integers: list[pl.Series] = []  # as small as codes would be, and quicker to code all at once
        self._values: list[pl.Series] = []
        self._codes: list[Ints] = []
        self._table = HashTable()

    def add(self, batch: pl.Series) -> None:
        if batch.dtype.is_integer() and not batch.has_nulls() and not self._codes:
            self._integers.append(batch)
        else:
            self._hash(batch)

    def finish(self, strip: bool = False) -> Coded:
        if coded := _by_offset(self._integers):
            self._integers = []
            return coded
        self._hash(pl.Series())
        labels = tidy_labels(_joined(self._values), strip)
        order = _sorting(labels)
        labels = labels.gather(order)
        is_new = labels.ne_missing(labels.shift()) | (pl.int_range(len(labels), eager=True) == 0)
        places = np.empty(len(labels), np.int32)
        places[order.to_numpy()] = is_new.cum_sum().to_numpy() - 1
        codes = np.concatenate(self._codes or [places])
        return Coded(labels.filter(is_new), _look_up(places, codes))

    def _hash(self, batch: pl.Series) -> None:
        waiting, self._integers = [*self._integers, batch], []
        for column in waiting:
            if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Null):
                column = as_labels(column)
            for block in spans(len(column), _BLOCK):
                codes, fresh = self._table.number(column[block])
                values = as_labels(column[block].gather(fresh))
                self._codes.append(codes)
                # Joining to nothing copies the text, which lets go of the buffer that it was parsed into.
                self._values.append(values + "" if values.dtype == pl.String else values)


def _sorting(labels: pl.Series) -> pl.Series:
    """Many texts sort several times faster once they are in the order of their first eight bytes."""
    if labels.dtype != pl.String or len(labels) < _BLOCK:
        return labels.arg_sort(nulls_last=True)
    starts = (
        (labels + "\0" * 8).cast(pl.Binary).bin.head(8).bin.reinterpret(dtype=pl.UInt64, endianness="big")
    )
    rough = pl.Series(np.argsort(starts.fill_null(2**64 - 1).to_numpy()))
    return rough.gather(labels.gather(rough).arg_sort(nulls_last=True))


def _joined(parts: list[pl.Series]) -> pl.Series:
    """Integers if all the labels are, else text."""
    types = {part.dtype for part in parts if part.count()}
    dtype = pl.Int64 if types == {pl.Int64} else pl.String
    return pl.concat([part.cast(dtype) for part in parts] or [pl.Series(dtype=dtype)], rechunk=True)


def _look_up(table: Ints, codes: Ints) -> Ints:
    """In place."""
    for block in spans(len(codes), _BLOCK):
        codes[block] = table[codes[block]]
    return codes


def _by_offset(batches: list[pl.Series]) -> Coded | None:
    """Integers that lie close together are their own slots in a table."""
    if not any(map(len, batches)) or len({batch.dtype for batch in batches}) > 1:
        return None
    column = pl.concat(batches)
    least, most = column.to_frame().select(least=pl.first().min(), most=pl.first().max()).row(0)
    if most - least >= min(4 * len(column), 2**31) or max(most, -least) >= 2**62:
        return None
    codes, used = np.empty(len(column), np.int32), np.zeros(most - least + 1, np.bool_)
    for block in spans(len(column), _BLOCK):
        offsets = column[block].cast(pl.Int64).to_numpy() - least
        used[offsets], codes[block] = True, offsets
    labels = pl.Series(column.name, np.flatnonzero(used) + least)
    return Coded(labels, codes if used.all() else _look_up(np.cumsum(used, dtype=np.int32) - 1, codes))
