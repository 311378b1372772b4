"""What each user has met and what they made of it: one entry a (user, item) pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from likewise.data.scale import UNRATED, Scale
from likewise.errors import DataError
from likewise.kernels.jit import Array, Bools, Doubles, Floats, Ints, Longs
from likewise.kernels.pairs import fold_pairs, sort_pairs
from likewise.kernels.rows import Rows, offsets, plain
from likewise.storage.parts import stored
from likewise.workers.threads import ONE_THREAD, Join, Workers, concatenated

_BLOCK = 200_000  # events
_EVENT_TYPES = {"rating": np.float32, "weight": np.float32, "time": np.float64, "opinion": np.float32}
_PAIR_TYPES = {
    "vote": np.float32,
    "rating": np.float32,
    "weight": np.float32,
    "last_time": np.float64,
    "first_time": np.float64,
    "rated_time": np.float64,
}


@stored
@dataclass(slots=True, eq=False)
class Interactions:
    """Users' histories, a row a user, items in order. Each array runs alongside `seen.indices`.

    An array is None where it would say nothing: all votes 1, no ratings, the scale's default weight, no
    times. NaN is an unrated pair or an unknown time.
    """

    seen: Rows
    scale: Scale
    vote: Floats | None = None
    rating: Floats | None = None
    weight: Floats | None = None
    first_time: Doubles | None = None
    last_time: Doubles | None = None
    rated_time: Doubles | None = None

    @classmethod
    def from_events(
        cls, events: pl.DataFrame, n_users: int, n_items: int, scale: Scale, workers: Workers = ONE_THREAD
    ) -> "Interactions":
        names = [name for name in ("user", "item", *_EVENT_TYPES) if name in events.columns]
        return cls.from_columns(
            {name: events[name].to_numpy() for name in names}, n_users, n_items, scale, workers
        )

    @classmethod
    def from_columns(
        cls,
        events: Mapping[str, Array],
        n_users: int,
        n_items: int,
        scale: Scale,
        workers: Workers = ONE_THREAD,
    ) -> "Interactions":
        """Merge events by the rules for data. NaN stands for null."""
        width, given = max(n_items, 1), [name for name in _EVENT_TYPES if name in events]
        keys, rows = sort_pairs(events["user"], events["item"], width, bool(given), workers)

        def merged(users: tuple[int, int]) -> Interactions:
            first, last = users
            block = slice(*keys.searchsorted((first * width, last * width)))
            values = {} if rows is None else {name: events[name].take(rows[block]) for name in given}
            return cls._folded(keys[block] - first * width, values, last - first, n_items, scale)

        # Blocks of whole users, small enough that their temporary arrays stay in the processor's cache.
        cuts = sorted({0, *(keys[_BLOCK::_BLOCK] // width).tolist(), n_users})
        return workers.stacked(merged, list(pairwise(cuts)) or [(0, 0)])

    @classmethod
    def _folded(
        cls, keys: Longs, values: dict[str, Array], n_users: int, n_items: int, scale: Scale
    ) -> "Interactions":
        rating, weight, time, opinion = (
            plain(values.get(name, ()), dtype) for name, dtype in _EVENT_TYPES.items()
        )
        if len(opinion):  # an opinion is no further purchase
            weight = weight if len(weight) else np.full(len(keys), np.nan, np.float32)
            weight[np.isnan(weight) & ~np.isnan(opinion)] = 0
            ends = np.where(opinion > 0, np.float32(scale.high), np.float32(scale.low))
            rating = np.where(np.abs(opinion) > 0, ends, rating if len(rating) else np.float32(np.nan))
        time[np.isnan(time)] = -np.inf
        lengths, items = np.zeros(n_users, np.int64), np.empty(len(keys), np.int32)
        ratings, weights, times = (
            np.empty_like(rating),
            np.empty(len(keys), np.float32),
            np.empty((3, len(time))),
        )
        merged = (lengths, items, ratings, weights, times)
        count = fold_pairs(
            keys, rating, weight, time, opinion == 0, scale.default_weight, max(n_items, 1), *merged
        )
        seen = Rows(offsets(lengths), items[:count], None, n_items)
        return cls._tidy(seen, scale, ratings[:count], weights[:count], times[:, :count])

    @classmethod
    def from_matrix(cls, matrix: Any) -> "Interactions":
        """From a SciPy users-by-items matrix of weights, which is left as it is."""
        matrix = matrix.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.astype(np.float32, copy=True)
            matrix.sum_duplicates()
        least, most = matrix.data.min(initial=1), matrix.data.max(initial=1)
        if not -1e38 < float(least) <= float(most) < 1e38:
            raise DataError(
                "The matrix holds NaN or infinite values. Its values are weights: drop or fill them."
            )
        seen = Rows.of(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), None, matrix.shape[1])
        if least == most:
            return cls(seen, UNRATED)
        return cls._tidy(
            seen, UNRATED, np.empty(0, np.float32), matrix.data.astype(np.float32), np.empty((3, 0))
        )

    @classmethod
    def _tidy(
        cls, seen: Rows, scale: Scale, rating: Floats, weight: Floats, times: Doubles
    ) -> "Interactions":
        """Leave out the arrays that say nothing, and share those that say the same."""
        tidy = cls(seen, scale)
        if not np.isnan(rating).all():
            tidy.rating = rating
        if (weight != scale.default_weight).any():
            tidy.weight = weight
        if not np.isnan(times[1]).all():
            last = times[1].copy()
            tidy.first_time, tidy.last_time, tidy.rated_time = (
                last if np.array_equal(row.view(np.int64), last.view(np.int64)) else row.copy()
                for row in times
            )
        if scale.rated or tidy.rating is not None or tidy.weight is not None:
            tidy.vote = np.log2(1 + np.maximum(weight, 0))
            if tidy.rating is not None:
                likes, dislikes = rating >= np.float32(scale.like_at), rating <= np.float32(scale.dislike_at)
                # On purchases, saying "like" must not lower what many repeats have earned.
                liked = 1 if scale.rated else np.maximum(tidy.vote, 1)
                np.copyto(
                    tidy.vote, np.where(likes, liked, 0) - (dislikes & ~likes) * 1, where=~np.isnan(rating)
                )
        return tidy

    @classmethod
    def stack(cls, parts: Sequence["Interactions"], join: Join = concatenated) -> "Interactions":
        columns: dict[str, Array] = {}
        for name in _PAIR_TYPES:
            if "last_time" in columns and all(getattr(part, name) is part.last_time for part in parts):
                columns[name] = columns["last_time"]
            elif any(getattr(part, name) is not None for part in parts):
                columns[name] = join(part.filled(name) for part in parts)
        return cls(Rows.stack([part.seen for part in parts], join), parts[0].scale, **columns)

    def __len__(self) -> int:
        return self.seen.height

    @property
    def votes(self) -> Rows:
        """Likes for, dislikes against, 0 for the merely seen. An amount counts as log2(1 + amount)."""
        return Rows(self.seen.indptr, self.seen.indices, self.vote, self.seen.width)

    @property
    def raw(self) -> Rows:
        """The values as stored: the rating or, without one, the weight."""
        if self.rating is None and self.weight is None and not self.scale.rated:
            return self.seen
        rating = self.filled("rating")
        return self.seen.with_values(np.where(np.isnan(rating), np.maximum(self.filled("weight"), 0), rating))

    @property
    def timed(self) -> bool:
        """Whether most pairs have a time."""
        return self.last_time is not None and float(np.isnan(self.some_times()).mean()) < 0.5

    def some_times(self) -> Doubles:
        """An even sample of the pairs' last times, large enough for quantiles."""
        if self.last_time is None or not len(self.last_time):
            return np.full(1, np.nan)
        return self.last_time[:: 1 + len(self.last_time) // 100_000]

    def filled(self, name: str) -> Array:
        """One of the arrays, spelt out even where it is None."""
        column: Array | None = getattr(self, name)
        if column is not None:
            return column
        blank = {"vote": 1, "weight": self.scale.default_weight}.get(name, np.nan)
        return np.full(len(self.seen.indices), blank, _PAIR_TYPES[name])

    def take(self, users: slice | Array) -> "Interactions":
        return self._select(*self.seen.locate(users))

    def row(self, user: int) -> "Interactions":
        """`take` for one user, in the fewest steps."""
        return self.stretch(*self.seen.indptr[user : user + 2].tolist())

    def stretch(self, start: int, stop: int) -> "Interactions":
        """These pairs as one history."""
        return self._select(np.array((0, stop - start), np.int64), slice(start, stop))

    def keep(self, pairs: Bools) -> "Interactions":
        return self._select(offsets(pairs)[self.seen.indptr], pairs)

    def only_of(self, users: Bools) -> "Interactions":
        """With the other users' rows empty."""
        return self.keep(np.repeat(users, self.seen.lengths))

    def resized(self, n_users: int, n_items: int) -> "Interactions":
        """With room for more users and items."""
        indptr = np.pad(self.seen.indptr, (0, n_users - len(self)), mode="edge")
        return replace(self, seen=Rows(indptr, self.seen.indices, None, n_items))

    def _select(self, indptr: Longs, pairs: slice | Array) -> "Interactions":
        last = None if self.last_time is None else self.last_time[pairs]
        return Interactions(
            Rows(indptr, self.seen.indices[pairs], None, self.seen.width),
            self.scale,
            None if self.vote is None else self.vote[pairs],
            None if self.rating is None else self.rating[pairs],
            None if self.weight is None else self.weight[pairs],
            last if self.first_time is None or self.first_time is self.last_time else self.first_time[pairs],
            last,
            last if self.rated_time is None or self.rated_time is self.last_time else self.rated_time[pairs],
        )

    def to_columns(self) -> dict[str, Array]:
        """Events that merge back into exactly these pairs: one a pair, and more where its times differ."""
        users: Ints = self.seen.owners()
        events: dict[str, Array] = {"user": users, "item": self.seen.indices}
        events |= {
            name: self.filled(name) for name in ("rating", "weight") if getattr(self, name) is not None
        }
        if self.last_time is None:
            return events
        events["time"] = self.filled("rated_time")
        ends = [self.filled("first_time"), self.last_time]
        apart = [np.flatnonzero((end != events["time"]) & ~np.isnan(end)) for end in ends]
        if not len(pairs := np.concatenate(apart)):
            return events
        events["weight"] = self.filled("weight")
        marks = {
            "user": users[pairs],
            "item": self.seen.indices[pairs],
            "rating": np.full(len(pairs), np.nan, np.float32),
            "weight": np.zeros(len(pairs), np.float32),
            "time": np.concatenate([end[at] for end, at in zip(ends, apart, strict=True)]),
        }
        return {name: np.concatenate([marks[name], column]) for name, column in events.items()}

    def to_events(self) -> pl.DataFrame:
        return pl.DataFrame(self.to_columns(), nan_to_null=True)

    def check(self) -> None:
        columns = (getattr(self, name) for name in _PAIR_TYPES)
        if any(column is not None and len(column) != len(self.seen.indices) for column in columns):
            raise ValueError("the histories' arrays differ in length")
