"""What comes next: links from each item to those that people met just after it, and just before."""

import numpy as np

from likewise.kernels.product import COSINE, Formula, top_of_product
from likewise.kernels.rows import Rows
from likewise.models.context import Training
from likewise.workers.threads import spans

_MOST_PAIRS = 3_000_000  # the latest ones
_STEPS = np.array([-4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7, 8])
_STRENGTHS = (np.where(_STEPS > 0, 1, 0.6) * np.abs(_STEPS) ** -0.7).astype(np.float32)


def successors(training: Training, k: int) -> Rows:
    """Row x holds the `k` items most often met around x, against how common they are."""
    seen, times = training.interactions.seen, training.interactions.filled("first_time")
    rng = np.random.default_rng(training.seed)
    order = rng.permutation(np.flatnonzero(~np.isnan(times)))  # items met at one time have no order
    if len(order) > _MOST_PAIRS:
        order = order[np.argpartition(-times[order], _MOST_PAIRS)[:_MOST_PAIRS]]
    owners = seen.owners()
    order = order[np.lexsort((times[order], owners[order]))]
    items, users = seen.indices[order], owners[order]
    places = np.arange(len(order), dtype=np.int32)[:, None] + _STEPS.astype(np.int32)
    same_user = (users.take(places, mode="clip") == users[:, None]) & (places >= 0) & (places < len(order))
    indptr = np.arange(len(order) + 1) * len(_STEPS)
    width = max(seen.width, len(_STEPS) + 1)  # a row as long as the width would be read as full and in order
    around = Rows.of(indptr, items.take(places, mode="clip").ravel(), (same_user * _STRENGTHS).ravel(), width)
    moments = Rows.one_each(items, width).transposed()
    counts = moments.lengths.astype(np.float32)
    formula = Formula(COSINE, counts**0.5, counts**0.3, 5.0)

    def follow(block: slice) -> Rows:
        itself = Rows.one_each(np.arange(block.start, block.stop), seen.width)
        top = top_of_product(moments.take(block), around, k, None, itself, 0.0, formula.of_rows(block))
        return top.to_rows(seen.width)

    return Rows.stack(training.workers.map(follow, spans(seen.width, 1024)))
