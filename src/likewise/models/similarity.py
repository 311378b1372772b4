"""The neighbour models' similarities: each a reweighting before a sparse product and a formula after it.

The same code compares users (the rows of a users-by-items matrix) and items (its columns).
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Array, Floats
from likewise.kernels.product import COSINE, EUCLIDEAN, JACCARD, Formula
from likewise.kernels.rows import Rows
from likewise.models.base import Model, Search
from likewise.models.settings import Range
from likewise.storage.parts import stored
from likewise.workers.threads import Workers

Similarity = Literal["cosine", "pearson", "jaccard", "dot", "euclidean", "bm25", "random-walk"]
Votes = Literal["signed", "raw"]

_BM25_SATURATION, _BM25_LENGTH = 1.2, 0.75
_WALK_DAMPING = 0.5  # RP3beta's beta: how hard the walk's end is marked down for being popular


class NeighbourModel(Model):
    """The settings that user and item neighbours share."""

    fits_in_tiles: ClassVar = True
    search: ClassVar[Search] = {
        "k": Range(10, 1000, log=True),
        "similarity": ("cosine", "jaccard", "bm25", "random-walk"),
        "shrink": Range(0.1, 500.0, log=True),
    }

    k: Annotated[int, Field(ge=1)] = 100
    similarity: Similarity = "cosine"
    votes: Votes = "signed"


def votes_of(histories: Interactions, votes: Votes) -> Rows:
    return histories.raw if votes == "raw" else histories.votes


def imagined_neighbours(shrink: float) -> float:
    """In a predicted rating, the baseline counts as much as this many neighbours of average similarity."""
    return shrink / 5


def floor_of(votes: Votes) -> float:
    """The textbook keeps opposites among the k nearest. By default they are no neighbours."""
    return -np.inf if votes == "raw" else 0.0


def _compared(histories: Interactions, similarity: Similarity, signed: bool) -> Rows:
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
    """A similarity between users over their items, or between items over their users."""

    similarity: Similarity
    shrink: float
    of_users: bool
    signed: bool
    n_users: int
    degrees: Floats  # each item's number of users, where the similarity needs it; then 1, for newer items
    n_pairs: int

    @classmethod
    def fit(
        cls,
        similarity: Similarity,
        shrink: float,
        interactions: Interactions,
        workers: Workers,
        *,
        of_users: bool,
        signed: bool,
    ) -> "Measure":
        seen, degrees = interactions.seen, np.empty(0)
        if similarity in ("bm25", "random-walk"):
            degrees = workers.summed(lambda tile: seen.take(tile).column_counts(), seen.indptr)
        padded = np.append(degrees, 1).clip(min=1).astype(np.float32)
        return cls(similarity, shrink, of_users, signed, seen.height, padded, len(seen.indices))

    def weighted(self, histories: Interactions) -> Rows:
        """Users by items, such that dot products are the similarity's numerator."""
        matrix = _compared(histories, self.similarity, self.signed)
        if self.similarity not in ("bm25", "random-walk"):
            return matrix
        of_user = np.repeat(matrix.lengths.astype(np.float32), matrix.lengths)
        of_item = self.degrees.take(matrix.indices, mode="clip")
        own, shared = (of_user, of_item) if self.of_users else (of_item, of_user)
        if self.similarity == "random-walk":
            return matrix.with_values(matrix.data / np.sqrt(shared))
        count = self.n_users if self.of_users else matrix.width
        damping = 1 + _BM25_SATURATION * (
            1 - _BM25_LENGTH + _BM25_LENGTH * own * count / max(self.n_pairs, 1)
        )
        return matrix.with_values(matrix.data * np.log1p(count / shared) * (1 + _BM25_SATURATION) / damping)

    def masses(self, weighted: Rows) -> Array:
        """Each user's or item's sum of squares; for a random walk, its count."""
        counted = weighted.with_values(None) if self.similarity == "random-walk" else weighted.squared()
        return counted.row_sums() if self.of_users else counted.column_sums()

    def sizes(self, masses: Array) -> Floats:
        """As `formula` needs them."""
        return (np.sqrt(masses) if self.similarity in ("cosine", "pearson") else masses).astype(np.float32)

    def neighbour_norms(self, sizes: Floats) -> Floats:
        """A walk between users ends at the neighbour, so that is the end to mark down."""
        return sizes**_WALK_DAMPING if self.similarity == "random-walk" and self.of_users else sizes

    def formula(self, sizes: Floats, neighbour_norms: Floats) -> Formula:
        """For the similarity of some entities to their possible neighbours."""
        match self.similarity:
            case "jaccard":
                return Formula(JACCARD, sizes, neighbour_norms, float(self.shrink))
            case "euclidean":
                return Formula(EUCLIDEAN, sizes, neighbour_norms)
            case "random-walk" if not self.of_users:  # from a neighbour, through a user, to the item
                return Formula(COSINE, sizes**_WALK_DAMPING, neighbour_norms, float(self.shrink))
            case "cosine" | "pearson" | "random-walk":
                return Formula(COSINE, sizes, neighbour_norms, float(self.shrink))
        return Formula()
