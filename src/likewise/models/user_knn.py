"""User-based collaborative filtering. Neighbours are found at query time, so any history has them."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.means import shared_means
from likewise.kernels.product import product, top_of_product, with_long_rows_filled
from likewise.kernels.rows import Rows
from likewise.kernels.select import Top
from likewise.models.base import Contribution, Model, Scorer, Search
from likewise.models.context import Context, Queries, Training
from likewise.models.settings import Range
from likewise.models.similarity import Measure, Similarity, Votes, compared_values, floor_of, votes_of
from likewise.storage.parts import stored
from likewise.workers.threads import Workers


class UserKNN(Model):
    """score(u, x) = Σ sim(u, v) · vote(v, x), over the `k` users v nearest to u.

    With `weighted=False` each neighbour gives one vote to each item that they like. Beyond `max_users`, only
    those with the longest histories can be neighbours, which bounds the time of a query.
    """

    name: ClassVar = "user-knn"
    search: ClassVar[Search] = {
        "k": Range(10, 1000, log=True),
        "similarity": ("cosine", "jaccard", "bm25", "random-walk"),
        "shrink": Range(0.1, 100.0, log=True),
    }

    k: Annotated[int, Field(ge=1)] = 100
    similarity: Similarity = "cosine"
    shrink: Annotated[float, Field(ge=0)] = 10.0
    votes: Votes = "signed"
    weighted: bool = True
    max_users: Annotated[int, Field(ge=1)] = 1_000_000

    def fit(self, training: Training) -> "UserNeighbours":
        crowd = self.crowd_of(training.interactions, training.workers)
        histories = training.interactions
        if crowd.sampled:
            histories = histories.take(crowd.members)
        ballots = votes_of(histories, self.votes)
        if not self.weighted:
            ballots = histories.seen.keep(histories.votes.data > 0)
        departures = training.context.baseline.departures(histories).transposed(training.workers)
        return UserNeighbours(self, crowd, ballots.nonzero(), departures)

    def crowd_of(self, interactions: Interactions, workers: Workers) -> "Crowd":
        members = np.arange(len(interactions), dtype=np.int32)
        sampled = len(members) > self.max_users
        if sampled:
            members = np.sort(
                members[np.argsort(-interactions.seen.lengths, kind="stable")[: self.max_users]]
            )
            interactions = interactions.take(members)
        matrix = self.compared(interactions)
        measure = Measure.fit(self.similarity, self.shrink, matrix, by_row=True)
        matrix = measure.weighted(matrix)
        item_users = matrix.transposed(workers)
        if floor_of(self.votes) == 0 and self.similarity != "euclidean":  # then a zero says nothing
            item_users = with_long_rows_filled(item_users.nonzero())
        return Crowd(self, measure, members, sampled, item_users, measure.sizes(matrix))

    def compared(self, histories: Interactions) -> Rows:
        return compared_values(histories, self.similarity, signed=self.votes == "signed")

    def memory_needed(self, interactions: Interactions) -> int:
        return 2 * super().memory_needed(interactions)


@stored
@dataclass(frozen=True, eq=False)
class Crowd:
    """The users who can be neighbours, numbered among themselves."""

    settings: UserKNN
    measure: Measure
    members: Ints  # their positions among all users, in order
    sampled: bool
    item_users: Rows
    sizes: Floats

    def nearest(self, queries: Queries, context: Context, k: int) -> Rows:
        """A row a query: its nearest members' similarities, best first."""
        rows = self.measure.weighted(self.settings.compared(queries.histories))
        formula = self.measure.formula(self.measure.sizes(rows), self.sizes)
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
            int(self.members.max(initial=0)) + 1,
        )


@stored
@dataclass(frozen=True, eq=False)
class UserNeighbours(Scorer):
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
        lift = shared_means(self._voters(queries, context), self.departures, wanted, left_weighs=True)
        return super().predict(queries, wanted, context) + lift

    def without_users(self, users: Bools) -> Self:
        stays = ~users[self.crowd.members]
        item_users = self.crowd.item_users
        crowd = replace(
            self.crowd, item_users=item_users.keep(stays[item_users.indices]), sizes=self.crowd.sizes * stays
        )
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
