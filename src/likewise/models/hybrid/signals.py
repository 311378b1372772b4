"""Signals: each scores every item from a history, and can say which of its items a score came from."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from likewise.kernels.blending import nearness, squared_distances
from likewise.kernels.factors import cosine_summaries, dots, on_grid, weighted_sums
from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.product import product
from likewise.kernels.rows import Rows, plain
from likewise.models.als import Factors
from likewise.models.base import Contribution
from likewise.models.context import Context
from likewise.models.ease import ItemWeights
from likewise.models.hybrid.reading import Reading, View, remembered
from likewise.models.interest import narrowed_to, vectors_of, widened
from likewise.models.user_knn import UserNeighbours
from likewise.storage.parts import stored

Family = Literal["others' choices", "content", "place", "popularity"]

_EARTH_KM = 6371.0
_FAR = 200  # reaches: past this, one place is as far as another


@dataclass(frozen=True, eq=False)
class Source:
    """Something fitted that scores a view of histories."""

    family: ClassVar[Family] = "others' choices"
    text: ClassVar[tuple[str, str] | None] = None  # for and against, as a reason of its own
    detail_names: ClassVar[tuple[str, ...]] = ()

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        """A row a history and a column for each of the context's items."""
        raise NotImplementedError

    def shares(self, row: Rows, reading: Reading, items: Ints) -> Floats:
        """What each of one history's first items (a row) adds to the score of each of `items`."""
        raise NotImplementedError

    def details(self, reading: Reading, items: Ints) -> Floats:
        """What a sum over the history hides, for a row of items a query. 0 stands for no tie to it."""
        raise NotImplementedError

    def as_a_whole(self, amounts: Floats, reading: Reading, items: Ints) -> list[Contribution] | None:
        """A reason for each item, where a score cannot be shared out among the history's items."""
        text = self.text
        return text and [Contribution(amount, "other", text=text[amount < 0]) for amount in amounts.tolist()]

    def without_users(self, users: Bools) -> Self:
        return self


@stored
@dataclass(frozen=True)
class Signal:
    """One source reading one view. `weight` is its share in the blend before anything is learnt."""

    name: str
    source: str
    view: View
    weight: float


@stored
@dataclass(frozen=True, eq=False)
class Links(Source):
    """Weights from item to item."""

    weights: ItemWeights

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        assert isinstance(self.weights.weights, Rows)
        return product(rows, self.weights.weights, reading.context.n_items)

    def shares(self, row: Rows, reading: Reading, items: Ints) -> Floats:
        return self.weights.shares(narrowed_to(row, self.weights.n_items), items)


@stored
@dataclass(frozen=True, eq=False)
class Successors(Links):
    """Coming next says nothing of being alike, so it is a reason of its own rather than one item's."""

    text: ClassVar = ("often chosen soon after your picks", "seldom chosen soon after your picks")


@stored
@dataclass(frozen=True, eq=False)
class Peers(Source):
    """What the most similar users like."""

    neighbours: UserNeighbours

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        return self.neighbours.scores(reading.queries, reading.context)

    def as_a_whole(self, amounts: Floats, reading: Reading, items: Ints) -> list[Contribution]:
        found = self.neighbours.contributions(reading.queries, items, reading.context)
        reasons = []
        for amount, sides in zip(amounts.tolist(), found, strict=True):
            agreeing = [side._replace(amount=amount) for side in sides if side.amount * amount > 0]
            reasons += agreeing or [Contribution(amount, "other", text="how people like you chose")]
        return reasons

    def without_users(self, users: Bools) -> Self:
        return replace(self, neighbours=self.neighbours.without_users(users))


@stored
@dataclass(frozen=True, eq=False)
class Band(Source):
    """A graph filter: the history, kept only along some eigenvectors of the items' co-occurrence."""

    vectors: Floats
    entry: Floats  # what each item's vector is multiplied by when it is in a history
    gains: Floats

    def check(self) -> None:
        if self.vectors.shape != (len(self.entry), len(self.gains)):
            raise ValueError("a filter's arrays do not agree")

    def _entered(self, rows: Rows) -> Rows:
        rows = narrowed_to(rows, len(self.entry))
        return rows.with_values(rows.data * self.entry[rows.indices])

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        tastes = on_grid(weighted_sums(self._entered(rows), self.vectors) * self.gains)
        return widened(dots(tastes, self.vectors), reading.context.n_items)

    def shares(self, row: Rows, reading: Reading, items: Ints) -> Floats:
        row = self._entered(row)
        met = self.vectors[row.indices] * row.data[:, None] * self.gains
        return met @ vectors_of(items, self.vectors).T


@stored
@dataclass(frozen=True, eq=False)
class Tastes(Source):
    """ALS."""

    detail_names: ClassVar = ("closest likeness", "mean likeness", "spread of likeness")

    factors: Factors

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        tastes = self.factors.tastes(narrowed_to(rows, len(self.factors.vectors)), steps=5)
        return widened(dots(on_grid(tastes), self.factors.vectors), reading.context.n_items)

    def shares(self, row: Rows, reading: Reading, items: Ints) -> Floats:
        row = narrowed_to(row, len(self.factors.vectors))
        return self.factors.shares(row, vectors_of(items, self.factors.vectors))

    def details(self, reading: Reading, items: Ints) -> Floats:
        vectors = self.factors.vectors
        return cosine_summaries(
            narrowed_to(reading.interest, len(vectors)), items, vectors, self.factors.lengths
        )


@stored
@dataclass(frozen=True, eq=False)
class Nearby(Source):
    """Falls to half at `reach` km from a place in the history."""

    family: ClassVar[Family] = "place"
    text: ClassVar = ("near places that you chose", "far from places that you chose")
    detail_names: ClassVar = ("nearest place", "usual nearness")

    reach: float

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        out = np.zeros((rows.height, reading.context.n_items), np.float32)
        anchors, points = self._placed(reading)
        nearness(anchors.indptr, anchors.indices, anchors.data, points, out)
        return out

    def details(self, reading: Reading, items: Ints) -> Floats:
        anchors, points = self._placed(reading)
        least, usual = squared_distances(anchors.indptr, anchors.indices, points, plain(items, np.int32))
        details: Floats = np.log1p(np.float32(_FAR**2) / np.array([least + np.float32(0.01), usual]))
        return details

    def _placed(self, reading: Reading) -> tuple[Rows, Floats]:
        """The histories' anchors that have a place, and every item's point."""
        anchors, context = reading.anchors, reading.context
        points = remembered(self, context, lambda: self._points(context))
        return anchors.keep(points[0, anchors.indices] != 0), points

    def _points(self, context: Context) -> Floats:
        """In space, with `reach` as the unit. An unknown place lies at the centre, far from all."""
        coordinates = np.empty((0, 2)) if context.coordinates is None else context.coordinates
        latitude, longitude = np.radians(coordinates.T.astype(np.float64))
        ring = np.cos(latitude)
        points = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
        points[:, np.isnan(points).any(axis=0)] = 0
        return widened((points * _EARTH_KM / self.reach).astype(np.float32), context.n_items)
