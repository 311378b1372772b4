"""Ratings from factors, helped by who chose what and by content.

Each side has traits that need no rating: a user's from the items they met, an item's from who met it and from
its content. A rating is user·item, plus the user's own weights on the item's traits, plus the item's on the
user's. Every vector is drawn toward what its traits suggest, which is all that a newcomer has.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.factors import dots, dots_at, least_squares, on_grid, unit, weighted_sums
from likewise.kernels.jit import Floats
from likewise.kernels.rows import Rows
from likewise.models.baseline import ratings_of
from likewise.models.hybrid.reading import Reading
from likewise.models.hybrid.signals import Source
from likewise.models.interest import narrowed_to, widened
from likewise.models.spectrum import damped, directions, eigen, gram
from likewise.storage.parts import stored
from likewise.workers.threads import Workers, spans

_FREE, _TASTE_TRAITS, _CONTENT_TRAITS = 12, 20, 16
_RIDGE, _TRAIT_RIDGE, _BIAS = 17.0, 15.0, 1.6  # for ratings that spread by 1
_ROUNDS, _STEPS = 5, 5
_MOST_RATINGS = 2_000_000


@stored
@dataclass(frozen=True, eq=False)
class RatingFactors(Source):
    text: ClassVar = (
        "you would probably rate it above many others",
        "you would probably rate some others higher",
    )

    mean: float
    spread: float
    places: Floats  # by item: summed over a history, they give the user's traits
    centre: Floats  # the average user's traits
    suggestion: Floats  # from a user's traits to their vector, before any rating
    vectors: Floats  # by item, what a user's vector multiplies; the last is for items added since
    answers: Floats  # likewise, what their traits multiply

    def check(self) -> None:
        if not len(self.places) + 1 == len(self.vectors) == len(self.answers):
            raise ValueError("the rating factors do not agree")

    @classmethod
    def fit(
        cls, interactions: Interactions, content: Floats | None, workers: Workers, seed: int
    ) -> "RatingFactors":
        """`content` has a vector for each item."""
        users = np.flatnonzero(interactions.seen.lengths)
        interactions = interactions.take(users[:: 1 + len(interactions.seen.indices) // _MOST_RATINGS])
        ratings = ratings_of(interactions)
        values = ratings.data if len(ratings.indices) else np.zeros(1)
        mean, spread = float(values.mean(dtype=np.float64)), float(values.std(dtype=np.float64)) or 1.0
        by_user = ratings.with_values((ratings.data - mean) / spread)
        by_item, counts = by_user.transposed(workers), interactions.seen.column_counts()
        values, basis = directions(
            damped(interactions.seen, 0.5, 0.5)[0], _TASTE_TRAITS + 8, workers, seed, rounds=4
        )
        places = (basis * np.sqrt(values))[:, 1 : 1 + _TASTE_TRAITS].copy()  # the first is mere popularity
        user_traits = _traits(weighted_sums(interactions.seen, places), interactions.seen.lengths)
        centre = _centre(user_traits)
        user_traits -= centre
        item_traits = _traits(places, counts)
        if content is not None:
            content = content - content.mean(axis=0)
            axes = eigen(gram(content, workers))[1][:, :_CONTENT_TRAITS]
            item_traits = np.hstack([item_traits, unit(content @ axes)])
        item_traits -= _centre(item_traits)
        free = np.random.default_rng(seed).standard_normal((len(places), _FREE), np.float32) * np.float32(0.1)
        user_side, item_side = (
            _Side(by_user, user_traits, item_traits),
            _Side(by_item, item_traits, user_traits),
        )
        item_side.vectors[:, :_FREE] = free
        for _ in range(_ROUNDS):
            user_side.improve(item_side, workers)
            item_side.improve(user_side, workers)
        vectors, answers = (np.pad(part, ((0, 1), (0, 0))) for part in item_side.shown())
        vectors[-1, _FREE] = _BIAS
        return cls(
            mean, spread, places, centre, on_grid(user_side.suggestion.T), on_grid(vectors), on_grid(answers)
        )

    def _users(self, histories: Interactions) -> tuple[Floats, Floats]:
        seen = narrowed_to(histories.seen, len(self.places))
        traits = on_grid(_traits(weighted_sums(seen, self.places), seen.lengths) - self.centre)
        ratings = self._clipped(ratings_of(histories))
        ratings = ratings.with_values((ratings.data - np.float32(self.mean)) / np.float32(self.spread))
        return on_grid(
            _solved(ratings, traits @ self.suggestion.T, traits, self.vectors, self.answers)
        ), traits

    def _clipped(self, rows: Rows) -> Rows:
        return Rows(
            rows.indptr, np.minimum(rows.indices, np.int32(len(self.places))), rows.values, len(self.vectors)
        )

    def predict(self, histories: Interactions, wanted: Rows) -> Floats:
        (vectors, traits), wanted = self._users(histories), self._clipped(wanted)
        lift = dots_at(wanted, vectors, self.vectors) + dots_at(wanted, traits, self.answers)
        return np.float32(self.mean) + np.float32(self.spread) * lift

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        """How far above this user's own level each item is."""
        vectors, traits = self._users(reading.queries.histories)
        vectors[:, _FREE] = 0
        scores = dots(vectors, self.vectors[:-1])
        scores += dots(traits, self.answers[:-1])
        return widened(scores, reading.context.n_items)


class _Side:
    """The users or the items, while they are fitted."""

    def __init__(self, ratings: Rows, traits: Floats, other_traits: Floats) -> None:
        self.ratings, self.traits = ratings, traits
        self.vectors = np.zeros((len(traits), _FREE + other_traits.shape[1]), np.float32)
        self.suggestion = np.zeros((traits.shape[1], self.vectors.shape[1]), np.float32)

    def shown(self) -> tuple[Floats, Floats]:
        """What the other side's vectors multiply, and what its traits do."""
        return np.hstack([self.vectors[:, :_FREE], self.traits]), np.ascontiguousarray(
            self.vectors[:, _FREE:]
        )

    def improve(self, other: "_Side", workers: Workers) -> None:
        vectors, answers = other.shown()

        def solve(block: slice) -> None:
            traits = self.traits[block]
            self.vectors[block] = _solved(
                self.ratings.take(block), traits @ self.suggestion, traits, vectors, answers
            )

        workers.map(solve, spans(len(self.traits), 1024))
        system = gram(self.traits, workers) + _TRAIT_RIDGE * np.eye(self.traits.shape[1])
        self.suggestion = np.linalg.solve(system, self.traits.T @ self.vectors).astype(np.float32)


def _solved(ratings: Rows, suggested: Floats, traits: Floats, vectors: Floats, answers: Floats) -> Floats:
    """The suggested vectors, moved by a ridge regression on what they leave unexplained."""
    rest = ratings.data - dots_at(ratings, suggested, vectors) - dots_at(ratings, traits, answers)
    moves, ridge = np.zeros_like(suggested), np.full(len(suggested), _RIDGE, np.float32)
    least_squares(
        ratings.with_values(None), rest, ridge, vectors, np.zeros(moves.shape[1], np.float32), _STEPS, moves
    )
    return suggested + moves


def _traits(places: Floats, counts: Any) -> Floats:
    """A constant, whose weight is a bias; how many pairs there are; and a direction."""
    traits = np.empty((len(places), 2 + places.shape[1]), np.float32)
    traits[:, 0], traits[:, 1], traits[:, 2:] = _BIAS, 0.35 * np.log1p(counts), unit(places)
    return traits


def _centre(traits: Floats) -> Floats:
    centre: Floats = traits.mean(axis=0)
    centre[0] = 0
    return centre
