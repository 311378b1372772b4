"""Columns of ids as positions. Work goes a block at a time, since fresh memory costs more than the sums."""

from dataclasses import dataclass

import numpy as np
import polars as pl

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
    if column.dtype.is_nested() or column.dtype == pl.Object or column.is_empty():
        column = as_labels(column)
    if coded := _by_offset(column):
        return coded
    values, codes = _by_hash(column)
    labels = tidy_labels(values, strip)
    order = labels.arg_sort(nulls_last=True)
    labels = labels.gather(order)
    is_new = labels.ne_missing(labels.shift()) | (pl.int_range(len(labels), eager=True) == 0)
    places = np.empty(len(labels), np.int32)
    places[order.to_numpy()] = is_new.cum_sum().to_numpy() - 1
    labels = labels.filter(is_new)
    # Joining to nothing copies the text, which lets go of the buffers that the file was parsed into.
    return Coded(labels + "" if labels.dtype == pl.String else labels, _look_up(places, codes))


def _look_up(table: Ints, codes: Ints) -> Ints:
    """In place."""
    for block in spans(len(codes), _BLOCK):
        codes[block] = table[codes[block]]
    return codes


def _by_offset(column: pl.Series) -> Coded | None:
    """Integers that lie close together are their own slots in a table."""
    if not column.dtype.is_integer() or column.has_nulls() or column.is_empty():
        return None
    least, most = column.to_frame().select(least=pl.first().min(), most=pl.first().max()).row(0)
    if most - least >= min(4 * len(column), 2**31) or max(most, -least) >= 2**62:
        return None
    codes, used = np.empty(len(column), np.int32), np.zeros(most - least + 1, np.bool_)
    for block in spans(len(column), _BLOCK):
        offsets = column[block].cast(pl.Int64).to_numpy() - least
        used[offsets], codes[block] = True, offsets
    labels = pl.Series(column.name, np.flatnonzero(used) + least)
    return Coded(labels, codes if used.all() else _look_up(np.cumsum(used, dtype=np.int32) - 1, codes))


def _by_hash(column: pl.Series, seed: int = 0) -> tuple[pl.Series, Ints]:
    """Each value goes to a slot by its hash. The few that meet another value there go round again.

    Whole-array steps overlap their cache misses, which makes this several times faster than a hash join.
    """
    blocks, hashes = spans(len(column), _BLOCK), np.empty(len(column), np.uint32)
    for block in blocks:
        hashes[block] = column[block].hash(seed).to_numpy() >> 32
    distinct = pl.select(pl.lit(pl.Series(hashes)).approx_n_unique()).item()
    bits = min(max((4 * distinct).bit_length(), 8), 30)
    slots = np.right_shift(hashes, 32 - bits, out=hashes).view(np.int32)
    table = np.full(1 << bits, -1, np.int32)
    for block in reversed(blocks):  # early rows win, so the values to gather lie close together
        table[slots[block]] = np.arange(block.start, block.stop, dtype=np.int32)
    used = np.flatnonzero(table >= 0)
    values = column.gather(table[used])
    table[used] = np.arange(len(used), dtype=np.int32)
    codes = _look_up(table, slots)
    differs = [values.gather(codes[block]).ne_missing(column[block]) for block in blocks]
    if any(block.any() for block in differs):
        is_stray = pl.concat(differs)
        more_values, more_codes = _by_hash(column.filter(is_stray), seed + 1)
        codes[is_stray.arg_true().to_numpy()] = more_codes + len(values)
        values = pl.concat([values, more_values], rechunk=True)
    return values, codes
