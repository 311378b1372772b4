"""Exact nearest neighbours of every column of a sparse matrix."""

from collections.abc import Iterator

import numpy as np

from likewise.kernels.jit import Floats, Ints, Longs, helper, kernel
from likewise.kernels.product import DOT, Formula, product, to_ranks, top_of_product
from likewise.kernels.rows import Rows, offsets
from likewise.kernels.select import LOWEST, NO_KEY, key_of, least_above, rank_of, select
from likewise.workers.threads import Workers, spans

_TASK = "Finding neighbours"
_STRIP = 96  # rows of the triangle at a time: a strip should stay in the processor's cache
_WORTH_COMPILING = (
    2e7  # below this many multiply-adds, the paths that need more kernels cost more than they save
)


def nearest_columns(matrix: Rows, k: int, formula: Formula, floor: float, workers: Workers) -> Rows:
    """Row x of the result holds the `k` columns most like column x, above `floor`, in no order.

    Columns are renumbered by how many entries they have, so that the sums most often added to share cache
    lines. A tie for the last place thus goes to the fuller column, then the lower.
    """
    width, k = matrix.width, min(k, matrix.width)
    order = np.argsort(-matrix.column_counts(), kind="stable").astype(np.int32)
    renumbered = np.empty_like(order)
    renumbered[order] = np.arange(width)
    if formula.kind != DOT:
        formula = formula.of_rows(order)._replace(column_norms=formula.column_norms[order])
    work = float(np.square(matrix.lengths).sum())
    narrow = width <= 2**16 and work > _WORTH_COMPILING
    left = matrix.transposed(workers, renumbered)
    found = _Lists(width, k)
    if narrow and work > 6 * width * max(width, matrix.height / _STRIP):
        found.put(order, _by_triangle(left, k, formula, floor, workers), order)
        return found.to_rows()
    index_type = np.uint16 if narrow else np.int32
    if matrix.values is None:  # then the order within a row does not matter, and this is quicker
        right = Rows(matrix.indptr, renumbered.astype(index_type)[matrix.indices], None, width)
    else:
        right = left.transposed(workers, index_type=index_type)

    def search(block: slice) -> None:
        itself = Rows.one_each(np.arange(block.start, block.stop), width)
        top = top_of_product(left.take(block), right, k, None, itself, floor, formula.of_rows(block), False)
        found.put(order[block], top.keys, order)

    workers.map(search, spans(width, max(16, width // 256)), _TASK)
    return found.to_rows()


class _Lists:
    """Room for each column's neighbours, filled from many threads."""

    def __init__(self, width: int, k: int) -> None:
        self.columns, self.scores = np.empty((width, k), np.int32), np.empty((width, k), np.float32)
        self.counts = np.zeros(width, np.int64)

    def put(self, rows: Ints, keys: Longs, names: Ints) -> None:
        _put(rows, keys, names, self.columns, self.scores.view(np.int32), self.counts)

    def to_rows(self) -> Rows:
        indptr, columns, scores = offsets(self.counts), self.columns.ravel(), self.scores.ravel()
        _close_gaps(indptr, self.columns.shape[1], columns, scores)
        return Rows(indptr, columns[: indptr[-1]], scores[: indptr[-1]], len(self.counts))


@kernel
def _put(rows: Ints, keys: Longs, names: Ints, columns: Ints, bits: Ints, counts: Longs) -> None:
    for at in range(len(rows)):
        row = rows[at]
        for key in keys[at]:
            if key != NO_KEY:
                columns[row, counts[row]] = names[np.uint32(key)]
                bits[row, counts[row]] = rank_of(~(key >> 32))
                counts[row] += 1


@kernel
def _close_gaps(indptr: Longs, k: int, columns: Ints, scores: Floats) -> None:
    for row in range(len(indptr) - 1):
        gap = np.uint64(row * k - indptr[row])
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1] if gap else 0)):
            columns[at], scores[at] = columns[at + gap], scores[at + gap]


def _by_triangle(left: Rows, k: int, formula: Formula, floor: float, workers: Workers) -> Longs:
    """Where most pairs of columns meet many times, sum each pair once and offer it to both.

    A strip of rows is multiplied only by the columns up to its own end. Earlier columns are the fuller ones, so
    by then a row's list is hard to get into, and few offers are taken.
    """
    right = left.transposed(workers, index_type=np.uint16)
    keys, bars = np.empty((left.height, k), np.int64), np.empty(left.height, np.int32)
    least = least_above(floor)
    strips = spans(left.height, _STRIP)

    def with_stops() -> Iterator[tuple[slice, Rows, Longs]]:
        stops = right.indptr[:-1]
        for strip in strips:
            rows = left.take(strip)
            stops = stops + rows.column_counts()
            yield strip, rows, stops

    def multiply(job: tuple[slice, Rows, Longs]) -> Floats:
        strip, rows, stops = job
        sums = product(rows, right, strip.stop, stops)
        _start_lists(sums, *formula, least, keys, bars)
        return sums

    for sums in workers.stream(multiply, with_stops(), _TASK, total=len(strips)):
        _offer(sums, *formula, keys, bars)
    return keys


@kernel
def _start_lists(
    sums: Floats,
    kind: int,
    row_norms: Floats,
    column_norms: Floats,
    shrink: float,
    least: int,
    lists: Longs,
    bars: Ints,
) -> None:
    """Each row of a strip takes its best columns so far, and notes the rank that a later one must beat."""
    height, width = sums.shape
    ranks, lanes, keys = np.empty(width, np.int32), np.empty(width, np.int32), np.empty(width, np.int64)
    for row in range(width - height, width):
        norm = np.float32(0) if kind == DOT else row_norms[row]
        to_ranks(sums[row - width + height], width, kind, norm, column_norms, shrink, ranks)
        ranks[row] = LOWEST
        select(ranks, ranks[:0], width, least, lanes, keys, lists[row])
        bars[row] = max(_worst_first(lists[row]), least - 1)


@kernel
def _offer(
    sums: Floats, kind: int, row_norms: Floats, column_norms: Floats, shrink: float, lists: Longs, bars: Ints
) -> None:
    """Offer each row of a strip as a neighbour to the columns before the strip."""
    height, width = sums.shape
    before = width - height
    ranks = np.empty(before, np.int32)
    for row in range(before, width):
        norm = np.float32(0) if kind == DOT else column_norms[row]
        to_ranks(sums[row - before], before, kind, norm, row_norms, shrink, ranks)
        for column in range(before):
            if ranks[column] > bars[column]:
                lists[column, 0] = key_of(ranks[column], row)
                bars[column] = max(_worst_first(lists[column]), bars[column])


@helper
def _worst_first(keys: Longs) -> int:
    """Move a list's worst key to the front, and return its rank."""
    worst = keys[0]
    for at in range(len(keys)):
        worst = max(worst, keys[at])
    place = 0
    for at in range(len(keys)):
        place = max(place, at if keys[at] == worst else 0)
    keys[place], keys[0] = keys[0], worst
    return ~(worst >> 32)
