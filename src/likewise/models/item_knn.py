"""Item-based collaborative filtering."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, ClassVar, Self

from pydantic import Field

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.means import shared_means
from likewise.kernels.neighbours import nearest_columns
from likewise.kernels.product import entries_at, product, top_of_product, with_long_rows_filled
from likewise.kernels.rows import Rows
from likewise.kernels.select import Top
from likewise.models.base import Contribution, Scorer
from likewise.models.context import Context, Queries, Training
from likewise.models.interest import from_items
from likewise.models.similarity import (
    Measure,
    NeighbourModel,
    floor_of,
    imagined_neighbours,
    votes_of,
)
from likewise.storage.parts import stored
from likewise.workers.threads import Workers


class ItemKNN(NeighbourModel):
    """score(u, x) = Σ sim(x, y) · vote(u, y), over the `k` items y nearest to x.

    `shrink` is added to the similarity's denominator, so that one shared user cannot make two items twins.
    """

    name: ClassVar = "item-knn"

    shrink: Annotated[float, Field(ge=0)] = 20.0

    def fit(self, training: Training) -> "ItemNeighbours":
        return self.fit_to(training.interactions, training.workers)

    def fit_to(self, interactions: Interactions, workers: Workers) -> "ItemNeighbours":
        measure = Measure.fit(
            self.similarity, self.shrink, interactions, workers, of_users=False, signed=False
        )
        matrix = workers.by_tiles(
            lambda tile: measure.weighted(interactions.take(tile)), interactions.seen.indptr
        )
        sizes = measure.sizes(workers.summed(lambda tile: measure.masses(matrix.take(tile)), matrix.indptr))
        nearest = nearest_columns(
            matrix, self.k, measure.formula(sizes, sizes), floor_of(self.votes), workers
        )
        nearest_to = nearest.transposed(workers, spend=not workers.remote)
        return ItemNeighbours(self, nearest if workers.remote else None, with_long_rows_filled(nearest_to))

    def memory_needed(self, interactions: Interactions) -> int:
        n_items = interactions.seen.width
        return super().memory_needed(interactions) + 12 * n_items * min(self.k, n_items)


@stored
@dataclass(frozen=True, eq=False)
class ItemNeighbours(Scorer):
    settings: ItemKNN
    nearest: Rows | None  # row x: the items nearest to x. Lists do without, so it is made when needed
    nearest_to: Rows  # its transpose, row y: the items that have y among their nearest

    @cached_property
    def _nearest(self) -> Rows:
        return self.nearest or self.nearest_to.nonzero().transposed()

    def for_file(self) -> Self:
        return replace(self, nearest=self._nearest)

    def scores(self, queries: Queries, context: Context) -> Floats:
        return product(votes_of(queries.histories, self.settings.votes), self.nearest_to, context.n_items)

    def top(self, queries: Queries, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        return top_of_product(
            votes_of(queries.histories, self.settings.votes), self.nearest_to, n, allowed, hidden
        )

    def similar(self, items: Ints, context: Context) -> Floats:
        return product(Rows.one_each(items, context.n_items), self._nearest, context.n_items)

    def top_similar(self, items: Ints, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        return top_of_product(Rows.one_each(items, context.n_items), self._nearest, n, allowed, hidden)

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        votes = votes_of(query.histories, self.settings.votes)
        shares = entries_at(self.nearest_to, votes.indices, items) * votes.data[:, None]
        return from_items(votes.indices, shares)

    def predict(self, queries: Queries, wanted: Rows, context: Context) -> Floats:
        departures = context.baseline.departures(queries.histories)
        lift = shared_means(
            departures, self._nearest, wanted, imagined_neighbours(self.settings.shrink), left_weighs=False
        )
        return super().predict(queries, wanted, context) + lift
