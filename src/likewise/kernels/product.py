"""Rows of a sparse product, whole or only their best entries. Neighbours and scores are both this.

A row is summed in a dense array that starts at minus zero. Adding anything changes that bit pattern, even a
sum of nothing, so the array also tells which columns the row has met. A row of the right matrix that
has a value for every column must have them in order.
"""

from typing import NamedTuple

import numpy as np

from likewise.kernels.intrinsics import prefetch
from likewise.kernels.jit import Array, Bools, Floats, Ints, Longs, Scalar, helper, inline, kernel
from likewise.kernels.rows import Rows, offsets
from likewise.kernels.select import LOWEST, Top, least_above, masks, rank_of, select
from likewise.workers.threads import spans

UNMET = LOWEST  # the bits of minus zero
DOT, COSINE, JACCARD, EUCLIDEAN = range(4)
_NO_NORMS = np.empty(0, np.float32)

# A row with this many times fewer terms than columns lists what it touches; others scan every column.
_SPARSE_ROW = 8
# Filled out with zeros, a row is added by vector instructions, about this many times faster an entry.
_VECTOR_GAIN = 7
_CACHE_LINE = 64
_NARROW = 1024  # columns: room for them all costs less than counting how many a row can meet
_MOST_KEYS = 2**20  # held at a time, so that one very long row does not make room for as much in every row


class Formula(NamedTuple):
    """What turns a dot product into a similarity, given a norm for each row and each column.

    COSINE is dot / (a·b + shrink), JACCARD is dot / (a + b − dot + shrink), and EUCLIDEAN is
    1 / (1 + √(a + b − 2·dot)).
    """

    kind: int = DOT
    row_norms: Floats = _NO_NORMS
    column_norms: Floats = _NO_NORMS
    shrink: float = 0.0

    def of_rows(self, rows: slice | Array) -> "Formula":
        return self if self.kind == DOT else self._replace(row_norms=self.row_norms[rows])


_PLAIN = Formula()


def product(left: Rows, right: Rows, width: int | None = None, stops: Longs | None = None) -> Floats:
    """`left @ right` as a dense array. Columns of `left` that `right` has no row for count as empty.

    A greater `width` adds zeros. With `stops`, each row of `right` ends there, before column `width`.
    """
    width = right.width if width is None else width
    if stops is None and width < right.width:
        raise ValueError("the product does not fit its width")
    out = np.empty((left.height, width), np.float32)
    _product(*left.arrays, *right.arrays, right.indptr[1:] if stops is None else stops, right.width, out)
    return out


def top_of_product(
    left: Rows,
    right: Rows,
    n: int,
    allowed: Bools | None = None,
    hidden: Rows | None = None,
    floor: float = 0.0,
    formula: Formula = _PLAIN,
    ordered: bool = True,
) -> Top:
    """The best `n` of each row of `left @ right`, without ever holding the product.

    Only entries that the row has met, above `floor`, among the allowed columns and not hidden from that row.
    """
    height, width = left.height, right.width
    if formula.kind != DOT and (len(formula.row_norms), len(formula.column_norms)) != (height, width):
        raise ValueError("the norms do not fit the product")
    keys = np.empty((height, min(n, width)), np.int64)
    ruled_out = masks(allowed, hidden, height, width)
    arguments = (*left.arrays, *right.arrays, width, *formula, *ruled_out, least_above(floor), keys)
    _top_of_product(*arguments)
    return Top.of(keys) if ordered else Top(keys)


