"""The same list for everyone: the baseline to beat, and the end of every fallback chain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from likewise.data.interactions import Interactions
from likewise.errors import SettingsError
from likewise.kernels.jit import Array, Bools, Floats, Ints
from likewise.kernels.product import top_of_product
from likewise.kernels.rows import Rows
from likewise.kernels.select import Top
from likewise.models.base import Contribution, Model, Scorer, Search
from likewise.models.baseline import rating_totals
from likewise.models.context import Context, Queries, Training
from likewise.models.settings import Range
from likewise.storage.parts import stored
from likewise.workers.threads import Workers

_DAY = 86_400


class Popular(Model):
    """`by="likes"` counts likes, each worth half as much for every `half_life` days of its age.

    The half-life defaults to half the time that the data spans. `by="rating"` scores an item by
    Σ (rating − the mean of all ratings) / (its number of ratings + `shrink`).
    """

    name: ClassVar = "popular"
    fits_in_tiles: ClassVar = True
    search: ClassVar[Search] = {"half_life": Range(1.0, 10_000.0, log=True)}

    by: Literal["likes", "rating"] = "likes"
    half_life: Annotated[float, Field(gt=0)] | None = None
    shrink: Annotated[float, Field(ge=0)] = 25.0

    def fit(self, training: Training) -> "Popularity":
        count = self._mean_ratings if self.by == "rating" else self._likes
        return Popularity(count(training.interactions, training.workers).astype(np.float32))

    def _likes(self, interactions: Interactions, workers: Workers) -> Array:
        timed = interactions.timed
        # Quantiles, so that a stray date in 1970 or 2099 moves nothing.
        first, middle, now = (
            np.nanquantile(interactions.some_times(), [0.01, 0.5, 0.99]) if timed else (0, 0, 0)
        )
        half_life = self.half_life * _DAY if self.half_life else max((now - first) / 2, 1.0)

        def likes(tile: slice) -> Array:
            histories = interactions.take(tile)
            worth: Array | None = None if histories.vote is None else histories.vote > 0
            if timed:
                ages = (
                    np.maximum(now - np.nan_to_num(histories.filled("last_time"), nan=middle), 0) / half_life
                )
                worth = np.exp2(-np.minimum(ages, 100), dtype=np.float32) * (1 if worth is None else worth)
            return histories.seen.with_values(worth).column_sums()

        return workers.summed(likes, interactions.seen.indptr)

    def _mean_ratings(self, interactions: Interactions, workers: Workers) -> Array:
        totals, counts = rating_totals(interactions, workers)
        if not counts.any():
            raise SettingsError('Popular(by="rating") needs ratings, and this data has none. Use Popular().')
        means: Array = (totals - counts * totals.sum() / counts.sum()) / np.maximum(counts + self.shrink, 1)
        return means


@stored
@dataclass(frozen=True, eq=False)
class Popularity(Scorer):
    floor: ClassVar[float] = -np.inf
    knows_similar: ClassVar[bool] = False

    weights: Floats

    def of_all(self, n_items: int) -> Floats:
        missing = n_items - len(self.weights)
        return np.append(self.weights, np.zeros(missing, np.float32)) if missing else self.weights

    def scores(self, queries: Queries, context: Context) -> Floats:
        return np.tile(self.of_all(context.n_items), (len(queries), 1))

    def top(self, queries: Queries, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        """Looks only as far down the ranking as a row could need to go."""
        depth, order = n + int(hidden.lengths.max(initial=0)), self._order
        if len(order) < context.n_items or 8 * depth > len(order):
            return super().top(queries, context, n, allowed, hidden)
        head = (order if allowed is None else order[allowed[order]])[:depth]
        ranking = Rows.of([0, len(head)], head, self.weights[head], context.n_items)
        return top_of_product(Rows.one_each(np.zeros(len(queries)), 1), ranking, n, None, hidden, self.floor)

    @cached_property
    def fame(self) -> Floats:
        """From 0 to 1, on a log scale."""
        fame: Floats = np.log1p(np.maximum(self.weights, 0))
        fame /= fame.max(initial=1)
        return fame

    @cached_property
    def _order(self) -> Array:
        return np.argsort(-self.weights, kind="stable")

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        return [[Contribution(weight, "popular")] for weight in self.of_all(context.n_items)[items].tolist()]
