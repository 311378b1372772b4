"""The rating to expect before looking at any neighbour: global mean + user bias + item bias."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Doubles, Floats, Ints
from likewise.kernels.rows import Rows
from likewise.storage.parts import stored
from likewise.workers.threads import ONE_THREAD, Workers

# A bias is a mean over the ratings and this many imagined ones of no bias.
_USER_SHRINK, _ITEM_SHRINK = 5, 5
_ROUNDS = 4


def ratings_of(histories: Interactions) -> Rows:
    """The rated pairs alone."""
    if histories.rating is None:
        return Rows.empty(len(histories), histories.seen.width)
    ratings, rated = histories.seen.with_values(histories.rating), ~np.isnan(histories.rating)
    return ratings if rated.all() else ratings.keep(rated)


def rating_totals(interactions: Interactions, workers: Workers) -> Doubles:
    """Two rows: the sum of each item's ratings, and their number."""

    def totals(tile: slice) -> Doubles:
        ratings = ratings_of(interactions.take(tile))
        return np.array([ratings.column_sums(), ratings.column_counts()])

    return workers.summed(totals, interactions.seen.indptr)


@stored
@dataclass(frozen=True, eq=False)
class Baseline:
    """Users' biases are not kept: each comes from the history at hand, so a new rating counts at once."""

    mean: float
    item_biases: Floats  # ends with a zero, for items that the fit did not know

    @classmethod
    def fit(cls, interactions: Interactions, workers: Workers = ONE_THREAD) -> "Baseline":
        if interactions.rating is None:
            return cls((interactions.scale.low + interactions.scale.high) / 2, np.zeros(1, np.float32))
        totals, counts = rating_totals(interactions, workers)
        mean = float(totals.sum() / max(counts.sum(), 1))
        rests = totals - mean * counts
        for remaining in reversed(range(_ROUNDS)):
            baseline = cls(mean, np.append(rests / (counts + _ITEM_SHRINK), 0).astype(np.float32))
            if remaining:
                of_raters = partial(baseline._biases_of_raters, interactions)
                rests = totals - mean * counts - workers.summed(of_raters, interactions.seen.indptr)
        return baseline

    def _biases_of_raters(self, interactions: Interactions, tile: slice) -> Doubles:
        ratings = ratings_of(interactions.take(tile))
        return ratings.with_values(np.repeat(self._user_biases(ratings), ratings.lengths)).column_sums()

    def predict(self, histories: Interactions, wanted: Rows) -> Floats:
        """The baseline at each entry of `wanted`, which has a row a history."""
        return self._at(ratings_of(histories), wanted)

    def departures(self, histories: Interactions) -> Rows:
        """Each rating less its baseline."""
        ratings = ratings_of(histories)
        return ratings.with_values(ratings.data - self._at(ratings, ratings))

    def _at(self, ratings: Rows, wanted: Rows) -> Floats:
        return self._of_items(wanted.indices) + np.repeat(self._user_biases(ratings), wanted.lengths)

    def _of_items(self, items: Ints) -> Floats:
        return self.item_biases.take(items, mode="clip") + np.float32(self.mean)

    def _user_biases(self, ratings: Rows) -> Floats:
        rest = ratings.with_values(ratings.data - self._of_items(ratings.indices))
        return (rest.row_sums() / (ratings.lengths + _USER_SHRINK)).astype(np.float32)
