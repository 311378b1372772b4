"""A network with one hidden layer, which learns what to add to each candidate's blend."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from likewise.kernels.blending import through_network
from likewise.kernels.jit import Floats
from likewise.kernels.rows import plain
from likewise.storage.parts import stored
from likewise.workers.threads import Workers, spans

_RUNS, _UNITS = 2, 24  # each run starts afresh, and their outputs are averaged
_EPOCHS, _BATCH, _RATE = 5, 32, 0.01
_PENALTY = 12.0  # on the squared weights, against about one unit for each question
_FARTHEST = 3.0  # standard deviations: an odd history counts as no odder than this


class Layers(NamedTuple):
    """The output is relu(x · inward + biases) · outward."""

    inward: Floats
    biases: Floats
    outward: Floats


@stored
@dataclass(frozen=True, eq=False)
class Network:
    centres: Floats
    scales: Floats
    inward: Floats  # features by hidden units
    biases: Floats
    outward: Floats

    def check(self) -> None:
        n_features, n_units = self.inward.shape
        shapes = [array.shape for array in (self.centres, self.scales, self.biases, self.outward)]
        if shapes != [(n_features,)] * 2 + [(n_units,)] * 2:
            raise ValueError("the network's layers do not agree")

    @classmethod
    def learn(cls, features: Floats, base: Floats, credit: Floats, workers: Workers, seed: int) -> "Network":
        """Makes the answers most probable under a softmax of `base` plus the output, within each question.

        `features` runs by features, questions and items. `credit` is how much each item counts as an answer.
        """
        sample = features[:, :: 1 + len(base) // 1000]
        centres, spreads = sample.mean(axis=(1, 2)), sample.std(axis=(1, 2))
        scales = (spreads > 1e-4) / (spreads + np.float32(1e-3))
        inputs = np.subtract(features.transpose(1, 2, 0), centres, order="C")
        inputs *= scales
        inputs.clip(-_FARTHEST, _FARTHEST, out=inputs)
        generators = np.random.default_rng(seed).spawn(_RUNS)
        runs = workers.map(lambda rng: _descend(inputs, base, credit, rng), generators, "Learning to rank")
        inward, biases, outward = (np.hstack(parts) for parts in zip(*runs, strict=True))
        return cls(centres, scales, inward, biases, outward / np.float32(_RUNS))

    def __call__(self, features: Floats) -> Floats:
        """The first axis is the features'; the result has the shape of the others."""
        if len(features) != len(self.inward):
            raise ValueError("the features do not fit the network")
        columns = plain(features.reshape(len(features), -1), np.float32)
        layers = (self.inward, self.biases, self.outward)
        outputs = through_network(columns, self.centres, self.scales, _FARTHEST, *layers)
        return outputs.reshape(features.shape[1:])


def _descend(inputs: Floats, base: Floats, credit: Floats, rng: np.random.Generator) -> Layers:
    """Adam (Kingma and Ba, 2015), at a rate that falls to zero. It starts from an output of zero."""
    n_questions, _, n_features = inputs.shape
    inward = rng.standard_normal((n_features, _UNITS), np.float32) * np.float32(0.5 / np.sqrt(n_features))
    layers = Layers(inward, *np.zeros((2, _UNITS), np.float32))
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    orders = [rng.permutation(n_questions) for _ in range(_EPOCHS)]
    batches = [order[span] for order in orders for span in spans(n_questions, _BATCH)]
    for step, batch in enumerate(batches, 1):
        rate = _RATE * (1 - step / len(batches)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        found = slopes(layers, inputs[batch], base[batch], credit[batch])
        for layer, slope, mean, square in zip(layers, found, means, squares, strict=True):
            total = slope / _BATCH + _PENALTY / n_questions * layer
            mean += 0.1 * (total - mean)
            square += 0.01 * (total * total - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8)
    return layers


def slopes(layers: Layers, inputs: Floats, base: Floats, credit: Floats) -> Layers:
    """The gradient of −Σ credit · log softmax(base + output)."""
    rows = inputs.reshape(base.size, -1)
    hidden = rows @ layers.inward
    hidden += layers.biases
    np.maximum(hidden, 0, out=hidden)
    logits = base + (hidden @ layers.outward).reshape(base.shape)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    errors = (odds * (credit.sum(axis=1) / odds.sum(axis=1))[:, None] - credit).ravel()
    back = (hidden > 0) * errors[:, None]
    return Layers(rows.T @ back * layers.outward, back.sum(axis=0) * layers.outward, errors @ hidden)
