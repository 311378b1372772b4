"""Sparse rows: the one matrix type that kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from likewise.kernels.intrinsics import prefetch
from likewise.kernels.jit import Array, Bools, Doubles, Floats, Ints, Longs, kernel
from likewise.storage.parts import stored
from likewise.workers.threads import ONE_THREAD, Join, Workers, concatenated

ALL_ONES = np.empty(0, np.float32)
_IN_ORDER = _PLACES = np.empty(0, np.int32)
_WORTH_THREADS = 500_000  # entries


def plain(array: Any, dtype: Any) -> Array:
    """Contiguous and writable, since Numba compiles again for each other kind of array."""
    converted = np.ascontiguousarray(array, dtype)
    return converted if converted.flags.writeable else converted.copy()


def all_below(positions: Array, count: int) -> bool:
    """Whether these are all places in an array of that length."""
    return not len(positions) or bool(positions.min() >= 0 and positions.max() < count)


def offsets(lengths: Array) -> Longs:
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr


@stored
@dataclass(slots=True, eq=False)
class Rows:
    """A CSR matrix whose arrays never change. Unlike SciPy's it costs nothing to make or slice."""

    indptr: Longs
    indices: Ints
    values: Floats | None  # None where every value is 1
    width: int

    @classmethod
    def of(cls, indptr: Any, indices: Any, values: Any, width: int) -> "Rows":
        """From arrays of any type."""
        values = None if values is None else plain(values, np.float32)
        return cls(plain(indptr, np.int64), plain(indices, np.int32), values, int(width))

    @classmethod
    def empty(cls, height: int, width: int) -> "Rows":
        return cls(np.zeros(height + 1, np.int64), np.empty(0, np.int32), None, width)

    @classmethod
    def one_each(cls, columns: Array, width: int) -> "Rows":
        """A row for each given column, with a 1 there."""
        return cls.of(np.arange(len(columns) + 1), columns, None, width)

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Rows":
        matrix = matrix.tocsr()
        return cls.of(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])

    @classmethod
    def stack(cls, parts: Sequence["Rows"], join: Join = concatenated) -> "Rows":
        starts = accumulate((len(part.indices) for part in parts), initial=0)
        ends = (part.indptr[1:] + start for part, start in zip(parts, starts, strict=False))
        all_ones = all(part.values is None for part in parts)
        return cls(
            join(chain([np.zeros(1, np.int64)], ends)),
            join(part.indices for part in parts),
            None if all_ones else join(part.data for part in parts),
            max(part.width for part in parts),
        )

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        indptr = self.indptr.astype(np.int32) if len(self.indices) < 2**31 else self.indptr
        return csr_array((self.data, self.indices, indptr), shape=(self.height, self.width))

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    @property
    def lengths(self) -> Longs:
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def data(self) -> Floats:
        return np.ones(len(self.indices), np.float32) if self.values is None else self.values

    @property
    def arrays(self) -> tuple[Longs, Ints, Floats]:
        """As kernels take them: empty values stand for all ones, so that one compilation serves both."""
        return self.indptr, self.indices, ALL_ONES if self.values is None else self.values

    def owners(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.int32), self.lengths)

    def row_sums(self) -> Doubles:
        if self.values is None:
            return self.lengths.astype(np.float64)
        return _row_sums(self.indptr, self.values)

    def column_sums(self) -> Doubles:
        if self.values is None:
            return self.column_counts().astype(np.float64)
        return _column_sums(self.indices, self.values, self.width)

    def column_counts(self) -> Longs:
        counts = np.zeros(self.width, np.int64)
        _count_columns(self.indptr, self.indices, _IN_ORDER, 0, self.height, counts)
        return counts

    def squared(self) -> "Rows":
        return self if self.values is None else self.with_values(np.square(self.values))

    def with_values(self, values: Array | None) -> "Rows":
        return Rows(
            self.indptr, self.indices, None if values is None else plain(values, np.float32), self.width
        )

    def scaled(self, by_row: Array) -> "Rows":
        return self.with_values(self.data * np.repeat(by_row.astype(np.float32), self.lengths))

    def locate(self, rows: slice | Array) -> tuple[Longs, slice | Longs]:
        """The offsets that these rows would have on their own, and where their entries lie now."""
        if isinstance(rows, slice):
            indptr = self.indptr[rows.start : rows.stop + 1]
            return indptr - indptr[0] if indptr[0] else indptr, slice(indptr[0], indptr[-1])
        starts = self.indptr[rows]
        lengths = self.indptr[rows + 1] - starts
        indptr = offsets(lengths)
        return indptr, np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])

    def take(self, rows: slice | Array) -> "Rows":
        if isinstance(rows, slice):
            return self._select(*self.locate(rows))
        starts = self.indptr[rows]
        indptr = offsets(self.indptr[rows + 1] - starts)
        bits = None if self.values is None else _gather(self.values.view(np.int32), starts, indptr)
        values = None if bits is None else bits.view(np.float32)
        return Rows(indptr, _gather(self.indices, starts, indptr), values, self.width)

    def keep(self, entries: Bools) -> "Rows":
        return self._select(offsets(entries)[self.indptr], entries)

    def among_first(self, order: Array, most: int | Array) -> Bools:
        """Whether each entry is among its row's first `most`, by an order that sorts within the rows."""
        first = np.empty(len(order), np.bool_)
        first[order] = np.arange(len(order)) < np.repeat(self.indptr[:-1] + most, self.lengths)
        return first

    def beside(self, other: "Rows") -> "Rows":
        """Each row's entries, then those of the same row of `other`."""
        return Rows.stack([self, other]).interleaved(2, slice(0, self.height))

    def nonzero(self) -> "Rows":
        return self if self.values is None or self.values.all() else self.keep(self.values != 0)

    def _select(self, indptr: Longs, entries: slice | Array) -> "Rows":
        values = None if self.values is None else self.values[entries]
        return Rows(indptr, self.indices[entries], values, self.width)

    def transposed(
        self,
        workers: Workers = ONE_THREAD,
        order: Ints | None = None,
        index_type: Any = np.int32,
        *,
        spend: bool = False,
    ) -> "Rows":
        """Its indices come out sorted. With `order`, it is the transpose of the rows taken in that order.

        With `spend`, this matrix gives up its values halfway, so that the two are never whole at once.
        """
        if workers.remote and len(tiles := workers.tiles(self.indptr)) > 1:
            return self._transposed_in_tiles(workers, tiles)
        n_parts = workers.threads if len(self.indices) > _WORTH_THREADS else 1
        ends = self.indptr if order is None else offsets(self.lengths[order])
        cuts = np.searchsorted(ends, np.linspace(0, len(self.indices), n_parts + 1)[1:-1]).tolist()
        parts = list(pairwise([0, *cuts, self.height]))
        order = _IN_ORDER if order is None else order
        free = np.zeros((n_parts, self.width), np.int64)
        workers.map(
            lambda at: _count_columns(self.indptr, self.indices, order, *parts[at], free[at]), range(n_parts)
        )
        indptr = offsets(free.sum(axis=0))
        free = indptr[:-1] + np.cumsum(free, axis=0) - free

        def dealt(cargo: Ints, dtype: Any) -> Array:
            out, matrix = np.empty(len(self.indices), dtype), (self.indptr, self.indices, cargo, order)
            workers.map(lambda at: _deal(*matrix, *parts[at], free[at].copy(), out), range(n_parts))
            return out

        values = None if self.values is None else dealt(self.values.view(np.int32), np.int32).view(np.float32)
        if spend:
            self.values = None
        return Rows(indptr, dealt(_PLACES, index_type), values, self.height)

    def _transposed_in_tiles(self, workers: Workers, tiles: list[slice]) -> "Rows":
        """Each tile is turned on its own, and then each column's pieces are put together."""

        def turn(tile: slice) -> Rows:
            turned = self.take(tile).transposed()
            return Rows(turned.indptr, turned.indices + np.int32(tile.start), turned.values, self.height)

        pieces = workers.stacked(turn, tiles, "Turning tiles")
        starts = pieces.indptr[:-1].reshape(len(tiles), self.width)
        indptr = (
            np.append((starts - starts[:, :1]).sum(axis=0), len(self.indices))
            if self.width
            else offsets(starts[0])
        )
        return workers.by_tiles(lambda columns: pieces.interleaved(len(tiles), columns), indptr)

    def interleaved(self, n_layers: int, rows: slice) -> "Rows":
        """Of a stack of equally high layers, some rows: each with its entries from every layer."""
        layers = np.arange(n_layers) * (self.height // n_layers)
        taken = self.take((np.arange(rows.start, rows.stop)[:, None] + layers).ravel())
        return Rows(taken.indptr[::n_layers].copy(), taken.indices, taken.values, self.width)

    def to_dense(self) -> Floats:
        dense = np.zeros((self.height, self.width), np.float32)
        dense[self.owners(), self.indices] = self.data
        return dense

    def check(self) -> None:
        """Kernels trust every index."""
        count = len(self.indices)
        if not (
            self.indptr.dtype == np.int64
            and self.indices.dtype == np.int32
            and (self.indptr[0], self.indptr[-1]) == (0, count)
            and (self.lengths >= 0).all()
            and (count == 0 or self.indices.view(np.uint32).max() < self.width)
            and (self.values is None or len(self.values) == count)
        ):
            raise ValueError("a matrix points outside itself")


@kernel
def _gather(entries: Array, starts: Longs, indptr: Longs) -> Array:
    out = np.empty(indptr[-1], entries.dtype)
    for row in range(len(starts)):
        start, place = np.uint64(starts[row]), np.uint64(indptr[row])
        for at in range(np.uint64(indptr[row + 1]) - place):
            out[place + at] = entries[start + at]
    return out


@kernel
def _row_sums(indptr: Longs, values: Floats) -> Doubles:
    sums = np.empty(len(indptr) - 1)
    for row in range(len(sums)):
        total = 0.0
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            total += values[at]
        sums[row] = total
    return sums


@kernel
def _column_sums(indices: Ints, values: Floats, width: int) -> Doubles:
    sums = np.zeros(width)
    for at in range(len(indices)):
        sums[np.uint32(indices[at])] += values[at]
    return sums


@kernel
def _count_columns(indptr: Longs, indices: Ints, order: Ints, start: int, stop: int, counts: Longs) -> None:
    for place in range(start, stop) if len(order) else range(1):  # rows in order are one run of entries
        first, last = (np.int64(order[place]), order[place] + 1) if len(order) else (start, stop)
        for at in range(np.uint64(indptr[first]), np.uint64(indptr[last])):
            counts[np.uint32(indices[at])] += 1


@kernel
def _deal(
    indptr: Longs, indices: Ints, cargo: Ints, order: Ints, start: int, stop: int, free: Longs, out: Array
) -> None:
    """Put each entry's cargo in its column's next free slot. With no cargo, its row's place goes there."""
    last = np.uint64(len(indices) - 1)
    for place in range(start, stop):
        row = order[place] if len(order) else place
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            prefetch(out, free[np.uint32(indices[min(at + np.uint64(16), last)])])
            column = np.uint32(indices[at])
            slot = free[column]
            free[column] = slot + 1
            out[np.uint64(slot)] = cargo[at] if len(cargo) else place
