"""Filling lists: a scorer's own results, then items of like content, then popular ones."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from likewise.kernels.jit import Array, Bools, Floats
from likewise.kernels.rows import Rows
from likewise.kernels.select import NO_KEY, Top
from likewise.models.base import Scorer
from likewise.models.content_based import ContentScorer
from likewise.models.context import Context, Queries
from likewise.recommender.fitted import Fitted
from likewise.recommender.results import Source

SOURCES: tuple[Source, ...] = ("personal", "content", "popular")
PERSONAL, CONTENT, POPULAR = range(3)


@dataclass(slots=True)
class Lists:
    """A list a query, and where each entry came from."""

    keys: NDArray[np.int64]
    sources: NDArray[np.int8]

    @classmethod
    def empty(cls, height: int, n: int) -> "Lists":
        return cls(np.full((height, n), NO_KEY), np.zeros((height, n), np.int8))

    @classmethod
    def stack(cls, parts: list["Lists"]) -> "Lists":
        return cls(
            np.concatenate([part.keys for part in parts]), np.concatenate([part.sources for part in parts])
        )

    def append(self, rows: Array, more: Top, source: int) -> None:
        places = (self.keys[rows] != NO_KEY).sum(axis=1)[:, None] + np.arange(more.keys.shape[1])
        at, offset = np.nonzero(more.filled & (places < self.keys.shape[1]))
        self.keys[rows[at], places[at, offset]] = more.keys[at, offset]
        self.sources[rows[at], places[at, offset]] = source


@dataclass(slots=True)
class Chain:
    fitted: Fitted
    own: Scorer
    source: int = PERSONAL  # what the scorer's own results are called
    needs_history: bool = True

    def lists(self, queries: Queries, n: int, allowed: Bools | None, hidden: Rows) -> Lists:
        context = self.fitted.context
        n = min(n, context.n_items)
        if n and (not self.needs_history or _all_have_history(queries)):
            keys = self.own.top(queries, context, n, allowed, hidden).keys
            if keys.shape[1] == n and self.source == PERSONAL and NO_KEY not in keys[:, -1].tolist():
                return Lists(keys, np.zeros(keys.shape, np.int8))
            lists = Lists.empty(len(queries), n)
            lists.append(np.arange(len(queries)), Top(keys), self.source)
            stages = self._fallbacks()
        else:
            lists, stages = Lists.empty(len(queries), n), [(self.source, self.own), *self._fallbacks()]
        for source, stage in stages if n else ():
            short = lists.keys[:, -1] == NO_KEY
            rows = np.flatnonzero(
                short if source == POPULAR else short & (queries.histories.seen.lengths > 0)
            )
            if len(rows):
                taken = hidden.take(rows).beside(Top(lists.keys[rows]).to_rows(context.n_items))
                lists.append(rows, stage.top(queries.take(rows), context, n, allowed, taken), source)
        return lists

    def scorer_for(self, query: Queries) -> Scorer:
        """What ranks for one query: with nothing to go on, popularity."""
        return self.own if not self.needs_history or _all_have_history(query) else self.fitted.popularity

    def _fallbacks(self) -> list[tuple[int, Scorer]]:
        popular = (POPULAR, WaryPopular(self.fitted.popularity, self.own))
        if self.fitted.context.content.empty or isinstance(self.own, ContentScorer):
            return [popular]
        return [(CONTENT, WaryContent(ContentScorer(), self.own)), popular]


def _all_have_history(queries: Queries) -> bool:
    seen = queries.histories.seen
    return len(seen.indices) > 0 if len(queries) == 1 else bool(seen.lengths.all())


def _with_dislikes(queries: Queries) -> Array:
    votes = queries.histories.votes
    return np.unique(votes.owners()[votes.data < 0])


@dataclass(frozen=True, eq=False)
class Wary(Scorer):
    """A stage of the fallback that heeds what a user's dislikes count against."""

    stage: Scorer
    own: Scorer

    def top(self, queries: Queries, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        top = super().top if len(_with_dislikes(queries)) else self.stage.top
        return top(queries, context, n, allowed, hidden)


class WaryContent(Wary):
    """Leaves out what the model counts against."""

    def scores(self, queries: Queries, context: Context) -> Floats:
        scores = self.stage.scores(queries, context)
        if len(wary := _with_dislikes(queries)):
            scores[wary] *= self.own.scores(queries.take(wary), context) >= 0
        return scores


class WaryPopular(Wary):
    """Ends with what content counts against, and then with what the model does."""

    floor: ClassVar[float] = -np.inf

    def scores(self, queries: Queries, context: Context) -> Floats:
        scores = self.stage.scores(queries, context)
        if len(wary := _with_dislikes(queries)):
            own, content = (
                _squashed(s.scores(queries.take(wary), context)) for s in (self.own, ContentScorer())
            )
            scores[wary] = np.where(own < 0, own - 1, np.where(content < 0, content, scores[wary]))
        return scores


def _squashed(scores: Floats) -> Floats:
    squashed: Floats = scores / (1 + np.abs(scores))
    return squashed
