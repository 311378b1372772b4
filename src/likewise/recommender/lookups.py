"""The questions to a recommender that involve no scoring: what it holds."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import numpy as np
import polars as pl

from likewise.data.filters import unmatched
from likewise.data.ids import Id
from likewise.data.scale import Scale
from likewise.data.schema import EventSchema
from likewise.errors import whole_number
from likewise.models.base import Model
from likewise.models.content_based import taste_weights
from likewise.recommender import describing
from likewise.recommender.asking import Visitor, known_positions, positions_of, question
from likewise.recommender.fitted import Fitted
from likewise.recommender.given import several
from likewise.recommender.live import Live
from likewise.recommender.results import Recommendation, Recommendations


class Lookups:
    _live: Live

    @property
    def model(self) -> Model:
        return self._live.fitted.model

    @property
    def scale(self) -> Scale:
        return self._live.fitted.context.scale

    @property
    def schema(self) -> EventSchema:
        return self._live.fitted.schema

    @property
    def metadata(self) -> dict[str, Any]:
        """Your own JSON values, which are saved with the model and kept through `refit`."""
        return self._live.metadata

    @property
    def users(self) -> pl.Series:
        return self._live.users.ids().labels.drop_nulls().alias("user")

    @property
    def items(self) -> pl.Series:
        listed = self._live.fitted.listed()
        return self._live.items.ids().labels.gather(listed).alias("item")

    def has_user(self, user: Id) -> bool:
        return self._live.users.find(user) >= 0

    def has_item(self, item: Id) -> bool:
        position = self._live.items.find(item)
        return position >= 0 and position not in self._live.fitted.removed

    def item(self, item: Id) -> dict[str, Any]:
        """An item's id, title and columns."""
        fitted = self._live.fitted
        (position,) = known_positions(self._live, fitted, [item]).tolist()
        known = {"item": self._live.items.labels([position])[0], "title": fitted.title(position)}
        return known | fitted.whole_catalogue.details(position) | known

    def titles(self, items: Iterable[Id]) -> pl.Series:
        fitted = self._live.fitted
        positions, titles = (
            pl.Series(positions_of(self._live, fitted, several(items))),
            fitted.whole_catalogue.titles,
        )
        if titles is None:
            return pl.Series("title", dtype=pl.String).clear(len(positions))
        return titles.gather(positions.set(positions < 0, None)).alias("title")

    def history(self, user: Id) -> pl.DataFrame:
        """What a user has met, latest first: `item, title, rating, weight, time, opinion`."""
        fitted, query = self._live.query(user)
        return describing.history_table(self._live, fitted, query.histories)

    def facets(self) -> list[dict[str, Any]]:
        """The item columns worth filtering on, with their commonest values or their range."""
        return self._live.fitted.catalogue.facets()

    def search(self, text: str, n: int = 10) -> Recommendations:
        """Items by title, best match first."""
        fitted, n = self._live.fitted, whole_number("n", n)
        found = fitted.catalogue.search(str(text), n + len(fitted.removed))
        positions = found[~np.isin(found, fitted.removed)][:n].tolist()
        scores = [1 / rank for rank in range(1, len(positions) + 1)]
        return Recommendations(self._records(fitted, positions, scores, ["content"] * len(positions)))

    def named(self, title: str) -> list[Id]:
        """The items that a typed title may mean."""
        fitted = self._live.fitted
        found = fitted.catalogue.named(title)
        return self._live.items.labels(found[~np.isin(found, fitted.removed)].tolist())

    def unmatched(self, where: Mapping[str, Any]) -> list[str]:
        """A sentence for each text in a `where` that no item has, which is often a slip."""
        return unmatched(self._live.fitted.catalogue, where)

    def keywords(self, item: Id, *, n: int | None = 20) -> dict[str, float]:
        """An item's heaviest terms."""
        fitted = self._live.fitted
        position = int(known_positions(self._live, fitted, [item])[0])
        return describing.weighted_terms(fitted, fitted.context.content.keywords(position), n)

    def taste(
        self, user: Id | None = None, *, n: int | None = None, **visitor: Unpack[Visitor]
    ) -> dict[str, float]:
        """The mean of the liked items' terms minus that of the disliked ones'."""
        asked = question(self._live, user, **visitor)
        profile = asked.fitted.context.content.sums(taste_weights(asked.query.histories))
        return describing.weighted_terms(asked.fitted, profile.terms, n)

    def __repr__(self) -> str:
        return describing.summary(self._live)

    def _records(
        self, fitted: Fitted, items: list[int], scores: list[float], sources: list[Any]
    ) -> list[Recommendation]:
        return list(
            map(
                Recommendation._make,
                zip(self._live.items.labels(items), scores, fitted.titles(items), sources, strict=False),
            )
        )
