"""The fitted signals, and all that they say about a block of queries."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from likewise.kernels.blending import add_signal, blend_parts
from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.rows import plain
from likewise.models.context import Context
from likewise.models.hybrid.popularity import Standing
from likewise.models.hybrid.reading import Reading
from likewise.models.hybrid.signals import Family, Signal, Source
from likewise.storage.parts import stored

_BLOCK_CELLS = 8_000_000


@stored
@dataclass(frozen=True, eq=False)
class Blend:
    """Weights for short histories and for long ones (the first axis); any history gets a mix of the two."""

    signals: Floats  # (2, signals, 4): of a signal and of its root, for items with events and for cold ones
    measures: Floats  # (2, measures of standing)

    def for_histories(self, shortness: Floats) -> tuple[Floats, Floats]:
        """Signals by queries by 4, and queries by measures."""
        short, (signals_apart, measures_apart) = shortness[:, None], self._apart
        return self.signals[1][:, None] + short * signals_apart, self.measures[1] + short * measures_apart

    @cached_property
    def _apart(self) -> tuple[Floats, Floats]:
        return (self.signals[0] - self.signals[1])[:, None], self.measures[0] - self.measures[1]

    def parts(self, features: Floats) -> Floats:
        """What each signal and then each measure adds, by queries and items. `measure` gives the features."""
        weights = (plain(each, np.float32) for each in self.for_histories(features[1, :, 0]))
        used = np.arange(2, 2 + self.signals.shape[1] + self.measures.shape[1])
        return blend_parts(features.take(used, axis=0), *weights)


@stored
@dataclass(frozen=True, eq=False)
class Panel:
    sources: dict[str, Source]
    signals: list[Signal]
    standing: Standing

    @cached_property
    def families(self) -> list[Family]:
        return [self.sources[signal.source].family for signal in self.signals]

    @property
    def for_cold(self) -> Bools:
        """The signals that need no events of an item."""
        return np.isin(self.families, ["content", "place"])

    def block_size(self, context: Context) -> int:
        """Enough queries at a time for matrix products to pay, few enough for their scores to stay small."""
        cells = len(self.signals) * max(context.n_items, 1)
        return min(max(_BLOCK_CELLS // cells, min(24, 8 * _BLOCK_CELLS // cells), 1), 64)

    def hear(self, reading: Reading, blend: Blend) -> "Evidence":
        heard = (self.sources[each.source].scores(reading.view(each.view), reading) for each in self.signals)
        return self.weigh(reading, blend, heard)

    def weigh(self, reading: Reading, blend: Blend, heard: Iterable[Floats]) -> "Evidence":
        """`heard` has each signal's scores. They are added as they come, while still in the cache."""
        seen = reading.queries.histories.seen
        weights, measure_weights = blend.for_histories(reading.shortness)
        blended = self.standing.weighed(measure_weights, reading)
        cold = self.standing.cold(reading.context.n_items)
        scores, tops = [], np.empty((len(self.signals), len(reading)), np.float32)
        for its_scores, its_weights, its_tops in zip(heard, plain(weights, np.float32), tops, strict=True):
            scores.append(its_scores)
            add_signal(its_scores, seen.indptr, seen.indices, its_weights, cold, blended, its_tops)
        return Evidence(self, reading, scores, tops, blended)

    def without_users(self, users: Bools) -> Self:
        return replace(self, sources={name: part.without_users(users) for name, part in self.sources.items()})


class Evidence(NamedTuple):
    panel: Panel
    reading: Reading
    scores: list[Floats]  # for each signal, queries by items
    tops: Floats  # signals by queries: the largest size among the unseen items, or 0
    blended: Floats  # queries by items

    def signals_at(self, items: Ints) -> Floats:
        """Signals by queries by the given items, each signal over its top."""
        places = items + np.arange(len(items))[:, None] * self.blended.shape[1]
        found = np.empty((len(self.scores), *items.shape), np.float32)
        for scores, out in zip(self.scores, found, strict=True):
            scores.take(places, out=out, mode="clip")
        found *= inverse(self.tops)[:, :, None]
        return found


def inverse(tops: Floats) -> Floats:
    return np.reciprocal(tops, out=np.zeros(tops.shape, np.float32), where=tops > 0)
