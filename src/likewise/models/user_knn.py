"""User-based collaborative filtering. Neighbours are found at query time, so any history has them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.means import shared_means
from likewise.kernels.product import product, top_of_product, with_long_rows_filled
from likewise.kernels.rows import Rows, all_below
from likewise.kernels.select import Top
from likewise.models.base import Contribution, Scorer
from likewise.models.context import Context, Queries, Training
from likewise.models.similarity import (
    Measure,
    NeighbourModel,
    floor_of,
    imagined_neighbours,
    votes_of,
)
from likewise.storage.parts import stored
from likewise.workers.threads import Workers


class UserKNN(NeighbourModel):
    """score(u, x) = Σ sim(u, v) · vote(v, x), over the `k` users v nearest to u.

    With `weighted=False` each neighbour gives one vote to each item that they like. Beyond `max_users`, only
    those with the longest histories can be neighbours, which bounds the time of a query.
    """

    name: ClassVar = "user-knn"

    shrink: Annotated[float, Field(ge=0)] = 10.0
    weighted: bool = True
    max_users: Annotated[int, Field(ge=1)] = 1_000_000

    def fit(self, training: Training) -> "UserNeighbours":
        workers, baseline = training.workers, training.context.baseline
        members, histories = self.members_of(training.interactions, workers)
        ballots = workers.by_tiles(lambda tile: self._ballots(histories.take(tile)), histories.seen.indptr)
        departures = workers.by_tiles(
            lambda tile: baseline.departures(histories.take(tile)), histories.seen.indptr
        )
        crowd = Crowd.of(self, members, histories, workers, len(training.interactions))
        return UserNeighbours(self, crowd, ballots, departures.transposed(workers))

    def members_of(self, interactions: Interactions, workers: Workers) -> tuple[Ints, Interactions]:
        """The users who can be neighbours, and their histories."""
        seen, users = interactions.seen, np.arange(len(interactions), dtype=np.int32)
        if len(users) <= self.max_users:
            return users, interactions
        members = np.sort(users[np.argsort(-seen.lengths, kind="stable")[: self.max_users]])

        def theirs(tile: slice) -> Interactions:
            return interactions.take(members[(members >= tile.start) & (members < tile.stop)])

        return members, workers.by_tiles(theirs, seen.indptr)

    def _ballots(self, histories: Interactions) -> Rows:
        if self.weighted:
            return votes_of(histories, self.votes).nonzero()
        return histories.seen.keep(histories.votes.data > 0)

    def memory_needed(self, interactions: Interactions) -> int:
        return 2 * super().memory_needed(interactions)


@stored
@dataclass(frozen=True, eq=False)
class Crowd:
    """The users who can be neighbours, numbered among themselves."""

    settings: UserKNN
    measure: Measure
    members: Ints  # their positions among all users, in order
    n_users: int
    item_users: Rows
    sizes: Floats

    @property
    def sampled(self) -> bool:
        return len(self.members) < self.n_users

    @cached_property
    def _norms(self) -> Floats:
        return self.measure.neighbour_norms(self.sizes)

    @classmethod
    def of(
        cls, settings: UserKNN, members: Ints, histories: Interactions, workers: Workers, n_users: int
    ) -> "Crowd":
        signed, indptr = settings.votes == "signed", histories.seen.indptr
        measure = Measure.fit(
            settings.similarity, settings.shrink, histories, workers, of_users=True, signed=signed
        )
        zeros_matter = not signed or settings.similarity == "euclidean"  # as signs of having met

        def weighted(tile: slice) -> Rows:
            rows = measure.weighted(histories.take(tile))
            return rows if zeros_matter else rows.nonzero()

        item_users = workers.by_tiles(weighted, indptr).transposed(workers)
        if not zeros_matter and item_users.values is not None:  # plain counting is quicker than either
            item_users = workers.by_tiles(partial(_filled, item_users), item_users.indptr)
        masses = workers.spread(
            lambda tile: measure.masses(measure.weighted(histories.take(tile))), workers.tiles(indptr)
        )
        return cls(settings, measure, members, n_users, item_users, measure.sizes(np.concatenate(masses)))

    def check(self) -> None:
        if not (
            len(self.members) == len(self.sizes) == self.item_users.width
            and all_below(self.members, self.n_users)
        ):
            raise ValueError("the neighbours are not among the users")

    def nearest(self, queries: Queries, context: Context, k: int) -> Rows:
        """A row a query: its nearest members' similarities, best first."""
        rows = self.measure.weighted(queries.histories)
        formula = self.measure.formula(self.measure.sizes(self.measure.masses(rows)), self._norms)
        selves, present = queries.users, context.present
        if self.sampled:
            places = np.searchsorted(self.members, selves)
            selves = np.where(self.members.take(places, mode="clip") == selves, places, -1)
            present = None if present is None else present[self.members]
        themselves = Rows.one_each(np.where(selves < 0, len(self.members), selves), len(self.members))
        floor = floor_of(self.settings.votes)
        return top_of_product(rows, self.item_users, k, present, themselves, floor, formula).to_rows(
            len(self.members)
        )

    def similar_users(self, queries: Queries, context: Context, n: int) -> Rows:
        nearest = self.nearest(queries, context, n)
        return Rows(
            nearest.indptr,
            self.members[nearest.indices],
            nearest.values,
            self.n_users,
        )


