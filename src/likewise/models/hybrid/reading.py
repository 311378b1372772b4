"""The ways in which signals weigh the items of a history."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from likewise.kernels.jit import Doubles, Floats
from likewise.kernels.rows import Rows
from likewise.models.baseline import ratings_of
from likewise.models.context import Context, Queries
from likewise.models.interest import interest

View = Literal["interest", "opinion", "recent", "latest"]
Value = TypeVar("Value")

_ANCHORS = 32
_SHORT = 8  # a history of this many items lies halfway between short and long


@dataclass(eq=False)
class Reading:
    """A block of queries. Each view has the entries of `queries.histories.seen`, in the same order."""

    queries: Queries
    context: Context

    def __len__(self) -> int:
        return len(self.queries)

    def view(self, name: View) -> Rows:
        rows: Rows = getattr(self, name)
        return rows

    @cached_property
    def interest(self) -> Rows:
        rows = interest(self.queries.histories, self.context.n_items)
        return rows.with_values(tempered(rows.data))

    @cached_property
    def anchors(self) -> Rows:
        """The strongest interests, for work that grows with each one."""
        return heaviest(self.interest.keep(self.interest.data > 0), _ANCHORS)

    @cached_property
    def opinion(self) -> Rows:
        """Ratings less what is usual for this user, as a share of the scale."""
        histories, scale = self.queries.histories, self.context.scale
        if histories.rating is None:
            return self.interest.with_values(np.zeros(len(self.interest.indices)))
        centred = histories.rating - np.repeat(self.usual_rating, self.lengths)
        centred[np.isnan(centred)] = 0
        return self.interest.with_values(centred / np.float32(scale.high - scale.low or 1))

    @cached_property
    def usual_rating(self) -> Floats:
        ratings = ratings_of(self.queries.histories)
        total = ratings.row_sums() + 5 * self.context.baseline.mean
        return (total / (ratings.lengths + 5)).astype(np.float32)

    @cached_property
    def recent(self) -> Rows:
        """Fades over about a seventh of the history."""
        return self._faded(np.repeat(5 + self.lengths / 7, self.lengths))

    @cached_property
    def latest(self) -> Rows:
        """Fades within a few items."""
        return self._faded(3.0)

    def _faded(self, reach: Any) -> Rows:
        ages = self.later / reach
        return self.interest.with_values(self.interest.data * np.exp(-np.minimum(ages, 5)) * (ages < 5))

    @cached_property
    def lengths(self) -> Any:
        return self.queries.histories.seen.lengths

    @cached_property
    def shortness(self) -> Floats:
        return np.asarray(_SHORT / (_SHORT + self.lengths), np.float32)

    @cached_property
    def times(self) -> Doubles:
        """An item with no time, such as a visitor's like, was met just now."""
        times = self.queries.histories.filled("last_time")
        return np.where(np.isnan(times), np.inf, times)

    @cached_property
    def later(self) -> Doubles:
        """How many items of the same history came after each one."""
        seen = self.queries.histories.seen
        owners = seen.owners()
        order = np.lexsort((self.times, owners))
        times = self.times[order]
        ends = np.flatnonzero(np.append((times[1:] != times[:-1]) | (owners[1:] != owners[:-1]), True))
        later = np.empty(len(order))
        later[order] = seen.indptr[owners + 1] - 1 - ends[np.searchsorted(ends, np.arange(len(order)))]
        return later

    def extreme_time(self, which: np.ufunc) -> Doubles:
        """Each history's first or last time, by `np.minimum` or `np.maximum`."""
        extremes, filled = np.full(len(self), np.inf), self.lengths > 0
        extremes[filled] = which.reduceat(self.times, self.interest.indptr[:-1][filled])
        return extremes


def tempered(values: Floats) -> Floats:
    """Amounts past one count by their root: that someone chose an item says more than how often."""
    return np.minimum(values, np.sqrt(np.abs(values)))


def heaviest(rows: Rows, most: int) -> Rows:
    """Each row's `most` largest entries by size; equal ones are taken from all along the row."""
    if rows.lengths.max(initial=0) <= most:
        return rows
    shuffled = rows.indices.astype(np.uint32) * np.uint32(2654435761) >> np.uint32(24)
    sizes = ~np.abs(rows.data).view(np.uint32) & np.uint32(0xFFFFFF00) | shuffled
    order = np.argsort(rows.owners().astype(np.int64) << 32 | sizes, kind="stable")
    return rows.keep(rows.among_first(order, most))


def remembered(owner: object, source: object, compute: Callable[[], Value]) -> Value:
    """What `compute` gave for this `source` last time. Live changes replace a source; they never alter it."""
    last: tuple[object, Value] | None = vars(owner).get("_remembered")
    if last is None or last[0] is not source:
        last = vars(owner)["_remembered"] = (source, compute())
    return last[1]
