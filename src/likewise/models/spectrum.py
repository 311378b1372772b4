"""The main directions in which a sparse matrix's columns vary together."""

import numpy as np

from likewise.kernels.factors import weighted_sums
from likewise.kernels.jit import Floats
from likewise.kernels.rows import Rows
from likewise.workers.threads import Workers, spans

BLOCK = 2048  # rows at a time. Fixed, so that sums come out the same on any number of threads


def multiply(rows: Rows, vectors: Floats, workers: Workers) -> Floats:
    """`rows @ vectors`."""
    out = np.empty((rows.height, vectors.shape[1]), np.float32)

    def fill(block: slice) -> None:
        out[block] = weighted_sums(rows.take(block), vectors)

    workers.map(fill, spans(rows.height, BLOCK))
    return out


def gram(vectors: Floats, workers: Workers) -> Floats:
    """`vectors.T @ vectors`."""
    total = np.zeros((vectors.shape[1],) * 2, np.float32)
    for part in workers.stream(lambda block: vectors[block].T @ vectors[block], spans(len(vectors), BLOCK)):
        total += part
    return total


def rotate(vectors: Floats, by: Floats, workers: Workers) -> None:
    """`vectors @= by`, with no second copy."""

    def turn(block: slice) -> None:
        vectors[block] = vectors[block] @ by

    workers.map(turn, spans(len(vectors), BLOCK))


def eigen(symmetric: Floats) -> tuple[Floats, Floats]:
    """Values and vectors, largest first."""
    values, vectors = np.linalg.eigh(symmetric.astype(np.float64))
    return np.maximum(values[::-1], 0).astype(np.float32), vectors[:, ::-1].astype(np.float32, order="C")


def damped(matrix: Rows, by_row: float, by_column: float) -> tuple[Rows, Floats]:
    """Each entry over powers of its row's and its column's count, and what each column was multiplied by.

    The busiest users and the best-known items then no longer decide every direction.
    """
    rows = np.maximum(matrix.lengths, 1).astype(np.float32) ** np.float32(-by_row)
    columns = np.maximum(matrix.column_counts(), 1).astype(np.float32) ** np.float32(-by_column)
    return matrix.with_values(matrix.scaled(rows).data * columns[matrix.indices]), columns


def directions(
    matrix: Rows, rank: int, workers: Workers, seed: int, start: Floats | None = None, rounds: int = 3
) -> tuple[Floats, Floats]:
    """The top eigenvalues of `matrix.T @ matrix`, and its eigenvectors as columns, by subspace iteration.

    `start`, the answer for nearly the same matrix, saves rounds. Directions past the matrix's rank are zeros.
    """
    by_column = matrix.transposed(workers)
    basis = np.random.default_rng(seed).standard_normal((matrix.width, rank), np.float32)
    if start is not None:  # a little noise lets in the columns that were empty then
        basis *= np.float32(0.1 / np.sqrt(max(matrix.width, 1)))
        basis += start
    shift = np.float32(0)
    with Workers(1).bound():
        for done in range(rounds):
            image = multiply(by_column, multiply(matrix, basis, workers), workers)
            basis *= shift
            basis = np.subtract(image, basis, out=image)
            squares, axes = eigen(gram(basis, workers))
            sizes = np.sqrt(squares)
            real = sizes > 1e-3 * sizes[0]
            rotate(basis, axes * (real / np.maximum(sizes, np.float32(1e-20))), workers)
            if done and real[-1]:  # centring the unwanted eigenvalues on 0 makes them fade sooner
                shift = (shift + sizes[-1]) / np.float32(2)
        values, axes = eigen(gram(multiply(matrix, basis, workers), workers))
        rotate(basis, axes, workers)
    return values, basis
