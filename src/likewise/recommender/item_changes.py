"""A `Fitted` after items are added, changed or removed, or after a user's reviews are taken back."""

from dataclasses import replace

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.content import Content, count_terms
from likewise.data.filters import matching
from likewise.kernels.jit import Ints
from likewise.models.content_index import ContentIndex
from likewise.recommender.fitted import Fitted
from likewise.recommender.training import availability


def grown(fitted: Fitted, n_items: int) -> Fitted:
    """With room for items of which nothing is known but their ids."""
    context = fitted.context
    more = n_items - context.n_items
    if not more:
        return fitted
    available, coordinates = context.available, context.coordinates
    if available is not None:
        available = np.append(available, np.full(more, _blank_passes(fitted)))
    if coordinates is not None:
        coordinates = np.concatenate([coordinates, np.full((more, 2), np.nan, np.float32)])
    return replace(
        fitted, context=replace(context, n_items=n_items, available=available, coordinates=coordinates)
    )


def _blank_passes(fitted: Fitted) -> bool:
    if not fitted.standing_filter:
        return True
    return bool(
        matching(
            Catalogue(fitted.catalogue.table.clear(1), fitted.catalogue.roles, 1), fitted.standing_filter
        )[0]
    )


def with_items(fitted: Fitted, positions: Ints, table: pl.DataFrame, n_items: int) -> Fitted:
    """With each row of `table` set at its position. An item that was removed comes back."""
    before = replace(fitted, context=replace(fitted.context, n_items=n_items))
    before = replace(before, catalogue=before.whole_catalogue)
    after = replace(before, catalogue=before.catalogue.updated(positions, table))
    context = replace(
        after.context,
        content=_recounted(before, after, np.unique(positions)),
        coordinates=after.catalogue.coordinates,
    )
    return with_removed(replace(after, context=context), np.setdiff1d(fitted.removed, positions))


def with_removed(fitted: Fitted, removed: Ints) -> Fitted:
    catalogue = fitted.whole_catalogue
    context = replace(fitted.context, available=availability(catalogue, fitted.standing_filter, removed))
    return replace(fitted, catalogue=catalogue, context=context, removed=removed)


def without_user(fitted: Fitted, user: int) -> Fitted:
    """Their reviews leave the items' content at once. Their row is hidden now, and erased by `scrubbed`."""
    if user >= len(fitted.interactions):
        return fitted
    theirs = pl.col("user").eq_missing(user)
    after = replace(
        fitted,
        reviews=fitted.reviews.filter(~theirs).collect().lazy(),
        baskets=None if fitted.baskets is None else fitted.baskets.filter(~theirs).collect().lazy(),
    )
    reviewed = np.unique(fitted.reviews.filter(theirs).select("item").collect().to_numpy())
    present = fitted.context.present
    present = np.ones(len(fitted.interactions), np.bool_) if present is None else present.copy()
    present[user] = False
    content = _recounted(fitted, after, reviewed) if len(reviewed) else fitted.context.content
    return replace(after, context=replace(fitted.context, content=content, present=present))


def scrubbed(fitted: Fitted) -> Fitted:
    """With what was only hidden of forgotten users erased, as a file must have it."""
    present = fitted.context.present
    if present is None:
        return fitted
    return replace(
        fitted,
        scorer=fitted.scorer.without_users(~present),
        interactions=fitted.interactions.only_of(present),
        context=replace(fitted.context, content=fitted.context.content.scrubbed()),
    )


def _recounted(before: Fitted, after: Fitted, items: Ints) -> ContentIndex:
    index = before.context.content
    old = _counted(before, items, index.content)
    return index.with_items(items, old, _counted(after, items, old))


def _counted(fitted: Fitted, items: Ints, known: Content) -> Content:
    reviews = None
    if items[0] < fitted.interactions.seen.width:  # later items have no reviews to look for
        reviews = fitted.reviews.filter(pl.col("item").is_in(pl.Series(items).implode())).collect()
        reviews = reviews.with_columns(
            item=np.searchsorted(items, reviews["item"].to_numpy()).astype(np.int32)
        )
    return count_terms(fitted.catalogue.take(items), reviews, known)
