"""Sparse rows: the one matrix type that kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from likewise.kernels.jit import Array, Bools, Doubles, Floats, Ints, Longs, kernel
from likewise.storage.parts import stored
from likewise.workers.threads import ONE_THREAD, Workers

ALL_ONES = np.empty(0, np.float32)
_WORTH_THREADS = 500_000  # entries


def plain(array: Any, dtype: Any) -> Array:
    """Contiguous and writable, since Numba compiles again for each other kind of array."""
    return np.require(array, dtype, "CWE")


def offsets(lengths: Array) -> Longs:
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr


@stored
@dataclass(slots=True, eq=False)
class Rows:
    """A CSR matrix that is never changed in place. Unlike SciPy's it costs nothing to make or slice."""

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
    def stack(cls, parts: Sequence["Rows"]) -> "Rows":
        all_ones = all(part.values is None for part in parts)
        return cls(
            offsets(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.indices for part in parts]),
            None if all_ones else np.concatenate([part.data for part in parts]),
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
        sums, filled = np.zeros(self.height), self.lengths > 0
        sums[filled] = np.add.reduceat(self.values, self.indptr[:-1][filled], dtype=np.float64)
        return sums

    def column_sums(self) -> Doubles:
        return _column_sums(self.indices, self.arrays[2], self.width)

    def column_counts(self) -> Longs:
        return _column_sums(self.indices, ALL_ONES, self.width).astype(np.int64)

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
            return indptr - indptr[0], slice(indptr[0], indptr[-1])
        starts = self.indptr[rows]
        lengths = self.indptr[rows + 1] - starts
        indptr = offsets(lengths)
        return indptr, np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])

    def take(self, rows: slice | Array) -> "Rows":
        return self._select(*self.locate(rows))

    def keep(self, entries: Bools) -> "Rows":
        return self._select(offsets(entries)[self.indptr], entries)

    def beside(self, other: "Rows") -> "Rows":
        """Each row's entries, then those of the same row of `other`."""
        both = Rows.stack([self, other]).take(np.arange(2 * self.height).reshape(2, -1).T.ravel())
        return Rows(both.indptr[::2].copy(), both.indices, both.values, both.width)

    def nonzero(self) -> "Rows":
        return self if self.values is None or self.values.all() else self.keep(self.values != 0)

    def _select(self, indptr: Longs, entries: slice | Array) -> "Rows":
        values = None if self.values is None else self.values[entries]
        return Rows(indptr, self.indices[entries], values, self.width)

    def transposed(
        self, workers: Workers = ONE_THREAD, renumbered: Ints | None = None, index_type: Any = np.int32
    ) -> "Rows":
        """Its indices come out sorted. Column c becomes row `renumbered[c]`, where that is given."""
        n_parts = workers.threads if len(self.indices) > _WORTH_THREADS else 1
        cuts = np.searchsorted(self.indptr, np.linspace(0, len(self.indices), n_parts + 1)[1:-1]).tolist()
        parts = [slice(start, stop) for start, stop in pairwise([0, *cuts, self.height])]
        counts = np.array(workers.map(lambda part: self.take(part).column_counts(), parts))
        places = slice(None) if renumbered is None else renumbered
        lengths = np.empty(self.width, np.int64)
        lengths[places] = counts.sum(axis=0)
        indptr = offsets(lengths)
        free = indptr[:-1][places] + np.cumsum(counts, axis=0) - counts
        indices, values = np.empty(len(self.indices), index_type), np.empty_like(self.arrays[2])

        def move(part: int) -> None:
            _transpose(*self.arrays, parts[part].start, parts[part].stop, free[part], indices, values)

        workers.map(move, range(n_parts))
        return Rows(indptr, indices, None if self.values is None else values, self.height)

    def to_dense(self) -> Floats:
        dense = np.zeros((self.height, self.width), np.float32)
        dense[self.owners(), self.indices] = self.data
        return dense

    def check(self) -> None:
        """Kernels trust every index."""
        count = len(self.indices)
        if not (
            (self.indptr.dtype, self.indices.dtype) == (np.int64, np.int32)
            and (self.indptr[0], self.indptr[-1]) == (0, count)
            and (self.lengths >= 0).all()
            and (count == 0 or self.indices.view(np.uint32).max() < self.width)
            and (self.values is None or len(self.values) == count)
        ):
            raise ValueError("a matrix points outside itself")


@kernel
def _column_sums(indices: Ints, values: Floats, width: int) -> Doubles:
    sums = np.zeros(width)
    for at in range(len(indices)):
        sums[np.uint32(indices[at])] += values[at] if len(values) else 1.0
    return sums


@kernel
def _transpose(
    indptr: Longs,
    indices: Ints,
    values: Floats,
    start: int,
    stop: int,
    free: Longs,
    out_indices: Array,
    out_values: Floats,
) -> None:
    for row in range(start, stop):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column = np.uint32(indices[at])
            slot = np.uint64(free[column])
            free[column] += 1
            out_indices[slot] = row
            if len(values):
                out_values[slot] = values[at]
