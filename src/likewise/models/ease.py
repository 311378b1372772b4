"""EASE: a ridge regression of every item on all the others (Steck, 2019)."""

from dataclasses import dataclass
from math import isqrt
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from likewise.data.interactions import Interactions
from likewise.errors import SettingsError
from likewise.kernels.factors import unit, weighted_sums
from likewise.kernels.jit import Floats, Ints
from likewise.kernels.product import entries_at, product
from likewise.kernels.rows import Rows
from likewise.kernels.select import top_of_dense
from likewise.models.base import Contribution, Model, Scorer
from likewise.models.context import Context, Queries, Training
from likewise.models.interest import attraction, from_items, interest, noise_level, widened
from likewise.models.settings import Range
from likewise.models.spectrum import damped, directions, eigen, multiply
from likewise.storage.parts import stored
from likewise.workers.threads import Workers, report, spans

_TASK = "Regressing items"
_TILE = 256
_LARGEST_GROUP = 4000  # past this, a group's inverse costs far more time than it gains in accuracy
_KEPT = 200  # weights for each item, where they are found in groups


@stored
@dataclass(frozen=True, eq=False)
class ItemWeights(Scorer):
    """What each item in a history (a row) adds to the score of every item (a column)."""

    weights: Floats | Rows

    @property
    def n_items(self) -> int:
        return self.weights.width if isinstance(self.weights, Rows) else len(self.weights)

    def times(self, rows: Rows) -> Floats:
        weights = self.weights
        return product(rows, weights) if isinstance(weights, Rows) else weighted_sums(rows, weights)

    def shares(self, row: Rows, items: Ints) -> Floats:
        """What each item of one history adds to the score of each of `items`: a row a history item."""
        if isinstance(self.weights, Rows):
            found = entries_at(self.weights, row.indices, items)
        else:
            fitted = items < self.n_items
            found = self.weights[np.ix_(row.indices, items * fitted)] * fitted
        shares: Floats = found * row.data[:, None]
        return shares

    def scores(self, queries: Queries, context: Context) -> Floats:
        return widened(self.times(interest(queries.histories, self.n_items)), context.n_items)

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        row = interest(query.histories, self.n_items)
        return from_items(row.indices, self.shares(row, items))

    def describe(self) -> list[str]:
        if not isinstance(self.weights, Rows):
            return []
        return ["The items outgrow `memory_mb`, so each was regressed only on a group of related ones."]


