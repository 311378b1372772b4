"""Sparse rows against dense vectors: weighted sums, and the least squares of implicit ALS."""

import numpy as np

from likewise.kernels.jit import Floats, Ints, Longs, Scalar, helper, inline, kernel
from likewise.kernels.rows import Rows, plain

_SAMPLE = 32  # a multiple of four


def weighted_sums(rows: Rows, vectors: Floats) -> Floats:
    """The sparse rows times the dense vectors."""
    if rows.width > len(vectors):
        raise ValueError("the rows are wider than the vectors are many")
    sums = np.zeros((rows.height, vectors.shape[1]), np.float32)
    _weighted_sums(rows.indptr, rows.indices, rows.data, plain(vectors, np.float32), sums)
    return sums


def dots(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`. For one row, BLAS is half as fast as memory, and may wait for its threads."""
    if len(left) != 1 or left.shape[1] != right.shape[1]:
        return left @ right.T
    return _dots_of_one(plain(left[0], np.float32), plain(right, np.float32))


def dots_at(pairs: Rows, left: Floats, right: Floats) -> Floats:
    """`left @ right.T` at only the entries of `pairs`."""
    if pairs.height != len(left) or pairs.width > len(right) or left.shape[1] != right.shape[1]:
        raise ValueError("the pairs do not fit the vectors")
    out = np.empty(len(pairs.indices), np.float32)
    _paired_dots(pairs.indptr, pairs.indices, plain(left, np.float32), plain(right, np.float32), out)
    return out


def cosine_summaries(rows: Rows, items: Ints, vectors: Floats, lengths: Floats) -> Floats:
    """The largest, the mean and the spread of the cosines between a row and each of its `items`.

    A row stands for the vectors of an even sample of its positive entries. Items past the vectors get zeros.
    """
    if rows.height != len(items) or rows.width > len(vectors) or len(lengths) != len(vectors):
        raise ValueError("the rows do not fit the vectors")
    out = np.zeros((3, *items.shape), np.float32)
    _cosine_summaries(rows.indptr, rows.indices, rows.data, plain(items, np.int32), vectors, lengths, out)
    return out


def lengths_of(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return lengths


def unit(vectors: Floats) -> Floats:
    """Each row at length 1, unless it is all zeros."""
    return plain(vectors / np.maximum(lengths_of(vectors), 1e-12)[:, None], np.float32)


def on_grid(vectors: Floats) -> Floats:
    """Each row rounded to 12 bits of its length, which makes dot products of such rows exact in float32.

    BLAS adds in one order for one query and in another for many. Exact sums are the same in every order, so
    a last digit cannot change which items make a pool.
    """
    return _on_grid(plain(vectors, np.float32))


def least_squares(
    confidence: Rows, targets: Floats, ridge: Floats, vectors: Floats, spectrum: Floats, steps: int, x: Floats
) -> None:
    """Improve each row's x in (diag(spectrum) + ridge + Σ confidence · y yᵀ) x = Σ target · y.

    The vectors y come rotated so that their Gram matrix is diag(spectrum). That leaves no d² work in a step
    of conjugate gradients, and gives it a preconditioner for nothing.
    """
    if confidence.width > len(vectors):
        raise ValueError("the rows are wider than the vectors are many")
    targets, ridge, vectors, spectrum = (
        plain(given, np.float32) for given in (targets, ridge, vectors, spectrum)
    )
    rows, scratch = (
        (confidence.indptr, confidence.indices, confidence.data),
        np.empty((4, x.shape[1]), np.float32),
    )
    _least_squares(*rows, targets, ridge, vectors, spectrum, steps, x, scratch)


@kernel
def _dots_of_one(x: Floats, vectors: Floats) -> Floats:
    """It reads from four places at once, since memory serves several streams faster than one."""
    out, quarter, last = np.empty((1, len(vectors)), np.float32), (len(vectors) + 3) // 4, len(vectors) - 1
    for a in range(quarter):
        b, c, d = min(a + quarter, last), min(a + 2 * quarter, last), min(a + 3 * quarter, last)
        out[0, a], out[0, b], out[0, c], out[0, d] = _four_dots(vectors, a, b, c, d, x)
    return out


@kernel
def _cosine_summaries(
    indptr: Longs, indices: Ints, values: Floats, items: Ints, vectors: Floats, lengths: Floats, out: Floats
) -> None:
    own, inverses, dots = (
        np.empty(_SAMPLE, np.int32),
        np.empty(_SAMPLE, np.float32),
        np.empty(_SAMPLE, np.float32),
    )
    for row in range(len(items)):
        count = _sample(indices[indptr[row] : indptr[row + 1]], values[indptr[row] : indptr[row + 1]], own)
        for at in range(count):
            inverses[at] = 1 / (lengths[own[at]] + 1e-12)
        for place in range(items.shape[1] if count else 0):
            item = items[row, place]
            if item >= len(vectors) or lengths[item] == 0:
                continue
            for at in range(0, count, 4):
                found = _four_dots(vectors, own[at], own[at + 1], own[at + 2], own[at + 3], vectors[item])
                dots[at], dots[at + 1], dots[at + 2], dots[at + 3] = found
            largest = total = squares = 0.0
            for at in range(count):
                cosine = float(dots[at] * inverses[at]) / lengths[item]
                largest, total, squares = max(largest, cosine), total + cosine, squares + cosine * cosine
            out[0, row, place], out[1, row, place] = largest, total / count
            out[2, row, place] = np.sqrt(max(squares / count - (total / count) ** 2, 0.0))


@helper
def _sample(indices: Ints, values: Floats, out: Ints) -> int:
    """Fill `out` evenly with indices whose values are positive, and then with zeros. Returns how many."""
    positive = met = count = 0
    for at in range(len(values)):
        positive += int(values[at] > 0)
    for at in range(len(out)):
        out[at] = 0
    for at in range(len(values)):
        if values[at] > 0:
            if met * len(out) >= count * positive and count < len(out):
                out[count] = indices[at]
                count += 1
            met += 1
    return count


@inline
def _four_dots(vectors: Floats, a: int, b: int, c: int, d: int, x: Floats) -> Scalar:
    at_a = at_b = at_c = at_d = np.float32(0)
    for k in range(len(x)):
        at_a += vectors[a, k] * x[k]
        at_b += vectors[b, k] * x[k]
        at_c += vectors[c, k] * x[k]
        at_d += vectors[d, k] * x[k]
    return at_a, at_b, at_c, at_d


@kernel
def _on_grid(vectors: Floats) -> Floats:
    rounded = np.empty(vectors.shape, np.float32)
    for row in range(len(vectors)):
        squares = np.float32(1e-24)
        for k in range(vectors.shape[1]):
            squares += vectors[row, k] * vectors[row, k]
        exponent = np.float32(np.sqrt(squares) * np.float32(1.01)).view(np.int32) >> 23
        step = np.int32((exponent - 11) << 23).view(np.float32)
        for k in range(vectors.shape[1]):
            rounded[row, k] = np.rint(vectors[row, k] / step) * step
    return rounded


@helper
def _add_rows(indices: Ints, weights: Floats, vectors: Floats, total: Floats) -> None:
    """total += Σ weight · vector, four at a time, so that `total` is read and written less."""
    whole = len(indices) - len(indices) % 4
    for at in range(0, whole, 4):
        a, b, c, d = indices[at], indices[at + 1], indices[at + 2], indices[at + 3]
        wa, wb, wc, wd = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
        for k in range(len(total)):
            total[k] += wa * vectors[a, k] + wb * vectors[b, k] + wc * vectors[c, k] + wd * vectors[d, k]
    for at in range(whole, len(indices)):
        a, wa = indices[at], weights[at]
        for k in range(len(total)):
            total[k] += wa * vectors[a, k]


@kernel
def _weighted_sums(indptr: Longs, indices: Ints, values: Floats, vectors: Floats, out: Floats) -> None:
    for row in range(len(indptr) - 1):
        start, stop = indptr[row], indptr[row + 1]
        _add_rows(indices[start:stop], values[start:stop], vectors, out[row])


@helper
def _add_projections(
    indices: Ints, scales: Floats, shifts: Floats, keep: np.float32, vectors: Floats, x: Floats, total: Floats
) -> None:
    """total += Σ (scale · vector·x - keep · shift) · vector, while each vector is still in the cache."""
    last, zero = len(indices) - 1, np.float32(0)
    for at in range(0, len(indices), 4):
        second, third, fourth = min(at + 1, last), min(at + 2, last), min(at + 3, last)
        a, b, c, d = indices[at], indices[second], indices[third], indices[fourth]
        wa, wb, wc, wd = _four_dots(vectors, a, b, c, d, x)
        wa = scales[at] * wa - keep * shifts[at]
        wb = scales[second] * wb - keep * shifts[second] if at + 1 <= last else zero
        wc = scales[third] * wc - keep * shifts[third] if at + 2 <= last else zero
        wd = scales[fourth] * wd - keep * shifts[fourth] if at + 3 <= last else zero
        for k in range(len(x)):
            total[k] += wa * vectors[a, k] + wb * vectors[b, k] + wc * vectors[c, k] + wd * vectors[d, k]


@kernel
def _least_squares(
    indptr: Longs,
    indices: Ints,
    confidence: Floats,
    targets: Floats,
    ridge: Floats,
    vectors: Floats,
    spectrum: Floats,
    steps: int,
    solutions: Floats,
    scratch: Floats,
) -> None:
    size = len(spectrum)
    diagonal, residual, direction, image = scratch[0], scratch[1], scratch[2], scratch[3]
    one, zero = np.float32(1), np.float32(0)
    for row in range(len(indptr) - 1):
        start, stop = indptr[row], indptr[row + 1]
        met, scales, shifts = indices[start:stop], confidence[start:stop], targets[start:stop]
        x = solutions[row]
        for k in range(size):
            diagonal[k] = spectrum[k] + ridge[row]
            residual[k] = diagonal[k] * x[k]
            direction[k] = zero
        _add_projections(met, scales, shifts, one, vectors, x, residual)
        before, enough = one, zero
        for step in range(steps):
            error = zero
            for k in range(size):
                error += residual[k] * residual[k] / diagonal[k]
            if step == 0:
                enough = error * np.float32(1e-9)
            if error <= enough or error < 1e-30:
                break
            for k in range(size):
                direction[k] = residual[k] / diagonal[k] + error / before * direction[k]
                image[k] = diagonal[k] * direction[k]
            _add_projections(met, scales, shifts, zero, vectors, direction, image)
            curvature = zero
            for k in range(size):
                curvature += direction[k] * image[k]
            for k in range(size):
                x[k] -= error / curvature * direction[k]
                residual[k] -= error / curvature * image[k]
            before = error


@kernel
def _paired_dots(indptr: Longs, indices: Ints, left: Floats, right: Floats, out: Floats) -> None:
    for row in range(len(indptr) - 1):
        for at in range(indptr[row], indptr[row + 1]):
            dot, other = np.float32(0), indices[at]
            for k in range(left.shape[1]):
                dot += left[row, k] * right[other, k]
            out[at] = dot
