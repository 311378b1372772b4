"""Boosted trees, scored for many rows at once with no branch (QuickScorer, Lucchese et al., 2015).

A tree has at most 32 leaves, numbered from left to right. Each test that sends a row to the right rules out
the leaves on its left, and the first leaf that is left over is the row's. So every test is one vector
operation over all rows, in any order.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from likewise.kernels.jit import Floats, Ints, kernel

MOST_LEAVES = 32


@kernel
def sum_of_trees(columns: Floats, features: Ints, thresholds: Floats, keeps: Ints, leaves: Floats) -> Floats:
    """`columns` has a row for each feature; the others have one for each tree, with 32 places.

    `keeps` holds the bits of the leaves that outlast each test. The last place is never a test.
    """
    count = columns.shape[1]
    sums, alive = np.zeros(count, np.float32), np.empty(count, np.int32)
    every = np.int32(-1)
    for tree in range(len(features)):
        for at in range(count):
            alive[at] = every
        for node in range(0, MOST_LEAVES, 4):
            if keeps[tree, node] == every:
                break
            f0, f1 = features[tree, node], features[tree, node + 1]
            f2, f3 = features[tree, node + 2], features[tree, node + 3]
            t0, t1 = thresholds[tree, node], thresholds[tree, node + 1]
            t2, t3 = thresholds[tree, node + 2], thresholds[tree, node + 3]
            k0, k1, k2, k3 = (
                keeps[tree, node],
                keeps[tree, node + 1],
                keeps[tree, node + 2],
                keeps[tree, node + 3],
            )
            for at in range(count):
                alive[at] &= (
                    (k0 if columns[f0, at] > t0 else every)
                    & (k1 if columns[f1, at] > t1 else every)
                    & (k2 if columns[f2, at] > t2 else every)
                    & (k3 if columns[f3, at] > t3 else every)
                )
        for at in range(count):
            sums[at] += leaves[tree, np.uint32(trailing_zeros(alive[at])) & np.uint32(MOST_LEAVES - 1)]
    return sums
