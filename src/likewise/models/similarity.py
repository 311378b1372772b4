"""The similarities of the neighbour models. Each is a reweighting before a sparse product and a formula after.

The same code compares users (the rows of a users-by-items matrix) and items (its columns).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Array, Floats
from likewise.kernels.product import COSINE, EUCLIDEAN, JACCARD, Formula
from likewise.kernels.rows import Rows
from likewise.storage.parts import stored

Similarity = Literal["cosine", "pearson", "jaccard", "dot", "euclidean", "bm25", "random-walk"]
Votes = Literal["signed", "raw"]

_BM25_SATURATION, _BM25_LENGTH = 1.2, 0.75
_WALK_DAMPING = 0.5  # RP3beta's beta: how hard the walk's end is marked down for being popular


def votes_of(histories: Interactions, votes: Votes) -> Rows:
    return histories.raw if votes == "raw" else histories.votes


def floor_of(votes: Votes) -> float:
    """The textbook keeps opposites among the k nearest. By default they are no neighbours."""
    return -np.inf if votes == "raw" else 0.0


def compared_values(histories: Interactions, similarity: Similarity, *, signed: bool) -> Rows:
    """What a similarity looks at. `signed` puts likes and dislikes in place of having met."""
    if similarity == "pearson":
        return _centred(histories)
    if similarity in ("dot", "euclidean"):
        return histories.votes if signed else histories.raw
    if signed and histories.vote is not None:
        return histories.seen.with_values(np.sign(histories.vote))
    return histories.seen


def _centred(histories: Interactions) -> Rows:
    """Ratings less their user's mean; amounts, where the data has no ratings. Unrated pairs are 0."""
    values = histories.filled("rating") if histories.scale.rated else histories.raw.data
    known = ~np.isnan(values)
    totals = histories.seen.with_values(np.where(known, values, 0)).row_sums()
    means = totals / np.maximum(histories.seen.with_values(known).row_sums(), 1)
    return histories.seen.with_values(np.where(known, values - np.repeat(means, histories.seen.lengths), 0))


@stored
@dataclass(frozen=True, eq=False)
class Measure:
    """A similarity between entities (users or items) over the features that they share (items or users)."""

    similarity: Similarity
    shrink: float
    by_row: bool  # whether the entities are the matrix's rows
    feature_weights: Floats | None
    mean_length: float

    @classmethod
    def fit(cls, similarity: Similarity, shrink: float, matrix: Rows, *, by_row: bool) -> "Measure":
        n_entities = matrix.height if by_row else matrix.width
        weights = None
        if similarity in ("bm25", "random-walk"):
            degrees = np.append(np.maximum(matrix.column_counts() if by_row else matrix.lengths, 1), 1)
            weights = np.log1p(n_entities / degrees) if similarity == "bm25" else degrees**-0.5
            weights = weights.astype(np.float32)
        return cls(similarity, shrink, by_row, weights, len(matrix.indices) / max(n_entities, 1))

    def weighted(self, matrix: Rows) -> Rows:
        if self.feature_weights is None:
            return matrix
        entities, features = (matrix.owners(), matrix.indices)[:: 1 if self.by_row else -1]
        values = matrix.data * self.feature_weights.take(features, mode="clip")
        if self.similarity == "bm25":
            length = self._sums(matrix.with_values(None)) / max(self.mean_length, 1e-9)
            damping = 1 + _BM25_SATURATION * (1 - _BM25_LENGTH + _BM25_LENGTH * length)
            values *= ((1 + _BM25_SATURATION) / damping).astype(np.float32)[entities]
        return matrix.with_values(values)

    def sizes(self, weighted: Rows) -> Floats:
        """Each entity's size, as `formula` needs it."""
        counted = weighted.with_values(None) if self.similarity == "random-walk" else weighted.squared()
        sums = self._sums(counted)
        return (np.sqrt(sums) if self.similarity in ("cosine", "pearson") else sums).astype(np.float32)

    def formula(self, sizes: Floats, neighbour_sizes: Floats) -> Formula:
        """For the similarity of some entities to their possible neighbours."""
        match self.similarity:
            case "cosine" | "pearson":
                return Formula(COSINE, sizes, neighbour_sizes, float(self.shrink))
            case "jaccard":
                return Formula(JACCARD, sizes, neighbour_sizes, float(self.shrink))
            case "euclidean":
                return Formula(EUCLIDEAN, sizes, neighbour_sizes)
            case "random-walk" if self.by_row:  # from the user, through an item, to a neighbour
                return Formula(COSINE, sizes, neighbour_sizes**_WALK_DAMPING, float(self.shrink))
            case "random-walk":  # from a neighbour in the history, through a user, to the item
                return Formula(COSINE, sizes**_WALK_DAMPING, neighbour_sizes, float(self.shrink))
        return Formula()

    def _sums(self, matrix: Rows) -> Array:
        return matrix.row_sums() if self.by_row else matrix.column_sums()
