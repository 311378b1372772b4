"""Making a ranked list less samey."""

import numpy as np

from likewise.kernels.jit import Array, Floats, Ints
from likewise.kernels.product import product
from likewise.kernels.rows import Rows
from likewise.kernels.select import NO_KEY, Top
from likewise.recommender.chain import Lists
from likewise.recommender.fitted import Fitted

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


def diversified(lists: Lists, n: int, diversity: float, fitted: Fitted) -> Lists:
    """Maximal marginal relevance within each window and source: the first `n` of the new order."""
    for keys, sources in zip(lists.keys, lists.sources, strict=True):
        count = int((keys != NO_KEY).sum())
        starts = np.union1d(
            np.arange(0, count, WINDOW), np.flatnonzero(np.diff(sources[:count])) + 1
        ).tolist()
        for start, stop in zip(starts, [*starts[1:], count], strict=False):
            if start < n:
                picks = _picks(Top(keys[start:stop]), min(stop, n) - start, diversity, fitted)
                keys[start : start + len(picks)] = keys[start:stop][picks]
    return Lists(lists.keys[:, :n], lists.sources[:, :n])


def _picks(candidates: Top, n: int, diversity: float, fitted: Fitted) -> list[int]:
    scores, likeness = candidates.scores, _Likeness(candidates.columns, fitted)
    worth = (1 - diversity) * (scores - scores[-1]) / max(scores[0] - scores[-1], 1e-30)
    picks, nearest = [0], np.zeros(len(scores), np.float32)
    while len(picks) < n:
        worth[picks[-1]] = -np.inf
        nearest = np.maximum(nearest, likeness.to(picks[-1]))
        picks.append(int(np.argmax(worth - diversity * nearest)))
    return picks


class _Likeness:
    """From 0 to 1 among some items: by content where there is any, else as the model sees them."""

    def __init__(self, items: Ints, fitted: Fitted) -> None:
        self.items, self.fitted = items, fitted
        self.by_content: Floats | None = None
        if not fitted.context.content.empty:
            terms, dense = fitted.context.content.of_items(items).unit()
            used, columns = np.unique(terms.indices, return_inverse=True)
            terms = Rows.of(terms.indptr, columns, terms.values, len(used))
            self.by_content = product(terms, terms.transposed()) + dense @ dense.T

    def to(self, place: int) -> Array:
        if self.by_content is not None:
            likeness: Array = self.by_content[place]
        else:
            likeness = self.fitted.scorer.similar(self.items[place : place + 1], self.fitted.context)[
                0, self.items
            ]
        likeness[place] = 0
        # Likeness has no common scale, so it counts relative to the most alike of these items.
        return np.maximum(likeness, 0) / max(likeness.max(), 1e-30)
