"""The best few of many scores.

A candidate is one 64-bit key, its inverted score above its column. Keys in ascending order are therefore best
first, and ties always go to the lower column.
"""

from array import array
from dataclasses import dataclass
from functools import cache

import numpy as np

from likewise.kernels.jit import Bools, Floats, Ints, Longs, Scalar, helper, inline, kernel
from likewise.kernels.rows import Rows

ALL_ALLOWED = np.empty(0, np.bool_)
_NO_NAMES = np.empty(0, np.int32)
LOWEST = -(2**31)  # the rank of what is ruled out
NO_KEY = 2**63 - 1  # fills a list that ran short


@dataclass(slots=True, eq=False)
class Top:
    """A short list a row, best first. `columns` and `scores` mean something only where `filled`."""

    keys: Longs

    @classmethod
    def of(cls, keys: Longs) -> "Top":
        keys.sort()
        return cls(keys)

    @property
    def filled(self) -> Bools:
        filled: Bools = self.keys != NO_KEY
        return filled

    @property
    def columns(self) -> Ints:
        return self.keys.astype(np.int32)

    @property
    def scores(self) -> Floats:
        ranks = ~(self.keys >> 32).astype(np.int32)
        return (ranks ^ ((ranks >> 31) & 0x7FFFFFFF)).view(np.float32)

    def to_rows(self, width: int, names: Ints = _NO_NAMES) -> Rows:
        """With `names`, column c is called `names[c]`."""
        count = np.count_nonzero(self.filled)
        indptr = np.zeros(len(self.keys) + 1, np.int64)
        columns, bits = np.empty(count, np.int32), np.empty(count, np.int32)
        _unpack(np.ascontiguousarray(self.keys), names, indptr, columns, bits)
        return Rows(indptr, columns, bits.view(np.float32), width)


def columns_and_scores(keys: list[int]) -> tuple[list[int], list[float]]:
    """Of one short list, for which plain Python is quicker than NumPy."""
    keys = [key for key in keys if key != NO_KEY]
    bits = [~(key >> 32) if key < 0 else (key >> 32) | 0x80000000 for key in keys]
    return [key & 0xFFFFFFFF for key in keys], array("f", array("I", bits).tobytes()).tolist()


@kernel
def _unpack(keys: Longs, names: Ints, indptr: Longs, columns: Ints, bits: Ints) -> None:
    at = 0
    for row in range(len(keys)):
        for place in range(keys.shape[1]):
            key = keys[row, place]
            if key != NO_KEY:
                columns[np.uint64(at)] = names[np.uint32(key)] if len(names) else np.int32(key)
                bits[np.uint64(at)] = rank_of(~(key >> 32))
                at += 1
        indptr[row + 1] = at


@cache
def least_above(floor: float) -> int:
    """The lowest rank that beats a score."""
    bits = int(np.float32(floor).view(np.int32))
    return (bits ^ ((bits >> 31) & 0x7FFFFFFF)) + 1


def masks(allowed: Bools | None, hidden: Rows | None, height: int, width: int) -> tuple[Bools, Longs, Ints]:
    """What is ruled out, as kernels take it."""
    hidden = Rows.empty(height, width) if hidden is None else hidden
    if hidden.height != height or (allowed is not None and len(allowed) < width):
        raise ValueError("the masks do not fit the scores")
    return ALL_ALLOWED if allowed is None else allowed, hidden.indptr, hidden.indices


def top_of_dense(
    scores: Floats, n: int, allowed: Bools | None = None, hidden: Rows | None = None, floor: float = -np.inf
) -> Top:
    """Each row's best `n` above `floor`, among the allowed columns and less its hidden ones."""
    height, width = scores.shape
    keys = np.empty((height, min(n, width)), np.int64)
    bits = np.ascontiguousarray(scores, np.float32).view(np.int32)
    _top_of_dense(bits, *masks(allowed, hidden, height, width), least_above(floor), keys)
    return Top.of(keys)


