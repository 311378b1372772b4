"""What orders the pool. LightGBM grows its trees; arrays keep them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from likewise.errors import LikewiseError
from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.rows import plain
from likewise.kernels.trees import MOST_LEAVES, sum_of_trees
from likewise.models.hybrid.blending import Choices, adjusted
from likewise.models.hybrid.evidence import Blend
from likewise.models.hybrid.features import split
from likewise.storage.parts import stored
from likewise.workers.threads import report, spans

_LINEAR_POOLS = 4000
_ROWS_AT_ONCE = 256  # their features stay in the processor's cache through all the trees


@stored
@dataclass(frozen=True, eq=False)
class Trees:
    """As `kernels.trees` takes them."""

    features: Ints
    thresholds: Floats
    keeps: Ints
    leaves: Floats
    n_features: int

    def check(self) -> None:
        shapes = {array.shape for array in (self.features, self.thresholds, self.keeps, self.leaves)}
        if (
            shapes != {(len(self.features), MOST_LEAVES)}
            or self.features.view(np.uint32).max(initial=0) >= self.n_features
        ):
            raise ValueError("a tree points outside itself")

    @classmethod
    def of(cls, booster: Any) -> "Trees":
        roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        shape = (len(roots), MOST_LEAVES)
        features, keeps = np.zeros(shape, np.int32), np.full(shape, -1, np.int64)
        thresholds, leaves = np.zeros(shape), np.zeros(shape, np.float32)

        def walk(tree: int, node: dict[str, Any], first: int) -> int:
            """Number a node's leaves from `first` on, and return the next number."""
            if "leaf_value" in node:
                leaves[tree, first] = node["leaf_value"]
                return first + 1
            middle, at = walk(tree, node["left_child"], first), node["split_index"]
            features[tree, at], thresholds[tree, at] = node["split_feature"], node["threshold"]
            keeps[tree, at] = ~((1 << middle) - (1 << first))
            return walk(tree, node["right_child"], middle)

        for tree, root in enumerate(roots):
            walk(tree, root, 0)
        # Rounded down, a threshold sends each float32 the way that the float64 did.
        rounded = np.clip(thresholds, -3e38, 3e38).astype(np.float32)
        rounded = np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        return cls(features, rounded, keeps.astype(np.int32), leaves, booster.num_feature())

    def __call__(self, features: Floats) -> Floats:
        """The first axis is the features'; the result has the shape of the others."""
        if len(features) != self.n_features:
            raise ValueError("the features do not fit the trees")
        columns, arrays = (
            features.reshape(len(features), -1),
            (self.features, self.thresholds, self.keeps, self.leaves),
        )
        sums = np.empty(columns.shape[1], np.float32)
        for start in range(0, len(sums), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            sums[part] = sum_of_trees(plain(columns[:, part], np.float32), *arrays)
        return sums.reshape(features.shape[1:])


class Pools(NamedTuple):
    """For each question, its pool in the blend's order. The first feature is the blend."""

    features: Floats  # features by questions by items
    filled: Bools
    right: Bools
    n_answers: Ints  # in the pool or not
    weights: Floats

    def take(self, rows: Bools | slice) -> "Pools":
        features, filled, right, n_answers, weights = self
        return Pools(features[:, rows], filled[rows], right[rows], n_answers[rows], weights[rows])

    @classmethod
    def joined(cls, parts: list["Pools"]) -> "Pools":
        return cls(
            *(np.concatenate(arrays, axis) for *arrays, axis in zip(*parts, (1, 0, 0, 0, 0), strict=True))
        )


@stored
@dataclass(frozen=True, eq=False)
class Ranker:
    """A second blend, fitted to the pool alone, and trees that add what no sum can say."""

    blend: Blend
    trees: Trees | None

    @classmethod
    def learn(cls, pools: Pools, start: Blend, with_trees: bool, threads: int, seed: int) -> "Ranker":
        some = slice(None, None, 1 + len(pools.right) // _LINEAR_POOLS)
        right, counts = pools.right[some], np.where(pools.filled[some], np.float32(0), np.float32(-np.inf))
        credit = (
            right * pools.weights[some, None] / np.sqrt(right.sum(axis=1, keepdims=True), dtype=np.float32)
        )
        signals, measures, shortness = split(pools.features[:, some], start)
        blend = adjusted(start, Choices(signals, measures, counts, credit, shortness), positive=False)
        if not with_trees:
            return cls(blend, None)
        for block in spans(len(pools.right), 256):
            cls(blend, None)(pools.features[:, block], pools.filled[block])
        return cls(blend, grow(pools, threads, seed))

    def __call__(self, features: Floats, in_pool: Bools) -> Floats:
        """The scores. It leaves the second blend, less the pool's best, as the first of the `features`."""
        of_signals, of_measures = self.blend.parts(*split(features, self.blend))
        sums = of_signals.sum(axis=0) + of_measures.sum(axis=0)
        features[0] = sums - sums.max(axis=1, keepdims=True, where=in_pool, initial=-1e3)
        scores: Floats = features[0] + (0 if self.trees is None else self.trees(features))
        return scores


def grow(pools: Pools, threads: int, seed: int) -> Trees:
    try:
        import lightgbm
    except OSError as error:
        raise LikewiseError(
            f"Hybrid() trains its ranker with LightGBM, which needs the OpenMP library ({error}). Install it "
            "(Debian: apt install libgomp1; macOS: brew install libomp), or choose another model."
        ) from error

    rows = pools.filled
    sizes = rows.sum(axis=1)
    table = pools.features[:, rows].T
    n_trees = int(np.clip(1.25 * np.sqrt(len(sizes)), 40, 200))
    settings = {
        "objective": "lambdarank",
        "lambdarank_truncation_level": 20,
        "lambdarank_norm": False,
        "learning_rate": 0.12,
        # Held-out likes are noisy. Small trees with random thresholds learn less of the noise.
        "num_leaves": 16,
        "extra_trees": True,
        "feature_fraction": 0.5,
        "min_data_in_leaf": 200,
        "lambda_l2": 100,
        "max_bin": 63,
        "num_threads": min(threads, 1 + len(table) // 80_000),  # idle ones would only spin
        "seed": seed % 2**31,
        "deterministic": True,
        "force_col_wise": True,
        "use_missing": False,
        "bin_construct_sample_cnt": 20_000,
        "verbosity": -1,
    }
    weights = np.repeat(pools.weights, sizes)
    data = lightgbm.Dataset(
        table, pools.right[rows], group=sizes, weight=weights, init_score=table[:, 0].copy()
    )
    progress = [lambda state: report("Learning to rank", state.iteration + 1, n_trees)]
    return Trees.of(lightgbm.train(settings, data, n_trees, callbacks=progress))