class EASE(Model):
    """With P = (XᵀX + regularization · I)⁻¹, item i adds −P[i, j] / P[j, j] to the score of item j ≠ i.

    That takes 4 bytes for each pair of items. Past `memory_mb`, the same is solved within groups of related
    items. Left as None, `regularization` follows from the data's level of noise.
    """

    name: ClassVar[str] = "ease"
    search: ClassVar[dict[str, Range | tuple[object, ...]]] = {"regularization": Range(1.0, 1e4, log=True)}

    regularization: Annotated[float, Field(ge=1e-3, le=1e12)] | None = None
    memory_mb: Annotated[int, Field(ge=1)] = 2048

    def fit(self, training: Training) -> ItemWeights:
        matrix, workers = attraction(training.interactions), training.workers
        penalty = self.regularization or 1.5 * noise_level(matrix) ** 2
        budget = self.memory_mb * 2**20
        if 4 * matrix.width**2 <= budget:
            return ItemWeights(regress(matrix.transposed(workers), penalty, workers, _TASK))
        size = min(isqrt(budget // 16), _LARGEST_GROUP)
        kept = min(max(budget // (32 * matrix.width), 1), _KEPT)
        places = directions(damped(matrix, 0.5, 0.5)[0], 16, workers, training.seed)[1]
        at_once = Workers(min(workers.threads, max(budget // (16 * size**2), 1)))
        return ItemWeights(regress_in_groups(matrix, penalty, places, size, kept, at_once))

    def memory_needed(self, interactions: Interactions) -> int:
        seen = interactions.seen
        return min(4 * seen.width**2, self.memory_mb * 2**20) + 24 * len(seen.indices) + 64 * seen.height


def regress(by_item: Rows, penalty: float, workers: Workers, task: str = "") -> Floats:
    """The exact weights, from a row of users for each item."""
    by_user = by_item.transposed(workers)
    if 3 * np.count_nonzero(by_user.lengths) < by_item.height:
        # Few users: penalty · P = I − Xᵀ (XXᵀ + penalty · I)⁻¹ X needs only their inverse.
        by_user = by_user.take(np.flatnonzero(by_user.lengths))
        by_item = by_user.transposed(workers)
        half = multiply(by_item, _inverse(by_user, by_item, penalty, workers, task), workers)
        inverse = multiply(by_item, np.ascontiguousarray(half.T), workers)
        inverse[np.diag_indices_from(inverse)] -= 1
    else:
        inverse = _inverse(by_item, by_user, penalty, workers, task)
    diagonal = inverse.diagonal()
    inverse *= np.float32(-1) / np.where(diagonal == 0, np.float32(np.inf), diagonal)
    np.fill_diagonal(inverse, 0)
    return inverse


def _inverse(rows: Rows, columns: Rows, penalty: float, workers: Workers, task: str) -> Floats:
    """(rows @ columns + penalty · I)⁻¹ for a matrix and its transpose, in one array throughout.

    By sweeps over the lower triangle: half the arithmetic of a general inverse, all in matrix products.
    LAPACK needs no less, and holds the GIL throughout, so that neither other threads nor Ctrl-C get a turn.
    """
    square, tiles = np.empty((rows.height, rows.height), np.float32), spans(rows.height, _TILE)

    def count(tile: slice) -> None:
        square[tile] = product(rows.take(tile), columns)

    def mirror(tile: slice) -> None:
        square[tile, : tile.stop] *= -1
        for other in spans(tile.start, _TILE):
            square[other, tile] = square[tile, other].T

    workers.map(count, tiles)
    square[np.diag_indices_from(square)] += penalty
    with Workers(1).bound():
        for done, pivot in enumerate(tiles, 1):
            _sweep(square, pivot, tiles, workers)
            report(task, done, len(tiles))
    workers.map(mirror, tiles)
    return square


def _sweep(square: Floats, pivot: slice, tiles: list[slice], workers: Workers) -> None:
    """One step of symmetric Gauss-Jordan. After one for every tile, the lower tiles hold −inverse."""
    from scipy.linalg.lapack import spotrf, strtri

    root, failed = spotrf(square[pivot, pivot], lower=True)
    if failed:
        raise SettingsError("EASE's regularization is too small for this data. Raise it.")
    undo = strtri(root, lower=True)[0]
    panel = np.empty((len(square), len(undo)), np.float32)
    others = [tile for tile in reversed(tiles) if tile != pivot]  # the longest rows first

    def crossing(tile: slice) -> Floats:
        return square[tile, pivot] if tile.start > pivot.start else square[pivot, tile].T

    def whiten(tile: slice) -> None:
        panel[tile] = crossing(tile) @ undo.T
        crossing(tile)[:] = panel[tile] @ undo

    def update(tile: slice) -> None:
        for part in (slice(0, min(pivot.start, tile.stop)), slice(pivot.stop, tile.stop)):
            square[tile, part] -= panel[tile] @ panel[part].T

    workers.map(whiten, others)
    workers.map(update, others)
    square[pivot, pivot] = -undo.T @ undo


def regress_in_groups(
    matrix: Rows, penalty: float, places: Floats, size: int, kept: int, workers: Workers
) -> Rows:
    """Regress each item on the `size` items around its group, and keep its heaviest weights.

    `places` has a vector for each item, by which they are grouped.
    """
    by_item, whole = matrix.transposed(workers), matrix.to_scipy()
    groups = _halved(np.flatnonzero(by_item.lengths).astype(np.int32), unit(places), size * 3 // 4, size)
    fame = np.sqrt(np.maximum(by_item.lengths, 1))
    within = workers if len(groups) == 1 else Workers(1)

    def solve(group: Ints) -> Rows:
        ties = by_item.take(group).column_sums().astype(np.float32) @ whole / fame
        ties[group] = 0
        around = np.argsort(-ties, kind="stable")[: min(size - len(group), np.count_nonzero(ties))]
        members = np.concatenate([group, around]).astype(np.int32)
        weights = regress(by_item.take(members), penalty, within)[:, : len(group)].T
        heaviest = top_of_dense(np.abs(weights, order="C"), kept, floor=0.0).to_rows(len(members))
        values = weights[heaviest.owners(), heaviest.indices]
        return Rows(heaviest.indptr, members[heaviest.indices], values, matrix.width)

    with Workers(1).bound():
        found = workers.map(solve, groups, _TASK)
    sources = Rows.stack(found).transposed(workers)
    return Rows(sources.indptr, np.concatenate(groups)[sources.indices], sources.values, matrix.width)


def _halved(items: Ints, places: Floats, most: int, whole: int = 0) -> list[Ints]:
    """Cut items across their widest spread until no group has more than `most`, or all fit in `whole`."""
    if len(items) <= max(most, whole):
        return [items]
    centred = places[items] - places[items].mean(axis=0)
    order = np.argsort(centred @ eigen(centred.T @ centred)[1][:, 0], kind="stable")
    count = -(-len(items) // most)
    cut = len(items) * (count // 2) // count
    return _halved(items[order[:cut]], places, most) + _halved(items[order[cut:]], places, most)
