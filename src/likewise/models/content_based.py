"""Content-based filtering, on tags, words and embeddings."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from likewise.data.content import Content
from likewise.data.interactions import Interactions
from likewise.errors import SettingsError
from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.means import shared_sums
from likewise.kernels.product import top_of_product
from likewise.kernels.rows import Rows
from likewise.kernels.select import Top
from likewise.models.base import Contribution, Model, Scorer, Search
from likewise.models.content_index import ContentIndex, Profiles
from likewise.models.context import Context, Queries, Training
from likewise.models.interest import from_items
from likewise.storage.parts import stored

_PRIOR_WEIGHT = 1.0  # in `predict`, the baseline counts as much as one rating of an identical item


class ContentBased(Model):
    """Items are compared to a user's taste: the mean vector of their likes minus that of their dislikes.

    `"matching"` counts the features on which two items agree, both-absent included. `terms` keeps only each
    item's heaviest terms.
    """

    name: ClassVar = "content"
    fits_in_tiles: ClassVar = True
    search: ClassVar[Search] = {
        "weighting": ("tfidf", "binary"),
        "tf": ("log", "doc-max", "term-max"),
        "terms": (None, 20, 50, 200),
    }

    similarity: Literal["cosine", "dot", "matching"] = "cosine"
    weighting: Literal["tfidf", "binary"] = "tfidf"
    tf: Literal["log", "doc-max", "term-max"] = "log"
    terms: Annotated[int, Field(ge=1)] | None = None

    def __post_init__(self) -> None:
        if self.similarity == "matching" and self.weighting != "binary":
            raise SettingsError('similarity="matching" compares yes and no, so it needs weighting="binary".')

    def index_content(self, content: Content) -> ContentIndex:
        tf = "binary" if self.weighting == "binary" else self.tf
        return ContentIndex.fit(content, tf, self.terms, unit=self.similarity == "cosine")

    def fit(self, training: Training) -> "ContentScorer":
        return ContentScorer(self.similarity)


def taste_weights(histories: Interactions) -> Rows:
    """Each like's and dislike's share of the taste."""
    if histories.vote is None:
        return histories.seen.scaled(1 / np.maximum(histories.seen.lengths, 1))
    likes, dislikes = (histories.seen.with_values(side) for side in (histories.vote > 0, histories.vote < 0))
    likes, dislikes = (side.scaled(1 / np.maximum(side.row_sums(), 1)) for side in (likes, dislikes))
    return likes.with_values(likes.data - dislikes.data)


@stored
@dataclass(frozen=True, eq=False)
class ContentScorer(Scorer):
    """It has nothing of its own to fit: the content index is shared with words, keywords and the fallback."""

    similarity: Literal["cosine", "dot", "matching"] = "cosine"

    def scores(self, queries: Queries, context: Context) -> Floats:
        weights = taste_weights(queries.histories)
        return self._compared(context.content.sums(weights), weights.row_sums().astype(np.float32), context)

    def similar(self, items: Ints, context: Context) -> Floats:
        return self._compared(context.content.of_items(items), np.ones(len(items), np.float32), context)

    def top(self, queries: Queries, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        if self.similarity != "cosine" or not context.content.only_fitted_terms:
            return super().top(queries, context, n, allowed, hidden)
        tastes = context.content.sums(taste_weights(queries.histories)).unit()
        return top_of_product(tastes.terms, context.content.fitted.postings, n, allowed, hidden)

    def top_similar(self, items: Ints, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        if self.similarity != "cosine" or not context.content.only_fitted_terms:
            return super().top_similar(items, context, n, allowed, hidden)
        vectors = context.content.of_items(items).unit()
        return top_of_product(vectors.terms, context.content.fitted.postings, n, allowed, hidden)

    def _compared(self, tastes: Profiles, total_weights: Floats, context: Context) -> Floats:
        content = context.content
        dots = content.dots(tastes.unit() if self.similarity == "cosine" else tastes, context.n_items)
        if self.similarity != "matching":
            return dots
        absent = content.n_terms - content.of_items(np.arange(context.n_items)).terms.lengths.astype(
            np.float32
        )
        return (
            2 * dots + np.outer(total_weights, absent) - tastes.terms.row_sums().astype(np.float32)[:, None]
        )

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        weights = taste_weights(query.histories).nonzero()
        shares = self.similar(items, context)[:, weights.indices] * weights.data
        if self.similarity == "cosine":
            content = context.content
            shares *= content.of_items(items).norms()[:, None] / max(content.sums(weights).norms()[0], 1e-6)
        return from_items(weights.indices, shares.T, "content")

    def predict(self, queries: Queries, wanted: Rows, context: Context) -> Floats:
        """The weights are the similarities of the item to every item that the user rated."""
        content, departures = context.content, context.baseline.departures(queries.histories)
        sums, weights = content.sums(departures), content.sums(departures.with_values(None))
        items = content.of_items(wanted.indices)
        lift, weight = (paired_dots(side, items, wanted) for side in (sums, weights))
        lift /= np.maximum(weight, 0) + _PRIOR_WEIGHT
        return super().predict(queries, wanted, context) + lift


def paired_dots(profiles: Profiles, items: Profiles, wanted: Rows) -> Floats:
    """Each wanted item's dot product with the profile of its row."""
    entries = Rows.of(wanted.indptr, np.arange(len(wanted.indices)), None, len(wanted.indices))
    sparse = shared_sums(profiles.terms, items.terms, entries, left_weighs=False)[0]
    dots: Floats = sparse + np.einsum("ij,ij->i", profiles.dense[wanted.owners()], items.dense)
    return dots
