"""Implicit matrix factorisation, by alternating least squares."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from likewise.data.interactions import Interactions
from likewise.kernels.factors import dots, least_squares, lengths_of, on_grid, unit
from likewise.kernels.jit import Floats, Ints
from likewise.kernels.rows import Rows
from likewise.models.base import Contribution, Model, Scorer
from likewise.models.context import Context, Queries, Training
from likewise.models.interest import (
    attraction,
    from_items,
    interest,
    noise_level,
    proportions,
    vectors_of,
    widened,
)
from likewise.models.settings import Range
from likewise.models.spectrum import eigen, gram, rotate
from likewise.storage.parts import stored
from likewise.workers.threads import Workers, report, spans

_FIT_STEPS = 2  # of conjugate gradients, from the last round's answer
_QUERY_STEPS = 30  # from nothing; it stops once it has the answer


@stored
@dataclass(frozen=True, eq=False)
class Factors(Scorer):
    """Items' vectors, turned so that their Gram matrix is diagonal. A user's is solved for when asked."""

    vectors: Floats
    spectrum: Floats  # that diagonal
    confidence: float
    ridge: float  # the penalty on a vector with no pairs
    ridge_per_pair: float

    def check(self) -> None:
        if self.vectors.shape[1:] != self.spectrum.shape:
            raise ValueError("the factors and their spectrum do not agree")

    def improve(self, rows: Rows, x: Floats, steps: int) -> None:
        """Move each row's vector in `x` toward the one that best explains that row."""
        confidence, targets, ridge = self._terms(rows)
        least_squares(rows.with_values(confidence), targets, ridge, self.vectors, self.spectrum, steps, x)

    def _terms(self, rows: Rows) -> tuple[Floats, Floats, Floats]:
        values = rows.data
        weighted = np.float32(self.confidence) * values
        ridge = (self.ridge + self.ridge_per_pair * rows.lengths).astype(np.float32)
        return np.abs(weighted), weighted + np.minimum(values, np.float32(1)), ridge

    def tastes(self, rows: Rows, steps: int = _QUERY_STEPS) -> Floats:
        x = np.zeros((rows.height, len(self.spectrum)), np.float32)
        self.improve(rows, x, steps)
        return x

    def shares(self, row: Rows, vectors: Floats) -> Floats:
        """What each item of one history adds to the score of each of `vectors`: a row an item."""
        confidence, targets, ridge = self._terms(row)
        met = self.vectors[row.indices].astype(np.float64)
        system = (met.T * confidence) @ met + np.diag(self.spectrum + ridge[0])
        shares: Floats = (targets[:, None] * met @ np.linalg.solve(system, vectors.T)).astype(np.float32)
        return shares

    def scores(self, queries: Queries, context: Context) -> Floats:
        tastes = self.tastes(interest(queries.histories, len(self.vectors)))
        return widened(dots(on_grid(tastes), self.vectors), context.n_items)

    def similar(self, items: Ints, context: Context) -> Floats:
        """Cosines, shrunk for the short vectors of items that few have met."""
        return widened(
            dots(on_grid(unit(vectors_of(items, self.vectors))), self.vectors) / self._norms, context.n_items
        )

    @cached_property
    def lengths(self) -> Floats:
        return lengths_of(self.vectors)

    @cached_property
    def _norms(self) -> Floats:
        return self.lengths + np.float32(0.25 * self.lengths.mean() + 1e-12)

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        row = interest(query.histories, len(self.vectors))
        vectors = vectors_of(items, self.vectors)
        shares = self.shares(row, vectors)
        rounding = vectors @ on_grid(self.tastes(row))[0] - shares.sum(axis=0)
        return from_items(row.indices, shares + rounding * proportions(shares))


class ALS(Model):
    """Minimises Σ (1 + confidence · interest) (met − user·item)² over every user and item, plus a penalty.

    The penalty on a vector is `regularization` on average, and grows with the weight of its pairs. Left as
    None, `confidence` follows from how sparse the data is, and `regularization` from its level of noise.
    """

    name: ClassVar[str] = "als"
    search: ClassVar[dict[str, Range | tuple[object, ...]]] = {
        "factors": Range(16, 256, log=True),
        "regularization": Range(1.0, 1000.0, log=True),
        "confidence": Range(0.5, 200.0, log=True),
    }

    factors: Annotated[int, Field(ge=1, le=2048)] = 64
    regularization: Annotated[float, Field(ge=1e-6, le=1e9)] | None = None
    confidence: Annotated[float, Field(ge=0, le=1e6)] | None = None
    iterations: Annotated[int, Field(ge=1, le=1000)] = 8

    def fit(self, training: Training) -> Factors:
        return self.factorise(attraction(training.interactions), training.workers, training.seed)

    def memory_needed(self, interactions: Interactions) -> int:
        seen = interactions.seen
        return 4 * self.factors * (seen.height + 2 * seen.width) + 24 * len(seen.indices)

    def strengths(self, matrix: Rows) -> tuple[float, float]:
        """`confidence` and `regularization`, with the data's own where they were left open."""
        cells = np.count_nonzero(matrix.lengths) * np.count_nonzero(matrix.column_counts())
        sparsity = cells / max(matrix.row_sums().sum(), 1)
        confidence = min(0.5 * float(np.sqrt(sparsity)), 100) if self.confidence is None else self.confidence
        return confidence, self.regularization or 0.55 * (1 + confidence) * noise_level(matrix)

    def factorise(self, matrix: Rows, workers: Workers, seed: int, start: Floats | None = None) -> Factors:
        """`start` holds item vectors to go on from."""
        confidence, penalty = self.strengths(matrix)
        by_item = matrix.transposed(workers)
        users = np.zeros((matrix.height, self.factors), np.float32)
        items = np.random.default_rng(seed).standard_normal((matrix.width, self.factors), np.float32)
        items *= np.float32(0.1 / np.sqrt(self.factors))
        items = items if start is None else start.copy()

        def fixing(vectors: Floats, rows: Rows) -> tuple[Factors, Floats]:
            spectrum, axes = eigen(gram(vectors, workers))
            rotate(vectors, axes, workers)
            width = max(rows.width, 1)
            share = penalty / (width + confidence * len(rows.indices) / max(rows.height, 1))
            return Factors(vectors, spectrum, confidence, share * width, share * confidence), axes

        def solve(rows: Rows, x: Floats, other: Floats, steps: int) -> None:
            fixed, axes = fixing(other, rows)

            def improve(block: slice) -> None:
                part = rows.take(block)
                x[block] = x[block] @ axes * (part.lengths > 0)[:, None]
                fixed.improve(part, x[block], steps)

            workers.map(improve, spans(rows.height, 512 if rows.height < 50_000 else 4096))

        with Workers(1).bound():
            for done in range(self.iterations):
                solve(matrix, users, items, _FIT_STEPS + 2 * (done == 0))
                solve(by_item, items, users, _FIT_STEPS)
                report("Factorising", done + 1, self.iterations)
            return replace(fixing(items, matrix)[0], vectors=on_grid(items))
