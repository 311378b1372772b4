"""Columns of ids as positions, without a second copy of the column and without a join."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from likewise.data.ids import Ids, as_labels
from likewise.kernels.jit import Array, Ints

_BLOCK = 1 << 20


@dataclass(frozen=True)
class Coded:
    """A column as its labels and, for each row, a place among them. Null is a label like any other."""

    labels: pl.Series
    codes: Ints

    def positions(self, ids: Ids) -> Ints:
        """-1 for a label that is not among the ids."""
        return ids.find_many(self.labels)[self.codes]

    def keep(self, rows: Array) -> "Coded":
        """These rows, and only the labels that they use."""
        codes = self.codes[rows]
        used = np.zeros(len(self.labels), np.bool_)
        used[codes] = True
        return Coded(self.labels.filter(used), (np.cumsum(used, dtype=np.int32) - 1)[codes])

    @property
    def blank(self) -> Array:
        return self.labels.is_null().to_numpy()[self.codes]

    def equal(self, label: str) -> Array:
        return self.labels.eq_missing(label).to_numpy()[self.codes]

    def spelt_out(self) -> pl.Series:
        return self.labels.gather(self.codes)


def code(column: pl.Series, strip: bool = False) -> Coded:
    """Ids as `Ids` holds them, an empty one as null. `strip` is for files in which spaces may pad a field."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        column = as_labels(column)
    coded = _by_offset(column) or _by_hash(column)
    labels = as_labels(coded.labels)
    if labels.dtype == pl.String:
        stripped = labels.str.strip_chars()
        # Joining to nothing copies the text, which lets go of the buffers that the file was parsed into.
        labels = ((stripped if strip else labels) + "").set((stripped == "").fill_null(False), None)
    return Coded(labels, coded.codes)


def _by_offset(column: pl.Series) -> Coded | None:
    """Integers that lie close together are their own slots in a table."""
    least, most = (
        (column.min(), column.max())
        if column.dtype.is_integer() and not column.null_count()
        else (None, None)
    )
    if (
        not isinstance(least, int)
        or not isinstance(most, int)
        or most - least > 4 * len(column)
        or max(most, -least) >= 2**62
    ):
        return None
    codes, used = np.empty(len(column), np.int32), np.zeros(most - least + 1, np.bool_)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(column), _BLOCK)]
    for block in blocks:
        offsets = column[block].cast(pl.Int64).to_numpy() - least
        used[offsets], codes[block] = True, offsets
    if not used.all():
        places = np.cumsum(used, dtype=np.int32) - 1
        for block in blocks:
            codes[block] = places[codes[block]]
    return Coded(pl.Series(column.name, np.flatnonzero(used) + least), codes)


def _by_hash(column: pl.Series, seed: int = 0) -> Coded:
    """Each value goes to a slot by its hash. The few that meet another value there go round again.

    Whole-array steps overlap their cache misses, which makes this several times faster than a hash join.
    """
    hashes = column.hash(seed)
    bits = max(int(4 * hashes.approx_n_unique()).bit_length(), 8)  # type: ignore[arg-type,operator]
    slots = (hashes.to_numpy() >> np.uint64(64 - bits)).view(np.int64)
    table = np.full(1 << bits, -1, np.int32)
    table[slots] = np.arange(len(column), dtype=np.int32)
    used = np.flatnonzero(table >= 0)
    labels = column.gather(table[used])
    table[used] = np.arange(len(used), dtype=np.int32)
    codes = table[slots]
    if len(strays := labels.gather(codes).ne_missing(column).arg_true()):
        others = _by_hash(column.gather(strays), seed + 1)
        codes[strays.to_numpy()] = others.codes + len(labels)
        labels = pl.concat([labels, others.labels], rechunk=True)
    return Coded(labels, codes)
