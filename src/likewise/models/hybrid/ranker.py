"""What orders the pool."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from likewise.kernels.jit import Bools, Floats, Ints
from likewise.models.hybrid.blending import Choices, adjusted
from likewise.models.hybrid.evidence import Blend
from likewise.models.hybrid.features import split
from likewise.models.hybrid.network import Network
from likewise.storage.parts import stored
from likewise.workers.threads import Workers, spans

_LINEAR_POOLS = 4000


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
    """A second blend, fitted to the pool alone, and a network that adds what no sum can say."""

    blend: Blend
    network: Network

    @classmethod
    def learn(cls, pools: Pools, start: Blend, workers: Workers, seed: int) -> "Ranker":
        """Every pool must hold an answer. Their first feature is overwritten."""
        counts = np.where(pools.filled, np.float32(0), np.float32(-np.inf))
        shares = pools.right * pools.weights[:, None]
        found = pools.right.sum(axis=1, keepdims=True, dtype=np.float32)
        some = slice(None, None, 1 + len(found) // _LINEAR_POOLS)
        signals, measures, shortness = split(pools.features[:, some], start)
        choices = Choices(signals, measures, counts[some], (shares / np.sqrt(found))[some], shortness)
        blend = adjusted(start, choices, workers, positive=False)
        for block in spans(len(found), 256):
            _reblend(pools.features[:, block], pools.filled[block], blend)
        credit = shares / found**0.25
        credit *= 1.3 / credit.sum(axis=1).mean()
        return cls(blend, Network.learn(pools.features, pools.features[0] + counts, credit, workers, seed))

    def __call__(self, features: Floats, in_pool: Bools) -> Floats:
        """The scores. The first of the `features` is overwritten."""
        _reblend(features, in_pool, self.blend)
        scores: Floats = features[0] + self.network(features)
        return scores


def _reblend(features: Floats, in_pool: Bools, blend: Blend) -> None:
    """The first feature becomes this blend, less the pool's best."""
    sums = blend.parts(features).sum(axis=0)
    features[0] = sums - sums.max(axis=1, keepdims=True, where=in_pool, initial=-1e3)
