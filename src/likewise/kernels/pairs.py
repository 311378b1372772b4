"""Merge the events of each (user, item) pair."""

import numpy as np

from likewise.kernels.jit import Bools, Doubles, Floats, Ints, Longs, kernel
from likewise.workers.threads import Workers

_WORTH_THREADS = 1_000_000  # keys
_ROUNDING = 1e-6  # weights that cancel to within this share of their size net to zero


def sort_pairs(
    users: Ints, items: Ints, width: int, with_rows: bool, workers: Workers
) -> tuple[Longs, Longs | None]:
    """Each event's `user * width + item` in order and, on request, its row. Equal pairs keep their order."""
    keys = users.astype(np.int64)
    keys *= width
    keys += items
    if not with_rows:
        _sort(keys, workers)
        return keys, None
    row_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + row_bits > 63:
        rows = np.argsort(keys, kind="stable")
        return keys[rows], rows
    # Sorting plain numbers is several times faster than an argsort, so the row rides in the low bits.
    keys <<= row_bits
    keys |= np.arange(len(keys))
    _sort(keys, workers)
    rows = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    return keys, rows


def _sort(keys: Longs, workers: Workers) -> None:
    """Halving at the median is a tenth of a sort, and the halves can then go side by side."""
    parts = [keys]
    while 2 * len(parts) <= workers.threads and len(parts[0]) > _WORTH_THREADS:
        workers.map(lambda part: part.partition(len(part) // 2), parts)
        parts = [half for part in parts for half in np.split(part, [len(part) // 2])]
    workers.map(np.ndarray.sort, parts)


@kernel
def fold_pairs(
    keys: Longs,
    ratings: Floats,
    weights: Floats,
    times: Doubles,
    clears: Bools,
    default_weight: float,
    width: int,
    lengths: Longs,
    out_items: Ints,
    out_ratings: Floats,
    out_weights: Floats,
    out_times: Doubles,
) -> int:
    """One entry for each run of equal keys; returns how many. A column that the data lacks is empty.

    The latest rating wins, weights add up, and a clear erases what came before it. Events with no time
    (minus infinity) go by row. `out_times` has three rows: first event, last event, winning rating.
    """
    count = start = 0
    while start < len(keys):
        stop = start + 1
        while stop < len(keys) and keys[stop] == keys[start]:
            stop += 1
        cleared_at, cleared_row = -np.inf, -1
        for row in range(start, stop if len(clears) else start):
            time = times[row] if len(times) else -np.inf
            if clears[row] and time >= cleared_at:
                cleared_at, cleared_row = time, row
        rating, weight, size, kept = np.float32(np.nan), 0.0, 0.0, False
        first, last, rated_at = np.inf, -np.inf, -np.inf
        for row in range(start, stop):
            time = times[row] if len(times) else -np.inf
            if time < cleared_at or (time == cleared_at and row <= cleared_row):
                continue
            kept = True
            if time < first and time > -np.inf:
                first = time
            if time > last:
                last = time
            if len(ratings) and ratings[row] == ratings[row] and time >= rated_at:
                rating, rated_at = ratings[row], time
            amount = weights[row] if len(weights) and weights[row] == weights[row] else default_weight
            weight += amount
            size += abs(amount)
        if kept:
            user = keys[start] // width
            lengths[user] += 1
            out_items[count] = keys[start] - user * width
            out_weights[count] = weight if abs(weight) > _ROUNDING * size else 0.0
            if len(ratings):
                out_ratings[count] = rating
            if len(times):
                out_times[0, count] = first if first < np.inf else np.nan
                out_times[1, count] = last if last > -np.inf else np.nan
                out_times[2, count] = rated_at if rating == rating else last
                if out_times[2, count] == -np.inf:
                    out_times[2, count] = np.nan
            count += 1
        start = stop
    return count
