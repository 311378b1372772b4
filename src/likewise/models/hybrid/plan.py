"""Which signals a data set gets, and how large they are."""

from typing import NamedTuple

import numpy as np

from likewise.models.baseline import ratings_of
from likewise.models.context import Training
from likewise.models.hybrid.signals import Signal

SIGNALS = (
    Signal("item neighbours", "neighbours", "interest", 0.7),
    Signal("recent items' neighbours", "neighbours", "recent", 0.5),
    Signal("well-known neighbours", "cosines", "interest", 0.7),
    Signal("similar users", "peers", "interest", 1.0),
    Signal("EASE", "ease", "interest", 1.5),
    Signal("EASE on recent items", "ease", "recent", 0.7),
    Signal("EASE on ratings", "ease", "opinion", 0.5),
    Signal("broad graph filter", "broad band", "interest", 0.3),
    Signal("graph filter on recent items", "broad band", "recent", 0.3),
    Signal("fine graph filter", "fine band", "interest", 0.7),
    Signal("broad ALS", "broad als", "interest", 1.0),
    Signal("fine ALS", "fine als", "interest", 1.0),
    Signal("confident ALS", "confident als", "interest", 0.7),
    Signal("ALS with terms", "joint als", "interest", 0.7),
    Signal("predicted rating", "ratings", "interest", 0.5),
    Signal("what comes next", "next", "latest", 0.5),
    Signal("shared terms", "words", "interest", 1.5),
    Signal("terms of recent items", "words", "recent", 0.2),
    Signal("terms by ratings", "words", "opinion", 0.3),
    Signal("themes", "themes", "interest", 0.5),
    Signal("same street", "street", "interest", 0.2),
    Signal("same area", "area", "interest", 0.5),
)

_QUERY_CELLS = 10_000_000  # numbers in the widest item vectors; a query reads under three times as many


class Plan(NamedTuple):
    """Settled on all the data, so that the fits on part of it give the same signals."""

    timed: bool
    rated: bool
    content: bool
    wordy: bool  # whether there are enough terms, beside the events, to shape the factors
    placed: bool
    sparse: bool  # whether the items are too many for EASE to see most of them at once
    rank: int  # of the widest vectors; the others have a share of it
    group: int  # items to an EASE regression
    kept: int  # its weights for each item

    @classmethod
    def of(cls, training: Training) -> "Plan":
        interactions, context = training.interactions, training.context
        seen = interactions.seen
        pairs, items = len(seen.indices), max(int(np.count_nonzero(seen.column_counts())), 1)
        times = interactions.filled("last_time") if interactions.timed else np.zeros(1)
        users = int(np.count_nonzero(seen.lengths > 1))
        by_items = max(items / 20, min(items / 3, 48))
        rank = min(_QUERY_CELLS / max(seen.width, 1), 0.6 * pairs**0.5, users / 3, by_items, 384)
        group = int(np.clip(min((4e5 * min(pairs, 2e6) / items) ** 0.5, 150 * pairs / items), 500, 4000))
        return cls(
            timed=bool(np.nanmin(times) < np.nanmax(times)),
            rated=len(np.unique(ratings_of(interactions).data[:: 1 + pairs // 100_000])) > 1,
            content=not context.content.empty,
            wordy=10 * len(context.content.fitted.terms.indices) > pairs,
            placed=context.coordinates is not None,
            sparse=items > 2 * group,
            rank=max(int(rank), 16),
            group=group,
            kept=int(np.clip(10_000_000 // items, 30, 200 if items > group else 800)),
        )

    def size(self, share: float, most: int = 384) -> int:
        """A share of the rank, in whole vector registers."""
        return int(np.clip(round(self.rank * share / 8) * 8, 8, most))

    @property
    def signals(self) -> list[Signal]:
        """Those that the data supports, by name, source and view."""
        has = {
            **dict.fromkeys(("recent", "latest"), self.timed),
            **dict.fromkeys(("words", "themes"), self.content),
            **dict.fromkeys(("street", "area"), self.placed),
            **dict.fromkeys(("opinion", "ratings"), self.rated),
            "terms by ratings": self.wordy,
            "cosines": self.sparse,
            "fine band": self.sparse and not self.wordy,
            "joint als": self.wordy,
            "confident als": not self.wordy,
        }
        return [
            signal
            for signal in SIGNALS
            if all(has.get(key, True) for key in (signal.name, signal.source, signal.view))
        ]
