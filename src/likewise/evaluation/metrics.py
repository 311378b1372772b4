"""The measures, for all users at once. `lists` has a row of items a user, best first, padded with -1."""

from dataclasses import dataclass

import numpy as np

from likewise.kernels.jit import Array, Bools, Doubles, Ints
from likewise.kernels.rows import Rows
from likewise.workers.threads import spans

RANKING = ("ndcg", "recall", "precision", "map", "mrr", "hit_rate")
ERRORS = ("rmse", "mae")

# Popular items' audiences are huge, so diversity reads only a sample of the lists once it would take long.
_MOST_TRAITS, _FEWEST_LISTS = 20_000_000, 50


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% confidence interval, which is None where fewer than two users stand behind it."""

    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(
        cls, sums: Array, counts: Array | None = None, least: float = 0.0, most: float = np.inf
    ) -> "Estimate":
        """A mean, from a sum and a count a user: users are independent, but one user's ratings are not."""
        from scipy.special import stdtrit

        counts = np.ones(len(sums)) if counts is None else counts
        sums, counts = sums[counts > 0], counts[counts > 0]
        mean, users = float(sums.sum() / counts.sum()), len(sums)
        if users < 2:
            return cls(mean)
        error = np.std(sums - mean * counts, ddof=1) * np.sqrt(users) / counts.sum()
        margin = float(stdtrit(users - 1, 0.975) * error)
        return cls(mean, max(mean - margin, least), min(mean + margin, most))

    def __float__(self) -> float:
        return self.value


def hits_in(lists: Ints, relevant: Rows) -> Bools:
    """Which listed items are in the same row of `relevant`, whose indices are sorted."""
    wanted = np.append(
        relevant.owners().astype(np.int64) * relevant.width + relevant.indices, np.iinfo(np.int64).max
    )
    listed = np.arange(len(lists), dtype=np.int64)[:, None] * relevant.width + lists
    return np.asarray((lists >= 0) & (wanted[np.searchsorted(wanted, listed)] == listed))


def ranking_metrics(lists: Ints, relevant: Rows, k: int) -> dict[str, Doubles]:
    """Each user's figures, with binary relevance. Every row of `relevant` holds at least one item."""
    hits, wanted = hits_in(lists, relevant), relevant.lengths
    ranks, found = np.arange(1, hits.shape[1] + 1), hits.sum(axis=1)
    gains = 1 / np.log2(np.arange(2, min(k, max(len(ranks), wanted.max())) + 2))
    return {
        "ndcg": hits @ gains[: len(ranks)] / gains.cumsum()[np.minimum(wanted, k) - 1],
        "recall": found / wanted,
        "precision": found / k,
        "map": (hits * hits.cumsum(axis=1) / ranks).sum(axis=1) / wanted,
        "mrr": (hits / ranks).max(axis=1, initial=0),
        "hit_rate": (found > 0).astype(np.float64),
    }


def rating_errors(users: Ints, actual: Array, predicted: Array) -> dict[str, Estimate]:
    errors, counts = predicted.astype(np.float64) - actual, np.bincount(users)
    squared = Estimate.of(np.bincount(users, errors**2), counts)
    low, high = (None if end is None else end**0.5 for end in (squared.low, squared.high))
    return {
        "rmse": Estimate(squared.value**0.5, low, high),
        "mae": Estimate.of(np.bincount(users, np.abs(errors)), counts),
    }


def coverage(lists: Ints, n_eligible: int) -> Estimate:
    """The share of the eligible items that are in someone's list. It is a count, so it has no interval."""
    return Estimate(int(np.count_nonzero(np.bincount(lists[lists >= 0]))) / max(n_eligible, 1))


def novelty(lists: Ints, audience: Array, n_users: int) -> Estimate | None:
    """The mean of -log2(the share of users who had met an item), counting an unmet item as met once."""
    listed = lists >= 0
    bits = np.log2(max(n_users, 1) / np.maximum(audience, 1))
    return Estimate.of((bits[lists] * listed).sum(axis=1), listed.sum(axis=1)) if listed.any() else None


def diversity(lists: Ints, traits: Rows) -> Estimate | None:
    """One minus the mean cosine between the items of a list, as sets of traits. Items need some to count."""
    sizes = traits.lengths
    stride = min(sizes[lists].sum() // _MOST_TRAITS, len(lists) // _FEWEST_LISTS)
    lists = lists[:: max(stride, 1)]
    known = (lists >= 0) & (sizes[lists] > 0)
    varied = known.sum(axis=1) > 1
    if not varied.any():
        return None
    lists, known = lists[varied], known[varied]
    count = known.sum(axis=1)
    members = Rows.of(np.append(0, count.cumsum()), lists[known], None, traits.height).to_scipy()
    units = traits.with_values(None).scaled(1 / np.sqrt(np.maximum(sizes, 1))).to_scipy()
    # For unit vectors, |their sum|² is their count plus the cosine of every ordered pair.
    squares = [(members[block] @ units).power(2).sum(axis=1) for block in spans(len(count), 64)]
    cosines = (np.concatenate(squares) - count) / (count * (count - 1))
    return Estimate.of(np.clip(1 - cosines, 0, 1), most=1)