def sparse_product(left: Rows, right: Rows) -> Rows:
    """`left @ right`, whole."""
    most = right.width if right.width <= _NARROW else int(_terms_by_row(left, right).max(initial=0))
    if left.height > 1 and left.height * min(most, right.width) > _MOST_KEYS:
        return Rows.stack(
            [sparse_product(left.take(half), right) for half in spans(left.height, -(-left.height // 2))]
        )
    return top_of_product(left, right, most, floor=-np.inf, ordered=False).to_rows(right.width).nonzero()


def _terms_by_row(left: Rows, right: Rows) -> Longs:
    lengths = right.indptr.take(left.indices + 1, mode="clip") - right.indptr.take(left.indices, mode="clip")
    return np.diff(offsets(lengths)[left.indptr])


def entries_at(matrix: Rows, rows: Ints, columns: Ints) -> Floats:
    """`matrix[rows][:, columns]` as a dense array, with zeros for what lies past the matrix."""
    distinct, back = np.unique(columns, return_inverse=True)
    places = np.full(matrix.width, len(distinct), np.int32)  # other columns all go to one spare place
    inside = distinct < matrix.width
    places[distinct[inside]] = np.flatnonzero(inside)
    found = np.zeros((len(rows), len(distinct) + 1), np.float32)
    _entries_at(*matrix.arrays, rows, places, found)
    return found[:, back]


@kernel
def _entries_at(indptr: Longs, indices: Ints, values: Floats, rows: Ints, places: Ints, out: Floats) -> None:
    for at, row in enumerate(rows):
        if row < len(indptr) - 1:
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                out[at, np.uint32(places[np.uint32(indices[entry])])] = values[entry] if len(values) else 1


def long_row(width: int) -> int:
    """From this length on, a row is quicker to add when filled out."""
    return max(width, 1024) // _VECTOR_GAIN


def with_long_rows_filled(rows: Rows, shortest: int | None = None) -> Rows:
    """The same matrix, faster to multiply by: the rows of popular items are long, and in most histories."""
    lengths = rows.lengths
    long = lengths >= (shortest or long_row(rows.width))
    if not long.any():
        return rows
    indptr = offsets(np.where(long, rows.width, lengths))
    indices, values = np.empty(indptr[-1], rows.indices.dtype), np.zeros(indptr[-1], np.float32)
    _fill(*rows.arrays, long, indptr, indices, values)
    return Rows(indptr, indices, values, rows.width)


@kernel
def _fill(
    indptr: Longs, indices: Array, values: Floats, long: Bools, ends: Longs, columns: Array, filled: Floats
) -> None:
    for row in range(len(long)):
        start = ends[row]
        for column in range(ends[row + 1] - start if long[row] else 0):
            columns[start + column] = column
        for at in range(indptr[row], indptr[row + 1]):
            place = start + (indices[at] if long[row] else at - indptr[row])
            columns[place], filled[place] = indices[at], values[at] if len(values) else 1


@inline
def similarity(kind: int, dot: Scalar, a: Scalar, b: Scalar, shrink: float) -> Scalar:
    tiny = np.float32(1e-30)  # a row of zeros has no direction: 0, not NaN
    if kind == COSINE:
        return dot / (a * b + np.float32(shrink) + tiny)
    if kind == JACCARD:
        return dot / (a + b - dot + np.float32(shrink) + tiny)
    return np.float32(1) / (np.float32(1) + np.sqrt(max(a + b - dot - dot, np.float32(0))))


@helper
def to_ranks(
    sums: Floats, count: int, kind: int, a: Scalar, norms: Floats, shrink: float, ranks: Ints
) -> None:
    """Apply the formula to a row of sums."""
    for at in range(count):
        dot = sums[at]
        score = dot if kind == DOT else similarity(kind, dot, a, norms[at], shrink)
        met = np.float32(dot).view(np.int32) != UNMET
        ranks[at] = rank_of(np.float32(score).view(np.int32)) if met else LOWEST


@helper
def _add_rows(
    rows: Ints,
    count: int,
    weights: Floats,
    starts: Longs,
    stops: Longs,
    indices: Array,
    values: Floats,
    sums: Floats,
    touched: Ints,
) -> None:
    """Add the first `count` of these rows, weighted, to `sums`. The others are wanted next.

    Each term's column is listed in `touched`, unless that is empty.
    """
    listed, last, width = np.uint64(0), len(stops) - 1, np.uint64(len(sums))
    a = b = c = np.uint64(0)  # where full rows start that wait to be added four at a time, in one pass
    wa = wb = wc = np.float32(0)
    for at in range(count if len(stops) else 0):
        if at + 8 < len(rows):  # rows lie all over memory: ask early for where one is, then for the row
            prefetch(starts, rows[at + 8])
            prefetch(stops, rows[at + 8])
            soon = starts[np.uint64(min(rows[at + 4], last))]
            for line in range(7 if len(values) else 4):
                prefetch(indices, soon + line * _CACHE_LINE // indices.itemsize)
                if len(values):
                    prefetch(values, soon + line * _CACHE_LINE // values.itemsize)
        if rows[at] > last:
            continue
        start, stop = np.uint64(starts[np.uint64(rows[at])]), np.uint64(stops[np.uint64(rows[at])])
        weight = weights[at] if len(weights) else np.float32(1)
        if weight == 0:
            continue
        if len(touched):
            for entry in range(start, stop):
                column = np.uint32(indices[entry])
                sums[column] += weight * values[entry] if len(values) else weight
                touched[listed] = column
                listed += np.uint64(1)
        elif not len(values):
            for entry in range(start, stop):
                sums[np.uint32(indices[entry])] += weight
        elif stop - start != width:
            for entry in range(start, stop):
                sums[np.uint32(indices[entry])] += weight * values[entry]
        elif wc == 0:
            a, b, c, wa, wb, wc = start, a, b, weight, wa, wb
        else:
            for x in range(width):
                pair = weight * values[start + x] + wa * values[a + x]
                sums[x] += pair + wb * values[b + x] + wc * values[c + x]
            wa = wb = wc = np.float32(0)
    while wa != 0:
        for x in range(width):
            sums[x] += wa * values[a + x]
        a, b, wa, wb, wc = b, c, wb, wc, np.float32(0)


@kernel
def _product(
    left_indptr: Longs,
    left_indices: Ints,
    left_values: Floats,
    starts: Longs,
    indices: Array,
    values: Floats,
    stops: Longs,
    width: int,
    out: Floats,
) -> None:
    bits = out.view(np.int32)
    for row in range(len(out)):
        for column in range(out.shape[1]):
            bits[row, column] = UNMET
        start, stop = left_indptr[row], left_indptr[row + 1]
        rows, weights = left_indices[start:], left_values[start:]
        _add_rows(rows, stop - start, weights, starts, stops, indices, values, out[row, :width], rows[:0])


@kernel
def _top_of_product(
    left_indptr: Longs,
    left_indices: Ints,
    left_values: Floats,
    indptr: Longs,
    indices: Array,
    values: Floats,
    width: int,
    kind: int,
    row_norms: Floats,
    column_norms: Floats,
    shrink: float,
    allowed: Bools,
    hidden_indptr: Longs,
    hidden: Ints,
    least: int,
    out: Longs,
) -> None:
    bits, own_ranks, lanes = np.empty(width, np.int32), np.empty(width, np.int32), np.empty(width, np.int32)
    touched, keys = np.empty(width, np.int32), np.empty(width, np.int64)
    gathered, gathered_norms = np.empty(width, np.float32), np.empty(width, np.float32)
    sums, gathered_bits, stops = bits.view(np.float32), gathered.view(np.int32), indptr[1:]
    for column in range(width):
        bits[column] = UNMET
    for row in range(len(out)):
        start, stop = left_indptr[row], left_indptr[row + 1]
        rows, weights = left_indices[start:], left_values[start:]
        terms = _count_terms(rows[: stop - start], weights, indptr, width)
        listing = touched[: terms if terms * _SPARSE_ROW < width else 0]
        _add_rows(rows, stop - start, weights, indptr, stops, indices, values, sums, listing)
        for at in range(hidden_indptr[row], hidden_indptr[row + 1]):
            if hidden[at] < width:
                bits[np.uint32(hidden[at])] = UNMET
        count = len(listing) if len(listing) or not terms else width
        for at in range(len(listing)):  # a column listed twice is unmet the second time
            listed = np.uint32(listing[at])
            gathered[at] = sums[listed]
            bits[listed] = UNMET
            if kind != DOT:
                gathered_norms[at] = column_norms[listed]
        norm = np.float32(0) if kind == DOT else row_norms[row]
        dots, norms = (gathered, gathered_norms) if len(listing) else (sums, column_norms)
        if kind == DOT and least > 0:  # the bits of positive sums are their ranks already
            ranks = gathered_bits if len(listing) else bits
        else:
            ranks = own_ranks
            to_ranks(dots, count, kind, norm, norms, shrink, ranks)
        for at in range(count if len(allowed) else 0):
            ranks[at] = ranks[at] if allowed[np.uint32(listing[at] if len(listing) else at)] else LOWEST
        select(ranks, listing, count, least, lanes, keys, out[row])
        for at in range(0 if len(listing) else count):
            bits[at] = UNMET


@helper
def _count_terms(rows: Ints, weights: Floats, indptr: Longs, width: int) -> int:
    """How many terms a row of the product has, counted only as far as it could still be sparse."""
    terms = 0
    for at in range(len(rows)):
        if rows[at] < len(indptr) - 1 and not (len(weights) and weights[at] == 0):
            terms += indptr[np.uint64(rows[at] + 1)] - indptr[np.uint64(rows[at])]
            if terms * _SPARSE_ROW >= width:
                break
    return terms
