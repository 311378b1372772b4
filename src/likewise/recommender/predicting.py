"""Predicted ratings for pairs of users and items, worked out a block of users at a time."""

from typing import Any

import numpy as np

from likewise.errors import QueryError
from likewise.kernels.jit import Doubles
from likewise.kernels.rows import Rows, offsets
from likewise.recommender.asking import positions_of
from likewise.recommender.given import several
from likewise.recommender.live import Audience, Live
from likewise.workers.threads import Workers, spans


def predicted(live: Live, users: Any, items: Any, workers: Workers) -> Doubles:
    asked, _ = live.audience(several(users))
    fitted, context = asked.fitted, asked.fitted.context
    if not context.scale.rated:
        raise QueryError(
            "This data has no ratings, so there are none to predict. To order items, use among=."
        )
    users, items = asked.positions, positions_of(live, fitted, several(items))
    if len(users) != len(items) and 1 not in (len(users), len(items)):
        raise QueryError(f"predict takes pairs, but got {len(users):,} users and {len(items):,} items.")
    users, items = np.broadcast_arrays(users, items)
    order = np.argsort(users, kind="stable")
    distinct, counts = np.unique(users, return_counts=True)
    pairs = Rows.of(
        offsets(counts), np.where(items < 0, context.n_items, items)[order], None, context.n_items
    )
    audience = Audience(fitted, distinct, asked.changed)

    def predict(block: slice) -> Doubles:
        queries, wanted = audience.queries(block), pairs.take(block)
        known = wanted.indices < context.n_items
        if known.all():
            return fitted.scorer.predict(queries, wanted, context).astype(np.float64)
        ratings = context.baseline.predict(queries.histories, wanted).astype(np.float64)
        ratings[known] = fitted.scorer.predict(queries, wanted.keep(known), context)
        return ratings

    ratings = np.empty(len(order))
    if len(order):
        ratings[order] = np.concatenate(workers.map(predict, spans(len(distinct), 256), "Predicting ratings"))
    return ratings.clip(context.scale.low, context.scale.high)
