"""What a model is fitted on: a data set, or all that a recommender holds by now."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.dataset import Dataset
from likewise.data.ids import Ids
from likewise.data.interactions import Interactions
from likewise.data.schema import EventSchema
from likewise.kernels.jit import Ints
from likewise.recommender.fitted import Snapshot


@dataclass(frozen=True)
class Corpus:
    """What is learnt from: a data set's events, merged."""

    users: Ids
    items: Ids
    interactions: Interactions
    catalogue: Catalogue
    reviews: pl.DataFrame
    baskets: pl.DataFrame | None
    schema: EventSchema
    removed: Ints = field(default_factory=lambda: np.empty(0, np.int32))

    @classmethod
    def of(cls, data: Dataset) -> "Corpus":
        may_clear = "event" in data.schema.columns.values()
        reviews = reviews_within(data.reviews, data.interactions) if may_clear else data.reviews
        return cls(
            data.users, data.items, data.interactions, data.catalogue, reviews, data.baskets, data.schema
        )

    @classmethod
    def so_far(cls, snapshot: Snapshot) -> "Corpus":
        """Numbered afresh, as if it had been read with the live events at its end."""
        fitted = snapshot.fitted
        users, items = Ids.of(snapshot.users.labels), Ids.of(snapshot.items.labels)
        places = {
            "user": users.find_many(snapshot.users.labels),
            "item": items.find_many(snapshot.items.labels),
        }
        histories = fitted.interactions.resized(len(snapshot.users), len(items))
        rows = np.arange(len(histories))
        rows[snapshot.changed_users] = len(histories) + np.arange(len(snapshot.changed_users))
        rows = rows[snapshot.users.find_many(users.labels)]
        events = Interactions.stack([histories, snapshot.changed_histories]).take(rows).to_columns()
        events["item"] = places["item"][events["item"]]

        def renumbered(frame: pl.DataFrame) -> pl.DataFrame:
            return frame.with_columns(pl.Series(name, at).gather(frame[name]) for name, at in places.items())

        reviews = pl.concat([fitted.reviews.collect(), snapshot.pending.drop("basket").drop_nulls()])
        baskets = snapshot.pending.drop_nulls("basket").select("basket", "user", "item")
        if fitted.baskets is not None:
            baskets = pl.concat([fitted.baskets.collect(), baskets])
        interactions = Interactions.from_columns(events, len(users), len(items), histories.scale)
        return cls(
            users,
            items,
            interactions,
            fitted.whole_catalogue.take(snapshot.items.find_many(items.labels)),
            reviews_within(renumbered(reviews), interactions),
            None if fitted.baskets is None and baskets.is_empty() else renumbered(baskets),
            fitted.schema,
            np.sort(places["item"][fitted.removed]),
        )


def reviews_within(reviews: pl.DataFrame, interactions: Interactions) -> pl.DataFrame:
    """Without those whose pair was cleared or held out."""
    if reviews.is_empty():
        return reviews
    pairs = pl.DataFrame({"user": interactions.seen.owners(), "item": interactions.seen.indices})
    return reviews.join(pairs, on=["user", "item"], how="semi", maintain_order="left")
