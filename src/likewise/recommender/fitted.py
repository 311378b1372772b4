"""Everything that a recommender knows, as read-only parts. This is what a model file holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.ids import Ids
from likewise.data.interactions import Interactions
from likewise.data.schema import EventSchema
from likewise.kernels.jit import Ints
from likewise.kernels.rows import all_below
from likewise.models.base import Model, Scorer
from likewise.models.context import Context
from likewise.models.popular import Popularity
from likewise.storage.parts import stored

REVIEWS = pl.Schema({"user": pl.Int32(), "item": pl.Int32(), "text": pl.String()})
# What live events brought that only a refit takes in.
PENDING = pl.Schema({**REVIEWS, "basket": pl.String()})


@stored
@dataclass(frozen=True, eq=False)
class Fitted:
    """What the fit made, with the changes to items since. A change makes a new one, which shares the rest."""

    model: Model
    scorer: Scorer
    context: Context
    popularity: Popularity
    together: Scorer | None  # items' neighbours over baskets
    interactions: Interactions
    catalogue: Catalogue  # may stop short of items that only live events have named
    reviews: pl.LazyFrame
    baskets: pl.LazyFrame | None
    schema: EventSchema
    standing_filter: dict[str, Any] | None
    removed: Ints
    seed: int

    @cached_property
    def whole_catalogue(self) -> Catalogue:
        """With blank rows for the items that it stops short of."""
        if len(self.catalogue) == self.context.n_items:
            return self.catalogue
        return self.catalogue.updated(np.array([self.context.n_items - 1]), pl.DataFrame())

    def listed(self) -> Ints:
        """The items that have not been removed."""
        return np.delete(np.arange(self.context.n_items, dtype=np.int32), self.removed)

    def title(self, item: int) -> str | None:
        return self.titles([int(item)])[0]

    def titles(self, items: list[int]) -> list[str | None]:
        titles, count = self.catalogue.titles, self.catalogue.size
        if titles is None:
            return [None] * len(items)
        return [titles.item(item) if item < count else None for item in items]


@stored
@dataclass(frozen=True, eq=False)
class Snapshot:
    """A recommender at one moment."""

    fitted: Fitted
    users: Ids
    items: Ids
    changed_users: Ints
    changed_histories: Interactions
    pending: pl.DataFrame
    metadata: dict[str, Any]

    def check(self) -> None:
        interactions, context = self.fitted.interactions, self.fitted.context
        fits = (
            len(self.items) == context.n_items >= max(len(self.fitted.catalogue), interactions.seen.width)
            and len(self.users) >= len(interactions)
            and all_below(self.changed_users, len(self.users))
            and all_below(self.fitted.removed, context.n_items)
            and all_below(context.content.changed, context.n_items)
            and len(self.changed_users) == len(self.changed_histories)
            and (context.available is None or len(context.available) == context.n_items)
            and (context.present is None or len(context.present) == len(interactions))
        )
        if not fits:
            raise ValueError("its parts disagree on the number of users or items")
