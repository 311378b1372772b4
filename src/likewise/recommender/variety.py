"""Making a ranked list less samey."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from likewise.kernels.jit import Floats, Ints
from likewise.kernels.product import product
from likewise.kernels.rows import Rows
from likewise.kernels.select import NO_KEY, Top
from likewise.models.base import Scorer
from likewise.models.context import Context
from likewise.recommender.chain import Lists

# Items are reordered within fixed stretches of the ranking, so that pages of any size agree.
WINDOW = 100


def first_of_each(lists: Lists, groups: Ints, n: int) -> Lists:
    """Each list's first `n` items that are the best of their group. An item with no group stands alone."""
    top = Top(lists.keys)
    rows, places = np.nonzero(top.filled)
    items = top.columns[rows, places]
    group = np.where(groups[items] < 0, len(groups) + items, groups[items])
    first = np.sort(np.unique(rows * 2 * len(groups) + group, return_index=True)[1])
    rows, places = rows[first], places[first]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    kept, wanted = Lists.empty(len(lists.keys), n), ranks < n
    kept.keys[rows[wanted], ranks[wanted]] = lists.keys[rows[wanted], places[wanted]]
    kept.sources[rows[wanted], ranks[wanted]] = lists.sources[rows[wanted], places[wanted]]
    return kept


@dataclass(frozen=True)
class Variety:
    """Maximal marginal relevance: each next item is the best trade between its score and being unlike those
    before it. Likeness is by content where there is any, else as `judge` sees it."""

    diversity: float
    context: Context
    judge: Scorer

    def reordered(self, lists: Lists, n: int) -> Lists:
        """The first `n` of each list, reordered within each window and source."""
        for keys, sources in zip(lists.keys, lists.sources, strict=True):
            count = int((keys != NO_KEY).sum())
            cuts = {*range(0, count, WINDOW), *(np.flatnonzero(np.diff(sources[:count])) + 1).tolist(), count}
            for start, stop in pairwise(sorted(cuts)):
                if start < n:
                    picks = self._picks(Top(keys[start:stop]), min(stop, n) - start)
                    keys[start : start + len(picks)] = keys[start:stop][picks]
        return Lists(lists.keys[:, :n], lists.sources[:, :n])

    def _picks(self, candidates: Top, n: int) -> list[int]:
        scores, likeness_to = candidates.scores, self._likeness(candidates.columns)
        worth = (1 - self.diversity) * (scores - scores[-1]) / max(scores[0] - scores[-1], 1e-30)
        picks, nearest = [0], np.zeros(len(scores), np.float32)
        while len(picks) < n:
            likeness = likeness_to(picks[-1])
            worth[picks[-1]], likeness[picks[-1]] = -np.inf, 0
            # Likeness has no common scale, so it counts relative to the most alike of these items.
            nearest = np.maximum(nearest, likeness / max(likeness.max(), 1e-30))
            picks.append(int(np.argmax(worth - self.diversity * nearest)))
        return picks

    def _likeness(self, items: Ints) -> Callable[[int], Floats]:
        if self.context.content.empty:
            return lambda place: self.judge.similar(items[place : place + 1], self.context)[0, items]
        terms, dense = self.context.content.of_items(items).unit()
        used, columns = np.unique(terms.indices, return_inverse=True)
        terms = Rows.of(terms.indptr, columns, terms.values, len(used))
        cosines = product(terms, terms.transposed()) + dense @ dense.T
        return lambda place: cosines[place]
