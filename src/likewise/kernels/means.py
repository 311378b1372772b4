"""Weighted means over the entries that two sparse rows share."""

import numpy as np

from likewise.kernels.jit import Floats, Ints, Longs, kernel
from likewise.kernels.rows import Rows


def shared_means(left: Rows, right: Rows, wanted: Rows, imagined: float = 0, *, left_weighs: bool) -> Floats:
    """The weighted means that `shared_sums` gives, with `imagined` more zeros of the row's mean weight."""
    totals, weights = shared_sums(left, right, wanted, left_weighs=left_weighs)
    if imagined and right.height:
        rows = wanted.owners() if left_weighs else wanted.indices.clip(max=right.height - 1)
        rows, back = np.unique(rows, return_inverse=True)
        weighing = (left if left_weighs else right).take(rows)
        usual = weighing.with_values(np.abs(weighing.data)).row_sums() / np.maximum(weighing.lengths, 1)
        weights += np.float32(imagined) * usual[back].astype(np.float32)
    means: Floats = np.divide(totals, weights, out=np.zeros_like(totals), where=weights > 0)
    return means


def shared_sums(left: Rows, right: Rows, wanted: Rows, *, left_weighs: bool) -> Floats:
    """Σ weight·value and Σ |weight|, as two rows with a place for each entry (r, c) of `wanted`.

    The sums run over the columns that row r of `left` and row c of `right` share. One side holds the weights.
    """
    if left.height != wanted.height:
        raise ValueError("the wanted entries do not fit the rows")
    sums = np.zeros((2, len(wanted.indices)), np.float32)
    sides = (left.indptr, left.indices, left.data, right.indptr, right.indices, right.data)
    _shared_sums(*sides, wanted.indptr, wanted.indices, max(left.width, right.width), left_weighs, sums)
    return sums


@kernel
def _shared_sums(
    left_indptr: Longs,
    left_indices: Ints,
    left_values: Floats,
    indptr: Longs,
    indices: Ints,
    values: Floats,
    wanted_indptr: Longs,
    wanted: Ints,
    width: int,
    left_weighs: bool,
    sums: Floats,
) -> None:
    spread = np.zeros((width, 2), np.float32)  # a left row: its values, and what each adds to the divisor
    for row in range(len(left_indptr) - 1):
        for at in range(left_indptr[row], left_indptr[row + 1]):
            spread[left_indices[at], 0] = left_values[at]
            spread[left_indices[at], 1] = abs(left_values[at]) if left_weighs else 1
        for pair in range(wanted_indptr[row], wanted_indptr[row + 1]):
            if wanted[pair] >= len(indptr) - 1:
                continue
            total = divisor = np.float32(0)
            for entry in range(np.uint64(indptr[wanted[pair]]), np.uint64(indptr[wanted[pair] + 1])):
                column = np.uint32(indices[entry])
                total += spread[column, 0] * values[entry]
                divisor += spread[column, 1] * (np.float32(1) if left_weighs else abs(values[entry]))
            sums[0, pair], sums[1, pair] = total, divisor
        for at in range(left_indptr[row], left_indptr[row + 1]):
            spread[left_indices[at], 0] = spread[left_indices[at], 1] = 0
