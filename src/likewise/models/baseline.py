"""The rating to expect before looking at any neighbour: global mean + user bias + item bias."""

from dataclasses import dataclass

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Floats, Ints
from likewise.kernels.rows import Rows
from likewise.storage.parts import stored

# A bias is a mean over the ratings and this many imagined ones of no bias.
_USER_SHRINK, _ITEM_SHRINK = 5, 5
_ROUNDS = 4


def ratings_of(histories: Interactions) -> Rows:
    """The rated pairs alone."""
    if histories.rating is None:
        return Rows.empty(len(histories), histories.seen.width)
    ratings, rated = histories.seen.with_values(histories.rating), ~np.isnan(histories.rating)
    return ratings if rated.all() else ratings.keep(rated)


@stored
@dataclass(frozen=True, eq=False)
class Baseline:
    """Users' biases are not kept: each comes from the history at hand, so a new rating counts at once."""

    mean: float
    item_biases: Floats  # ends with a zero, for items that the fit did not know

    @classmethod
    def fit(cls, interactions: Interactions) -> "Baseline":
        ratings, scale = ratings_of(interactions), interactions.scale
        if not len(ratings.indices):
            return cls((scale.low + scale.high) / 2, np.zeros(1, np.float32))
        mean = float(ratings.data.mean(dtype=np.float64))
        counts, user_biases = ratings.column_counts(), np.zeros(ratings.height, np.float32)
        for _ in range(_ROUNDS):
            rest = ratings.with_values(ratings.data - np.repeat(mean + user_biases, ratings.lengths))
            baseline = cls(
                mean, np.append(rest.column_sums() / (counts + _ITEM_SHRINK), 0).astype(np.float32)
            )
            user_biases = baseline._user_biases(ratings)
        return baseline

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
