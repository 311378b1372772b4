"""Numbers values in the order they are met, a block at a time.

Whole-array steps overlap their cache misses, which makes this several times faster on a million text ids than
a categorical type or a join.
"""

from secrets import randbits

import numpy as np
import polars as pl

from likewise.kernels.jit import Array, Ints

_EMPTY = 0


class HashTable:
    """Open addressing. One hash of a value says where to look, and a second stands for the value itself.

    Two values are confused only if they meet in a slot and 63 further bits agree: among a billion ids, less
    than one chance in a billion. The seeds are random so that no file can be made to raise it.
    """

    def __init__(self) -> None:
        self._seeds = randbits(64), randbits(64)
        self._homes: list[Array] = []
        self._count = 0
        self._marks, self._numbers = np.zeros(0, np.uint64), np.zeros(0, np.int32)

    def number(self, values: pl.Series) -> tuple[Ints, Array]:
        """The number of each value, and a row for each one that is new, in the order of their numbers."""
        homes, marks = (values.hash(seed).to_numpy() for seed in self._seeds)
        self._make_room(len(values))
        slots = self._claim(homes, marks | 1)
        numbers = self._numbers[slots]
        rows = np.flatnonzero(numbers < 0)
        claimed = slots[rows]
        self._numbers[claimed] = rows  # of the rows that share a new value, one is left standing
        fresh = rows[self._numbers[claimed] == rows]
        self._numbers[slots[fresh]] = np.arange(self._count, self._count + len(fresh))
        numbers[rows] = self._numbers[claimed]
        self._homes.append(homes[fresh])
        self._count += len(fresh)
        return numbers, fresh

    def _claim(self, homes: Array, marks: Array) -> Array:
        """The slot that has each mark, after putting it in the first empty one if none had."""
        last = len(self._marks) - 1
        slots = homes.view(np.int64) & last
        rows = np.flatnonzero(self._marks[slots] != marks)
        while len(rows):
            tried, wanted = slots[rows], marks[rows]
            empty = self._marks[tried] == _EMPTY
            self._marks[tried[empty]] = wanted[empty]
            rows = rows[self._marks[tried] != wanted]
            slots[rows] = (slots[rows] + 1) & last
        return slots

    def _make_room(self, more: int) -> None:
        if 2 * (self._count + more) <= len(self._marks):
            return
        filled = np.flatnonzero(self._marks)
        marks, numbers = self._marks[filled], self._numbers[filled]
        size = 1 << (3 * (self._count + more)).bit_length()
        self._marks, self._numbers = np.zeros(size, np.uint64), np.full(size, -1, np.int32)
        if self._count:
            self._numbers[self._claim(np.concatenate(self._homes)[numbers], marks)] = numbers
