"""Fitting a model, and the parts that all models share."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.content import count_terms
from likewise.data.filters import matching
from likewise.data.interactions import Interactions
from likewise.data.scale import UNRATED
from likewise.kernels.jit import Bools, Ints
from likewise.models.base import Model, Scorer
from likewise.models.baseline import Baseline
from likewise.models.context import Context, Training
from likewise.models.item_knn import ItemKNN
from likewise.models.popular import Popular, Popularity
from likewise.recommender.corpus import Corpus, reviews_within
from likewise.recommender.fitted import PENDING, Fitted, Snapshot
from likewise.workers.memory import require_memory
from likewise.workers.threads import Workers

_NOTHING_PENDING = pl.DataFrame(schema=PENDING)


def train(
    corpus: Corpus, model: Model, standing: dict[str, Any] | None, seed: int, workers: Workers
) -> Snapshot:
    interactions = corpus.interactions
    held_here = interactions.take(slice(0, 0)) if workers.remote and model.fits_in_tiles else interactions
    require_memory(
        model.memory_needed(held_here),
        f"Fitting {model} on {len(interactions.seen.indices):,} pairs",
        "Choose smaller settings or ItemKNN, keep fewer rows, or fit on a cluster with cluster=.",
    )
    available = availability(corpus.catalogue, standing, corpus.removed)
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
        reviews = reviews_within(corpus.reviews, fewer)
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
