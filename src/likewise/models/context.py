"""What models are given: to fit on, to answer, and to know about the items and users as they are now."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from likewise.data.interactions import Interactions
from likewise.data.scale import Scale
from likewise.kernels.jit import Array, Bools, Floats, Ints
from likewise.kernels.rows import Rows
from likewise.models.baseline import Baseline
from likewise.models.content_index import ContentIndex
from likewise.storage.parts import stored
from likewise.workers.threads import Workers


@stored
@dataclass(frozen=True, eq=False)
class Context:
    """What all models share, live changes included."""

    n_items: int
    scale: Scale
    content: ContentIndex
    baseline: Baseline
    coordinates: Floats | None = None  # (items, 2) in degrees; NaN where unknown
    available: Bools | None = None  # the items that may ever be recommended; None for all
    present: Bools | None = None  # the fitted users who have not been forgotten; None for all


@dataclass(slots=True, eq=False)
class Queries:
    """A block of histories to score. Known users, visitors and live users all arrive as this."""

    histories: Interactions
    users: Ints  # each one's position, so that nobody is their own neighbour; -1 for a visitor

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: slice | Array) -> "Queries":
        if isinstance(rows, slice) and rows.stop - rows.start == len(self):
            return self
        return Queries(self.histories.take(rows), self.users[rows])

    @classmethod
    def liking_each(cls, items: Ints, context: Context) -> "Queries":
        """A visitor for each item, who likes only it."""
        rating = np.full(len(items), context.scale.high, np.float32) if context.scale.rated else None
        histories = Interactions(Rows.one_each(items, context.n_items), context.scale, rating=rating)
        return cls(histories, np.full(len(items), -1, np.int32))


@dataclass(frozen=True, eq=False)
class Training:
    """What a model is fitted on."""

    interactions: Interactions
    context: Context
    workers: Workers
    seed: int
    # The training that these fewer pairs of the same users would give: their review text goes with them.
    narrowed: Callable[[Interactions], "Training"]