@kernel
def _top_of_dense(
    bits: Ints, allowed: Bools, hidden_indptr: Longs, hidden: Ints, least: int, out: Longs
) -> None:
    height, width = bits.shape
    ranks, lanes, keys = np.empty(width, np.int32), np.empty(width, np.int32), np.empty(width, np.int64)
    for row in range(height):
        for column in range(width):
            ranks[column] = rank_of(bits[row, column])
        for column in range(width if len(allowed) else 0):
            ranks[column] = ranks[column] if allowed[column] else LOWEST
        for at in range(hidden_indptr[row], hidden_indptr[row + 1]):
            if hidden[at] < width:
                ranks[hidden[at]] = LOWEST
        select(ranks, ranks[:0], width, least, lanes, keys, out[row])


@inline
def rank_of(bits: Scalar) -> Scalar:
    """A float's bits as an integer in the same order. Positive floats already are."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@inline
def key_of(rank: Scalar, column: Scalar) -> Scalar:
    return (~np.int64(rank) << 32) | column


@helper
def select(ranks: Ints, columns: Ints, count: int, least: int, lanes: Ints, keys: Longs, out: Longs) -> None:
    """Fill `out`, in no order, with the keys of the best of `ranks[:count]`, from `least` up.

    `columns` names each rank's column; where it is empty, its place does. The ranks are dealt into lanes.
    Whatever k lanes' maxima reach, k ranks reach, so only those lanes are searched; and taking maxima and
    counting are vector operations, with no branch to mispredict.
    """
    k = len(out)
    n_lanes = min(count, (max(2 * k, int(np.sqrt(0.5 * k * count))) + 31) // 32 * 32)
    for lane in range(n_lanes):
        lanes[lane] = ranks[lane]
    for start in range(n_lanes, count, max(n_lanes, 1)):
        for lane in range(min(n_lanes, count - start)):
            lanes[lane] = max(lanes[lane], ranks[np.uint64(start + lane)])
    cut = np.int32(_cut(lanes, n_lanes, least, k))
    n_live = 0
    for lane in range(n_lanes):
        live = lanes[lane] >= cut
        lanes[np.uint64(n_live)] = lane
        n_live += live
    found = 0
    for start in range(0, count, max(n_lanes, 1)):
        while n_live and start + lanes[n_live - 1] >= count:
            n_live -= 1
        for live_lane in range(n_live):
            at = np.uint64(start + lanes[live_lane])
            keys[np.uint64(found)] = at
            found += ranks[at] >= cut
    for place in range(found):
        at = np.uint64(keys[place])
        keys[place] = key_of(ranks[at], columns[at] if len(columns) else np.int32(at))
    _partition(keys, np.int64(found), k)
    for place in range(k):
        out[place] = keys[place] if place < found else NO_KEY


@helper
def _cut(lanes: Ints, n_lanes: int, least: int, k: int) -> Scalar:
    """By bisection, a value that little more than `k` lanes reach."""
    low, high = np.int32(~LOWEST), np.int32(LOWEST)
    for lane in range(n_lanes):
        low, high = min(low, lanes[lane]), max(high, lanes[lane])
    bottom, top, reached = max(np.int64(low), np.int64(least)), np.int64(high) + 1, np.int64(n_lanes)
    while reached > k + k // 16 and top - bottom > 1:
        middle, above = np.int32((bottom + top) >> 1), np.int32(0)
        for lane in range(n_lanes):
            above = np.int32(above + (lanes[lane] >= middle))
        if above >= k:
            bottom, reached = np.int64(middle), np.int64(above)
        else:
            top = np.int64(middle)
    return bottom


@helper
def _partition(keys: Longs, count: Scalar, k: int) -> None:
    """Bring the best `k` keys to the front: quickselect, with no branch in its inner loop."""
    start, stop = 0, count
    while start < k < stop:
        first, middle, last = keys[start], keys[(start + stop) >> 1], keys[stop - 1]
        pivot = max(min(first, middle), min(max(first, middle), last))
        pivot += pivot == min(first, middle, last)  # keys are distinct, so both sides now get one
        split = start
        for at in range(np.uint64(start), np.uint64(stop)):
            key = keys[at]
            keys[at] = keys[np.uint64(split)]
            keys[np.uint64(split)] = key
            split += key < pivot
        if split <= k:
            start = split
        else:
            stop = split