def _filled(rows: Rows, tile: slice) -> Rows:
    return with_long_rows_filled(rows.take(tile))


@stored
@dataclass(frozen=True, eq=False)
class UserNeighbours(Scorer):
    knows_similar: ClassVar[bool] = False

    settings: UserKNN
    crowd: Crowd
    ballots: Rows  # members by items: what each votes for
    departures: Rows  # items by members: ratings less their baselines

    def _voters(self, queries: Queries, context: Context) -> Rows:
        nearest = self.crowd.nearest(queries, context, self.settings.k)
        return nearest if self.settings.weighted else nearest.with_values(None)

    def scores(self, queries: Queries, context: Context) -> Floats:
        return product(self._voters(queries, context), self.ballots, context.n_items)

    def top(self, queries: Queries, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        return top_of_product(self._voters(queries, context), self.ballots, n, allowed, hidden)

    def similar_users(self, queries: Queries, context: Context, n: int) -> Rows:
        return self.crowd.similar_users(queries, context, n)

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        """Neighbours are counted, never named."""
        voters = self._voters(query, context)
        shares = self.ballots.take(voters.indices).scaled(voters.data)
        return [
            [
                Contribution(float(side.sum()), "neighbours", len(side))
                for side in (votes[votes > 0], votes[votes < 0])
                if len(side)
            ]
            for votes in (shares.data[shares.indices == item] for item in items)
        ]

    def predict(self, queries: Queries, wanted: Rows, context: Context) -> Floats:
        imagined = imagined_neighbours(self.settings.shrink)
        lift = shared_means(
            self._voters(queries, context), self.departures, wanted, imagined, left_weighs=True
        )
        return super().predict(queries, wanted, context) + lift

    def without_users(self, users: Bools) -> Self:
        stays = ~users[self.crowd.members]
        rows = self.crowd.item_users
        kept = stays[rows.indices]
        if rows.values is not None:  # a full row stays full, so that sums keep their order and last digit
            rows = rows.with_values(np.where(kept, rows.values, 0))
            kept |= np.repeat(rows.lengths == rows.width, rows.lengths)
        crowd = replace(self.crowd, item_users=rows.keep(kept), sizes=self.crowd.sizes * stays)
        return replace(
            self,
            crowd=crowd,
            ballots=self.ballots.keep(np.repeat(stays, self.ballots.lengths)),
            departures=self.departures.keep(stays[self.departures.indices]),
        )

    def describe(self) -> list[str]:
        sampled = (
            f"Only the {len(self.crowd.members):,} users with the longest histories serve as neighbours."
        )
        return [sampled] if self.crowd.sampled else []
