"""Exact nearest neighbours of every column of a sparse matrix."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from likewise.kernels.jit import Array, Floats, Ints, Longs, Scalar, helper, kernel
from likewise.kernels.product import (
    DOT,
    EUCLIDEAN,
    Formula,
    long_row,
    product,
    to_ranks,
    top_of_product,
    with_long_rows_filled,
)
from likewise.kernels.rows import Rows, offsets
from likewise.kernels.select import LOWEST, Top, key_of, least_above, select
from likewise.workers.threads import Workers, spans

_TASK = "Finding neighbours"
_STRIP = 64  # rows of the triangle at a time: a strip should stay in the processor's cache
# Below this many multiply-adds, the paths that need more kernels cost more to compile than they save.
_WORTH_COMPILING = 2e7


def nearest_columns(matrix: Rows, k: int, formula: Formula, floor: float, workers: Workers) -> Rows:
    """Row x of the result holds the `k` columns most like column x, above `floor`, in no order.

    Columns are renumbered by how many entries they have, so that the sums most often added to share cache
    lines. A tie for the last place thus goes to the fuller column, then the lower. Indices may have 16 bits.
    """
    width, k = matrix.width, min(k, matrix.width)
    left = matrix.transposed(workers)
    order = np.argsort(-left.lengths, kind="stable").astype(np.int32)
    if formula.kind != DOT:
        formula = formula._replace(column_norms=formula.column_norms[order])
    work, long_work = _terms(matrix)
    narrow = width <= 2**16 and work > _WORTH_COMPILING
    renumbered: Array = np.empty(width, np.uint16 if narrow else np.int32)
    renumbered[order] = np.arange(width)
    if narrow and not workers.remote and work > 6 * width * max(width, matrix.height / _STRIP):
        keys = _by_triangle(left, order, k, formula.of_rows(order), floor, workers)
        del left
        return Top(keys[renumbered]).to_rows(width, order)
    # Filling a row makes it meet every column, so it is only for where a sum of zero counts for nothing.
    fill = floor >= 0 and formula.kind != EUCLIDEAN and long_work > 0.8 * work

    def renamed(tile: slice) -> Rows:
        rows = matrix.take(tile)
        rows = Rows(rows.indptr, renumbered[rows.indices], rows.values, width)
        if fill:
            return with_long_rows_filled(rows)
        return rows if rows.values is None else with_long_rows_filled(rows, width)  # puts full rows in order

    right = workers.by_tiles(renamed, matrix.indptr)

    def search(block: slice) -> Rows:
        itself = Rows.one_each(renumbered[block], width)
        top = top_of_product(
            left.take(block), right, k, None, itself, floor, formula.of_rows(block), ordered=False
        )
        return top.to_rows(width, order)

    if workers.remote:
        return workers.stacked(search, spans(width, max(width // 64, 16)) or [slice(0, 0)], _TASK)
    return _stacked_in_place(search, width, k, renumbered.dtype, workers)


def _terms(matrix: Rows) -> tuple[int, int]:
    """How many terms the product has, and how many of them come from long rows."""
    lengths = matrix.lengths
    long = lengths[lengths >= long_row(matrix.width)]
    return int(lengths @ lengths), int(long @ long)


def _stacked_in_place(
    search: Callable[[slice], Rows], width: int, k: int, index_type: Any, workers: Workers
) -> Rows:
    """The lists are most of a fit's memory, so they are never held twice."""
    indices, values = np.empty(width * k, index_type), np.empty(width * k, np.float32)
    lengths, blocks = np.empty(width, np.int64), spans(width, min(max(width // 64, 16), 1024))

    def put(block: slice) -> slice:
        found = search(block)
        place = slice(block.start * k, block.start * k + len(found.indices))
        indices[place], values[place], lengths[block] = found.indices, found.data, found.lengths
        return place

    filled = 0
    for place in workers.stream(put, blocks, _TASK):  # closes the gaps that short lists leave
        closed = slice(filled, filled + place.stop - place.start)
        filled = closed.stop
        if closed != place:
            indices[closed], values[closed] = indices[place], values[place]
    return Rows(offsets(lengths), indices[:filled], values[:filled], width)


def _by_triangle(left: Rows, order: Ints, k: int, formula: Formula, floor: float, workers: Workers) -> Longs:
    """Where most pairs of columns meet many times, sum each pair once and offer it to both.

    A strip of rows is multiplied only by the columns up to its own end. Earlier columns are the fuller ones,
    so by then a row's list is hard to get into, and few offers are taken.
    """
    right = left.transposed(workers, order, np.uint16)
    keys, bars = np.empty((left.height, k), np.int64), np.empty(left.height, np.int32)
    least = least_above(floor)
    strips = spans(left.height, _STRIP)

    def with_stops() -> Iterator[tuple[slice, Rows, Longs]]:
        stops = right.indptr[:-1]
        for strip in strips:
            rows = left.take(order[strip])
            stops = stops + rows.column_counts()
            yield strip, rows, stops

    def multiply(job: tuple[slice, Rows, Longs]) -> Floats:
        strip, rows, stops = job
        sums = product(rows, right, strip.stop, stops)
        _start_lists(sums, *formula, least, keys, bars)
        return sums

    for sums in workers.stream(multiply, with_stops(), _TASK, total=len(strips), ahead=1):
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
def _worst_first(keys: Longs) -> Scalar:
    """Move a list's worst key to the front, and return its rank."""
    worst = keys[0]
    for at in range(len(keys)):
        worst = max(worst, keys[at])
    place = 0
    for at in range(len(keys)):
        place = max(place, at if keys[at] == worst else 0)
    keys[place], keys[0] = keys[0], worst
    return ~(worst >> 32)
