"""What a recommender holds, put for people: terms, a history, a summary."""

import numpy as np
import polars as pl

from likewise.data.interactions import Interactions
from likewise.data.terminal import printable
from likewise.data.wording import counted
from likewise.errors import whole_number
from likewise.kernels.rows import Rows
from likewise.recommender.fitted import Fitted
from likewise.recommender.live import Live


def weighted_terms(fitted: Fitted, terms: Rows, n: int | None) -> dict[str, float]:
    """The `n` terms that weigh most, for or against, from the heaviest for to the heaviest against."""
    weights = terms.data
    kept = np.lexsort((terms.indices, -np.abs(weights)))[: None if n is None else whole_number("n", n)]
    kept = kept[np.argsort(-weights[kept], kind="stable")]
    names = fitted.context.content.content.vocabulary.take(terms.indices[kept].tolist())
    return {
        str(name): weight
        for name, weight in zip(names, weights[kept].tolist(), strict=True)
        if name is not None
    }


def history_table(live: Live, fitted: Fitted, history: Interactions) -> pl.DataFrame:
    """Latest first."""
    items = history.seen.indices.tolist()
    table = pl.DataFrame(
        {
            "item": live.items.labels(items),
            "title": pl.Series(fitted.titles(items), dtype=pl.String),
            "rating": history.filled("rating") if history.scale.rated else np.full(len(items), np.nan),
            "weight": history.filled("weight"),
            "time": np.round(history.filled("last_time") * 1e6),
            "opinion": pl.Series(["dislike", "seen", "like"]).gather(
                np.sign(history.votes.data).astype(int) + 1
            ),
        },
        nan_to_null=True,
    )
    table = table.with_columns(pl.col("time").cast(pl.Int64).cast(pl.Datetime("us", "UTC")))
    return table.sort("time", descending=True, nulls_last=True, maintain_order=True)


def summary(live: Live) -> str:
    fitted, scale = live.fitted, live.fitted.context.scale
    n_users, n_items = live.users.ids().labels.count(), fitted.context.n_items - len(fitted.removed)
    pairs = len(fitted.interactions.seen.indices)
    size = f"{counted(n_users, 'user')} and {counted(n_items, 'item')}, fitted on {counted(pairs, 'pair')}"
    lines = [f"{fitted.model}: {size}."]
    if scale.rated:
        lines.append(f"Ratings run from {scale.low:g} to {scale.high:g}; {scale.like_at:g} and up is a like.")
    if fitted.standing_filter:
        lines.append(
            f"Only items that pass a filter on {' and '.join(fitted.standing_filter)} are recommended."
        )
    return "\n".join(map(printable, lines + fitted.scorer.describe()))
