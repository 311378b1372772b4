"""The filters that every kind of list takes, and their effect on a chain's lists."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypedDict

import numpy as np

from likewise.data.filters import matching, within
from likewise.errors import QueryError, did_you_mean, whole_number
from likewise.kernels.jit import Bools, Ints
from likewise.kernels.rows import Rows
from likewise.kernels.select import NO_KEY
from likewise.models.base import Scorer
from likewise.models.context import Queries
from likewise.recommender.chain import Chain, Lists
from likewise.recommender.fitted import Fitted
from likewise.recommender.given import several
from likewise.recommender.roster import Roster
from likewise.recommender.variety import WINDOW, Variety, first_of_each
from likewise.workers.threads import spans

_MOST_ENTRIES = 2**18  # of the deep lists held at a time


class Filters(TypedDict, total=False):
    where: Mapping[str, Any] | None
    near: tuple[float, float, float] | None
    among: Iterable[Any] | None
    exclude: Iterable[Any] | None
    repeat: bool
    offset: int
    diversity: float
    one_per: str | None


@dataclass(slots=True)
class Selection:
    n: int
    allowed: Bools | None
    repeat: bool = False
    offset: int = 0
    variety: Variety | None = None
    groups: Ints | None = None

    @classmethod
    def of(
        cls, fitted: Fitted, items: Roster, n: int, filters: Filters, judge_of: Callable[[Fitted], Scorer]
    ) -> "Selection":
        selection = cls(whole_number("n", n), fitted.context.available)
        if not filters:
            return selection
        for name in filters.keys() - Filters.__optional_keys__:
            known = list(Filters.__annotations__)
            raise QueryError(
                f"There is no filter {name!r}.{did_you_mean(name, known)} There are: {', '.join(known)}."
            )
        diversity = filters.get("diversity") or 0.0
        if not (isinstance(diversity, Real) and 0 <= diversity <= 1):
            raise QueryError(f"diversity must be a number from 0 to 1, not {diversity!r}.")
        if diversity:
            selection.variety = Variety(float(diversity), fitted.context, judge_of(fitted))
        selection.repeat = bool(filters.get("repeat"))
        selection.offset = whole_number("offset", filters.get("offset") or 0)
        if (column := filters.get("one_per")) is not None:
            selection.groups = fitted.whole_catalogue.groups(column)
        for mask in _masks(fitted, items, filters):
            selection.allowed = mask.copy() if selection.allowed is None else selection.allowed & mask
        return selection

    def hidden(self, queries: Queries) -> Rows:
        histories = queries.histories
        return histories.seen.keep(histories.votes.data < 0) if self.repeat else histories.seen

    def lists(self, chain: Chain, queries: Queries, hidden: Rows) -> Lists:
        """A page of each query's one ordering, which depends on neither `n` nor `offset`."""
        n_items = chain.fitted.context.n_items
        stop = min(self.offset + self.n, n_items)
        if self.variety:
            whole_windows = -(-stop // WINDOW) * WINDOW
            lists = self.variety.reordered(self._distinct(chain, queries, hidden, whole_windows), stop)
        else:
            lists = self._distinct(chain, queries, hidden, stop)
        if self.offset:
            start = min(self.offset, stop)
            return Lists(lists.keys[:, start:], lists.sources[:, start:])
        return lists

    def _distinct(self, chain: Chain, queries: Queries, hidden: Rows, n: int, depth: int = 0) -> Lists:
        """With `one_per`, looks ever deeper for the rows whose lists are still short."""
        if self.groups is None or not n:
            return chain.lists(queries, n, self.allowed, hidden)
        depth, n_items = 4 * (depth or n), len(self.groups)
        deep = chain.lists(queries, depth, self.allowed, hidden)
        lists = first_of_each(deep, self.groups, min(n, n_items))
        short = np.flatnonzero(
            (lists.keys[:, -1] == NO_KEY) & (deep.keys[:, -1] != NO_KEY) & (depth < n_items)
        )
        for part in spans(len(short), max(_MOST_ENTRIES // depth, 1)):
            rows = short[part]
            deeper = self._distinct(chain, queries.take(rows), hidden.take(rows), n, depth)
            lists.keys[rows], lists.sources[rows] = deeper.keys, deeper.sources
        return lists


def _masks(fitted: Fitted, items: Roster, filters: Filters) -> Iterable[Bools]:
    if (where := filters.get("where")) is not None:
        yield matching(fitted.whole_catalogue, where)
    if (near := filters.get("near")) is not None:
        yield within(fitted.whole_catalogue, near)
    for ids, wanted in ((filters.get("among"), True), (filters.get("exclude"), False)):
        if ids is not None:
            positions = items.find_many(several(ids))
            mask = np.full(fitted.context.n_items, not wanted)
            mask[positions[(positions >= 0) & (positions < len(mask))]] = wanted
            yield mask
