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
from likewise.workers.threads import Workers


class Dataset:
    """Events between users and items, and what is known about the items. Print it to see what was read.

    Give `events`, a row an event on positions, or `interactions`, a merged entry a pair; the other is worked
    out when it is asked for. `side_rows` are rows that count only for their baskets and their text: guests'
    rows and, beside `interactions`, the users' too.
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
        side_rows: pl.DataFrame | None = None,
        basket_ids: Ids | None = None,
        event_count: int | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.users, self.items, self.catalogue, self.scale = users, items, catalogue, scale
        self.basket_ids = basket_ids
        self.schema = schema or EventSchema()
        self._events, self._interactions, self._notes = events, interactions, list(notes)
        self._detailed = [rows for rows in (events, side_rows) if rows is not None]
        self.event_count = event_count or (
            len(self.interactions.seen.indices) if events is None else len(events)
        )

    @property
    def events(self) -> pl.DataFrame:
        if self._events is None:
            self._events = self.interactions.to_events()
        return self._events

    @property
    def interactions(self) -> Interactions:
        return self.merged(Workers.of(None))

    def merged(self, workers: Workers) -> Interactions:
        """`interactions`, worked out on these threads if they have not been yet."""
        if self._interactions is None:
            assert self._events is not None
            self._interactions = Interactions.from_events(
                self._events, len(self.users), len(self.items), self.scale, workers
            )
        return self._interactions

    @cached_property
    def reviews(self) -> pl.DataFrame:
        """User, item and text of the events that have text."""
        if (rows := self._rows_with("text")) is None:
            return pl.DataFrame(schema={"user": pl.Int32, "item": pl.Int32, "text": pl.String})
        return rows.select("user", "item", "text").drop_nulls()

    @cached_property
    def baskets(self) -> pl.DataFrame | None:
        """Basket, user and item of each purchase, guests' too. Returns and dislikes are no purchases."""
        if (rows := self._rows_with("basket")) is None:
            return None
        bought = [
            (pl.col(name) > 0).fill_null(True) for name in ("weight", "opinion") if name in rows.columns
        ]
        lines = rows.filter(pl.col("basket").is_not_null(), *bought).select("basket", "user", "item")
        labels = self.basket_ids.labels.gather(lines["basket"]) if self.basket_ids else lines["basket"]
        return lines.with_columns(basket=labels.cast(pl.String))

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

    def _rows_with(self, column: str) -> pl.DataFrame | None:
        return pl.concat(self._detailed) if any(column in rows.columns for rows in self._detailed) else None
