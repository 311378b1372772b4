"""Other questions, put as scorers so that they take the same path as a user's list."""

from dataclasses import dataclass

import numpy as np

from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.rows import Rows
from likewise.kernels.select import Top
from likewise.models.base import Contribution, Scorer
from likewise.models.content_index import Profiles
from likewise.models.context import Context, Queries
from likewise.models.popular import Popularity

# How far popularity, and then the user's own taste, can lift an item above one that fits the words as well.
_POPULAR_LIFT, _TASTE_LIFT = 0.25, 1.0
_BESIDE_TAG = 0.1  # what the fit to the words counts for, against having the tag that they spell


@dataclass(frozen=True, eq=False)
class Similar(Scorer):
    """For histories of one item each: how like it the others are."""

    judge: Scorer

    def scores(self, queries: Queries, context: Context) -> Floats:
        return self.judge.similar(queries.histories.seen.indices, context)

    def top(self, queries: Queries, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        return self.judge.top_similar(queries.histories.seen.indices, context, n, allowed, hidden)


@dataclass(frozen=True, eq=False)
class Steered(Scorer):
    """`about=`: items that fit the words come first, and taste, if there is a history, helps order them."""

    words: Profiles
    tag: Profiles | None  # that the words spell
    popularity: Popularity
    taste: Scorer | None

    def scores(self, queries: Queries, context: Context) -> Floats:
        fit, popular, taste = self._parts(queries, context)
        return fit + popular + taste

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        fit, popular, taste = (part[0, items].tolist() for part in self._parts(query, context))
        tastes = self.taste.contributions(query, items, context) if self.taste else [[] for _ in items]
        return [
            [
                Contribution(fit[at], "words"),
                Contribution(popular[at], "popular"),
                *_rescaled(tastes[at], taste[at]),
            ]
            for at in range(len(items))
        ]

    def _parts(self, queries: Queries, context: Context) -> tuple[Floats, Floats, Floats]:
        fit = np.maximum(context.content.dots(self.words, context.n_items), 0)
        if self.tag is not None:  # "horror" means the genre, not the films with that word for a title
            fit = np.float32(_BESIDE_TAG) * fit + (context.content.dots(self.tag, context.n_items) > 0)
        popular, fame = np.zeros_like(fit), self.popularity.fame
        np.multiply(fit[:, : len(fame)], _POPULAR_LIFT * fame, out=popular[:, : len(fame)])
        if self.taste is None:
            return fit, popular, np.zeros_like(fit)
        scores = self.taste.scores(queries, context)
        if self.taste.floor < 0:
            scores -= scores.min(axis=1, keepdims=True) - np.float32(1e-3)
        scores /= np.abs(scores).max(axis=1, keepdims=True, initial=np.float32(1e-30))
        # Taste alone stays within ±1, and any fit to the words starts at 2.
        return fit + np.float32(2) * (fit > 0), popular, np.where(fit > 0, _TASTE_LIFT * fit * scores, scores)


def _rescaled(parts: list[Contribution], total: float) -> list[Contribution]:
    """The same reasons, adding up to `total`."""
    whole = sum(part.amount for part in parts)
    if whole * total > 0:
        return [part._replace(amount=part.amount * total / whole) for part in parts]
    return [Contribution(total, "other", text="fits your taste" if total > 0 else "outside your usual taste")]
