"""The fitted `Hybrid`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from likewise.kernels.blending import settle_scores
from likewise.kernels.jit import Array, Bools, Floats, Ints
from likewise.kernels.rows import Rows
from likewise.kernels.select import Top, top_of_dense
from likewise.models.base import Contribution, Scorer
from likewise.models.context import Context, Queries
from likewise.models.hybrid.blending import content_blend
from likewise.models.hybrid.evidence import Blend, Evidence, Panel
from likewise.models.hybrid.explaining import reasons
from likewise.models.hybrid.features import measure, pool_of
from likewise.models.hybrid.likeness import likeness
from likewise.models.hybrid.predicting import departures
from likewise.models.hybrid.ranker import Ranker
from likewise.models.hybrid.reading import Reading
from likewise.storage.parts import stored
from likewise.workers.threads import spans

_UNRANKED = np.empty((0, 0), np.float32)


@stored
@dataclass(frozen=True, eq=False)
class Learnt(Scorer):
    """The unseen items with the best blends make a pool, and score from 1 up in the ranker's order.

    All others keep the blend's order: below 1 if they fell short of the pool, above it if they reached it and
    were left out for being seen.
    """

    panel: Panel
    blend: Blend
    ranker: Ranker | None
    rating_weights: list[float]
    notes: list[str]

    def scores(self, queries: Queries, context: Context) -> Floats:
        rows = self._only_cold(queries, context)
        scores = (self._by_content if len(rows) == len(queries) else self)._in_blocks(queries, context)
        if 0 < len(rows) < len(queries):
            scores[rows] = self._by_content._in_blocks(queries.take(rows), context)
        return scores

    def _in_blocks(self, queries: Queries, context: Context) -> Floats:
        blocks = spans(len(queries), self.panel.block_size(context))
        if len(blocks) == 1:
            return self._scores(self._hear(queries, context))[0]
        scores = np.empty((len(queries), context.n_items), np.float32)
        for block in blocks:
            scores[block] = self._scores(self._hear(queries.take(block), context))[0]
        return scores

    def _only_cold(self, queries: Queries, context: Context) -> Array:
        """The histories of which no item has events. The weights were learnt on others."""
        seen = queries.histories.seen
        cold = self.panel.standing.cold(context.n_items)[seen.indices]
        return np.flatnonzero(seen.keep(~cold).lengths == 0) if cold.any() else seen.indices[:0]

    @cached_property
    def _by_content(self) -> Self:
        return replace(self, blend=content_blend(self.panel), ranker=None)

    def top(self, queries: Queries, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        blocks = spans(len(queries), self.panel.block_size(context))
        if len(blocks) <= 1:
            return top_of_dense(self.scores(queries, context), n, allowed, hidden, self.floor)
        tops = (self.top(queries.take(block), context, n, allowed, hidden.take(block)) for block in blocks)
        return Top(np.concatenate([top.keys for top in tops]))

    def _hear(self, queries: Queries, context: Context) -> Evidence:
        return self.panel.hear(Reading(queries, context), self.blend)

    def _scores(self, evidence: Evidence) -> tuple[Floats, Ints]:
        """Also the items in the pools."""
        items, filled = pool_of(evidence, evidence.reading.queries.histories.seen)
        ranked = self.ranker(measure(evidence, items), filled) if self.ranker else _UNRANKED
        scores = evidence.blended.copy()
        settle_scores(scores, items, filled, ranked, evidence.tops)
        return scores, items[filled]

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        judge = self._by_content if len(self._only_cold(query, context)) else self
        evidence = judge._hear(query, context)
        if not evidence.tops.any():
            return [[] for _ in items]
        scores, pool = judge._scores(evidence)
        return reasons(evidence, items, scores[0, items], pool, judge.blend, judge.ranker)

    def similar(self, items: Ints, context: Context) -> Floats:
        return likeness(self.panel, items, context)

    def predict(self, queries: Queries, wanted: Rows, context: Context) -> Floats:
        baseline, moves = departures(self.panel, queries, wanted, context)
        ratings: Floats = baseline + (np.array(self.rating_weights, np.float32)[:, None] * moves).sum(axis=0)
        return ratings

    def without_users(self, users: Bools) -> Self:
        return replace(self, panel=self.panel.without_users(users))

    def describe(self) -> list[str]:
        return self.notes
