"""Everything that a model learns from."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import polars as pl

from likewise.data import summary
from likewise.data.catalogue import Catalogue
from likewise.data.ids import Ids
from likewise.data.interactions import Interactions
from likewise.data.scale import Scale
from likewise.data.schema import EventSchema
from likewise.data.wording import counted


class Dataset:
    """Events between users and items, and what is known about the items. Print it to see what was read.

    Give `events`, a row an event on positions, or `interactions`, a merged entry a pair; the other is worked
    out when it is asked for. `guests` are rows with a basket and an item but no user.
    """

    def __init__(
        self,
        *,
        users: Ids,
        items: Ids,
        catalogue: Catalogue,
        scale: Scale,
        schema: EventSchema | None = None,
        events: pl.DataFrame | None = None,
        interactions: Interactions | None = None,
        guests: pl.DataFrame | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.users, self.items, self.catalogue, self.scale = users, items, catalogue, scale
        self.schema = schema or EventSchema()
        self._events, self._interactions, self._guests, self._notes = (
            events,
            interactions,
            guests,
            list(notes),
        )
        self._has_rows = events is not None

    @property
    def events(self) -> pl.DataFrame:
        if self._events is None:
            self._events = self.interactions.to_events()
        return self._events

    @property
    def interactions(self) -> Interactions:
        if self._interactions is None:
            assert self._events is not None
            self._interactions = Interactions.from_events(
                self._events, len(self.users), len(self.items), self.scale
            )
        return self._interactions

    @property
    def event_count(self) -> int:
        return self.events.height if self._has_rows else len(self.interactions.seen.indices)

    @cached_property
    def reviews(self) -> pl.DataFrame:
        """User, item and text of the events that have text."""
        if not self._has("text"):
            return pl.DataFrame(schema={"user": pl.Int32, "item": pl.Int32, "text": pl.String})
        return self.events.select("user", "item", "text").drop_nulls()

    @cached_property
    def baskets(self) -> pl.DataFrame | None:
        """Basket, user and item of each purchase, guests' too. Returns and dislikes are no purchases."""
        if not self._has("basket"):
            return None
        rows = self.events if self._guests is None else pl.concat([self.events, self._guests])
        bought = [
            (pl.col(name) > 0).fill_null(True) for name in ("weight", "opinion") if name in rows.columns
        ]
        return rows.filter(pl.col("basket").is_not_null(), *bought).select("basket", "user", "item")

    @property
    def notes(self) -> list[str]:
        """What was merged or skipped."""
        repeats = self.event_count - len(self.interactions.seen.indices)
        rule = "the latest rating wins" if self.scale.rated else "they add up"
        merged = f"Merged {counted(repeats, 'repeat')} of a user and item: {rule}."
        return [*self._notes, *[merged] * bool(repeats), *self.catalogue.notes]

    def with_events(self, events: pl.DataFrame) -> "Dataset":
        """The same users, items and scale with other events, as a split needs."""
        return Dataset(
            users=self.users,
            items=self.items,
            catalogue=self.catalogue,
            scale=self.scale,
            schema=self.schema,
            events=events,
        )

    def describe(self) -> dict[str, Any]:
        """What printing shows, as JSON values."""
        return {
            "users": len(self.users),
            "items": len(self.items),
            "events": self.event_count,
            **summary.measure(self.interactions),
            "reviews": self.reviews.height,
            "baskets": 0 if self.baskets is None else self.baskets["basket"].n_unique(),
            "event_columns": dict(self.schema.columns),
            "item_columns": dict(self.catalogue.roles),
            "notes": self.notes,
        }

    def __str__(self) -> str:
        return summary.as_text(self.describe())

    __repr__ = __str__

    def _has(self, column: str) -> bool:
        return self._has_rows and column in self.events.columns
