"""The shared default for similar users and similar items: the cosine of who met what."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Floats, Ints
from likewise.kernels.product import product
from likewise.kernels.rows import Rows
from likewise.models.base import Scorer
from likewise.models.context import Context, Queries
from likewise.models.user_knn import Crowd, UserKNN
from likewise.workers.threads import Workers

_SHRINK = 20


@dataclass(frozen=True, eq=False)
class Overlap(Scorer):
    """Made when first asked for, and never saved."""

    interactions: Interactions
    workers: Workers

    @cached_property
    def item_users(self) -> Rows:
        return self.interactions.seen.transposed(self.workers)

    @cached_property
    def crowd(self) -> Crowd:
        members, histories = UserKNN().members_of(self.interactions, self.workers)
        return Crowd.of(UserKNN(), members, histories, self.workers, len(self.interactions))

    def shared_users(self, items: Ints, context: Context) -> Floats:
        """How many users have met both, for each given item and every item."""
        known = self.item_users.take(items[items < self.item_users.height])
        counts = np.zeros((len(items), context.n_items), np.float32)
        counts[items < self.item_users.height] = product(known, self.interactions.seen, context.n_items)
        return counts

    def similar(self, items: Ints, context: Context) -> Floats:
        norms = np.zeros(context.n_items, np.float32)
        norms[: self.item_users.height] = np.sqrt(self.item_users.lengths)
        return self.shared_users(items, context) / (np.outer(norms[items], norms) + _SHRINK)

    def similar_users(self, queries: Queries, context: Context, n: int) -> Rows:
        return self.crowd.similar_users(queries, context, n)
