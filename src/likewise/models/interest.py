"""How the linear and factor models read a history: one number a pair."""

from itertools import repeat
from typing import Literal

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Floats, Ints
from likewise.kernels.rows import Rows
from likewise.models.base import Contribution

# Choosing an item says much about a person, even one who then rates it middling or poor.
_MIDDLING = np.float32(0.5)
_DISLIKE = np.float32(0.25)


def interest(histories: Interactions, n_items: int) -> Rows:
    """Likes at their vote, middling ratings at half, dislikes a little against; only the first `n_items`."""
    votes = histories.vote
    if votes is not None:
        middling = _MIDDLING if histories.scale.rated else np.float32(0)
        votes = np.where(votes > 0, votes, np.where(votes < 0, _DISLIKE * votes, middling))
    return narrowed_to(histories.seen.with_values(votes), n_items)


def narrowed_to(rows: Rows, width: int) -> Rows:
    """Without the items that were added after a fit."""
    if rows.width > width and rows.indices.max(initial=-1) >= width:
        rows = rows.keep(rows.indices < width)
    return rows if rows.width == width else Rows(rows.indptr, rows.indices, rows.values, width)


def widened(scores: Floats, n_items: int) -> Floats:
    """With zeros for the items that were added after a fit."""
    return scores if scores.shape[1] == n_items else np.pad(scores, ((0, 0), (0, n_items - scores.shape[1])))


def vectors_of(items: Ints, vectors: Floats) -> Floats:
    """Zeros for the items that were added after a fit."""
    found = np.zeros((len(items), vectors.shape[1]), np.float32)
    fitted = items < len(vectors)
    found[fitted] = vectors[items[fitted]]
    return found


def from_items(
    history: Ints, shares: Floats, kind: Literal["item", "content"] = "item"
) -> list[list[Contribution]]:
    """`shares` has a row for each item of the history, and a column for each score."""
    return [
        list(map(Contribution, column[some].tolist(), repeat(kind), history[some].tolist()))
        for column, some in zip(shares.T, shares.T != 0, strict=True)
    ]


def proportions(amounts: Floats) -> Floats:
    """Each row's share of its column, by size."""
    sizes = np.abs(amounts)
    shares: Floats = sizes / np.maximum(sizes.sum(axis=0), np.float32(1e-30))
    return shares


def attraction(interactions: Interactions) -> Rows:
    """What there is to learn from: the pairs with some interest."""
    pairs = interest(interactions, interactions.seen.width)
    return pairs if pairs.values is None else pairs.keep(pairs.values > 0)


def noise_level(matrix: Rows) -> float:
    """The largest singular value that chance alone would give a matrix this full: the scale of a penalty.

    It is lowered on a handful of pairs, where the true figure would leave nothing to recommend from.
    """
    pairs = len(matrix.indices)
    energy = pairs if matrix.values is None else float(np.square(matrix.values).sum(dtype=np.float64))
    users, items = int(np.count_nonzero(matrix.lengths)), int(np.count_nonzero(matrix.column_counts()))
    edge = np.sqrt(energy / max(users, 1)) + np.sqrt(energy / max(items, 1))
    return max(float(edge) * pairs / (pairs + 100), 0.05)
