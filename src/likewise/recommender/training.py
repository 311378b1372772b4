"""Fitting a model and the parts that all models share, on a data set or on all that a recommender holds."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.content import count_terms
from likewise.data.dataset import Dataset
from likewise.data.filters import matching, unmatched
from likewise.data.ids import Ids
from likewise.data.interactions import Interactions
from likewise.data.scale import UNRATED
from likewise.data.schema import EventSchema
from likewise.errors import SettingsError
from likewise.kernels.jit import Bools, Ints
from likewise.models.base import Model, Scorer
from likewise.models.baseline import Baseline
from likewise.models.context import Context, Training
from likewise.models.item_knn import ItemKNN
from likewise.models.popular import Popular, Popularity
from likewise.recommender.fitted import PENDING, Fitted, Snapshot
from likewise.workers.memory import require_memory
from likewise.workers.threads import Workers

_NOTHING_PENDING = pl.DataFrame(schema=PENDING)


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
        return cls(
            data.users, data.items, data.interactions, data.catalogue, data.reviews, data.baskets, data.schema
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
        baskets = _all_baskets(fitted.baskets, snapshot.pending)
        return cls(
            users,
            items,
            Interactions.from_columns(events, len(users), len(items), histories.scale),
            fitted.whole_catalogue.take(snapshot.items.find_many(items.labels)),
            renumbered(reviews),
            None if baskets is None else renumbered(baskets),
            fitted.schema,
            np.sort(places["item"][fitted.removed]),
        )


def _all_baskets(fitted: pl.LazyFrame | None, pending: pl.DataFrame) -> pl.DataFrame | None:
    parts = [] if fitted is None else [fitted.collect()]
    if (recorded := pending.drop_nulls("basket")).height:
        taken = parts[0].select(pl.col("basket").max().fill_null(0)).item() if parts else 0
        parts.append(recorded.select(pl.col("basket").rank("dense").cast(pl.Int32) + taken, "user", "item"))
    return pl.concat(parts, how="vertical_relaxed") if parts else None


def train(
    corpus: Corpus, model: Model, standing: dict[str, Any] | None, seed: int, workers: Workers
) -> Snapshot:
    if not isinstance(seed, int) or seed < 0:
        raise SettingsError(f"seed must be a whole number from 0 up, not {seed!r}.")
    interactions = corpus.interactions
    held_here = interactions.take(slice(0, 0)) if workers.remote and model.fits_in_tiles else interactions
    require_memory(
        model.memory_needed(held_here),
        f"Fitting {model} on {len(interactions.seen.indices):,} pairs",
        "Choose smaller settings or ItemKNN, keep fewer rows, or fit on a cluster with cluster=.",
    )
    available = availability(corpus.catalogue, standing, corpus.removed)
    if standing and len(corpus.items) and not matching(corpus.catalogue, standing).any():
        hints = " ".join(unmatched(corpus.catalogue, standing))
        raise SettingsError(
            f"No item passes available={standing}, so every list would be empty. {hints}".strip()
        )
    with workers.bound():
        context = Context(
            len(corpus.items),
            interactions.scale,
            model.index_content(count_terms(corpus.catalogue, corpus.reviews, workers=workers)),
            Baseline.fit(interactions, workers),
            corpus.catalogue.coordinates,
            available,
        )
        training = Training(
            interactions, context, workers, seed, lambda fewer: _narrowed(training, corpus, model, fewer)
        )
        scorer = model.fit(training)
        fitted = Fitted(
            model=model,
            scorer=scorer,
            context=context,
            popularity=scorer if isinstance(scorer, Popularity) else Popular().fit(training),
            together=_basket_neighbours(corpus, workers),
            interactions=interactions,
            catalogue=corpus.catalogue,
            reviews=corpus.reviews.lazy(),
            baskets=None if corpus.baskets is None else corpus.baskets.lazy(),
            schema=corpus.schema,
            standing_filter=standing,
            removed=corpus.removed,
            seed=seed,
        )
    nobody = np.empty(0, np.int32)
    return Snapshot(
        fitted, corpus.users, corpus.items, nobody, interactions.take(nobody), _NOTHING_PENDING, {}
    )


def availability(catalogue: Catalogue, standing: dict[str, Any] | None, removed: Ints) -> Bools | None:
    if not standing and not len(removed):
        return None
    available = matching(catalogue, standing or {}).copy()
    available[removed] = False
    return available


def _narrowed(whole: Training, corpus: Corpus, model: Model, fewer: Interactions) -> Training:
    context = replace(whole.context, baseline=Baseline.fit(fewer))
    if corpus.reviews.height:
        pairs = pl.DataFrame({"user": fewer.seen.owners(), "item": fewer.seen.indices})
        reviews = corpus.reviews.join(pairs, on=["user", "item"], how="semi", maintain_order="left")
        counted = count_terms(corpus.catalogue, reviews, whole.context.content.content, workers=whole.workers)
        context = replace(context, content=model.index_content(counted))
    return replace(whole, interactions=fewer, context=context)


def _basket_neighbours(corpus: Corpus, workers: Workers) -> Scorer | None:
    """A basket is to `bought_together` what a user is to `ItemKNN`."""
    if corpus.baskets is None:
        return None
    lines = corpus.baskets.select(user=pl.col("basket").rank("dense").cast(pl.Int32) - 1, item="item")
    baskets = Interactions.from_events(lines, lines["user"].n_unique(), len(corpus.items), UNRATED)
    return ItemKNN().fit_to(baskets, workers)
