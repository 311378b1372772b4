"""The ranker's network and its features, against dense NumPy and SciPy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from likewise.kernels.blending import softmax_loss, squared_distances
from likewise.kernels.factors import cosine_summaries, lengths_of
from likewise.kernels.rows import Rows
from likewise.models.hybrid.network import Layers, Network, slopes
from likewise.workers.threads import Workers

seeds = st.integers(0, 2**32)


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


@given(seeds, st.sampled_from([0, 1, 128, 300]))
def test_the_kernel_agrees_with_numpy(seed, count):
    rng = np.random.default_rng(seed)
    centres, scales, inward, biases, outward = (normal(rng, *shape) for shape in [[5], [5], [5, 7], [7], [7]])
    table = 3 * normal(rng, count, 5)
    expected = np.maximum(np.clip((table - centres) * scales, -3, 3) @ inward + biases, 0) @ outward
    np.testing.assert_allclose(
        Network(centres, scales, inward, biases, outward)(table.T), expected, atol=1e-4
    )


def test_the_slopes_are_those_of_the_loss():
    rng = np.random.default_rng(0)
    inputs, base, credit = rng.normal(size=(4, 6, 3)), rng.normal(size=(4, 6)), rng.random((4, 6))

    def layers(flat):
        return Layers(flat[:15].reshape(3, 5), flat[15:20], flat[20:])

    def loss(flat):
        inward, biases, outward = layers(flat)
        return -(credit * log_softmax(base + np.maximum(inputs @ inward + biases, 0) @ outward, axis=1)).sum()

    flat = rng.normal(size=25)
    found = np.concatenate(slopes(layers(flat), inputs, base, credit), axis=None)
    np.testing.assert_allclose(found, approx_fprime(flat, loss), atol=1e-4)


def test_the_blends_loss_and_its_slopes():
    rng = np.random.default_rng(0)
    terms, base, weights, found = (
        normal(rng, 4, 3, 9),
        normal(rng, 4, 9),
        normal(rng, 4, 3),
        normal(rng, 4, 3),
    )
    credit = np.float32(rng.random((4, 9)) < 0.3)
    base[:, -1], credit[:, -1] = -np.inf, 0

    def loss(flat):
        logits = base + np.einsum("qt,qti->qi", flat.reshape(4, 3), terms)
        return -(credit[:, :-1] * log_softmax(logits[:, :-1], axis=1)).sum()

    flat = weights.ravel().astype(float)
    np.testing.assert_allclose(softmax_loss(terms, base, credit, weights, found), loss(flat), rtol=1e-5)
    np.testing.assert_allclose(found.ravel(), approx_fprime(flat, loss), atol=1e-4)


def test_it_learns_what_no_weighted_sum_can_say():
    features = normal(np.random.default_rng(0), 3, 2500, 10)
    best = (features[0] * features[1]).argmax(axis=1)
    credit = np.eye(10, dtype=np.float32)[best[:2000]]
    network = Network.learn(features[:, :2000], np.zeros_like(credit), credit, Workers(2), seed=0)
    assert (network(features[:, 2000:]).argmax(axis=1) == best[2000:]).mean() > 0.7


@given(seeds)
def test_cosine_summaries(seed):
    rng = np.random.default_rng(seed)
    vectors, weights = normal(rng, 30, 9), rng.choice([-1, 0, 1], (4, 30)) * (rng.random((4, 1)) < 0.8)
    items = rng.integers(32, size=(4, 5))
    found = cosine_summaries(Rows.from_scipy(csr_array(weights)), items, vectors, lengths_of(vectors))
    cosines = np.pad(1 - cdist(vectors, vectors, "cosine"), ((0, 0), (0, 2)))
    for row, liked in enumerate(weights > 0):
        own = cosines[np.ix_(liked, items[row])] if liked.any() else np.zeros((1, 5))
        expected = [own.max(axis=0, initial=0), own.mean(axis=0), own.std(axis=0)]
        np.testing.assert_allclose(found[:, row], expected, atol=1e-3)


def test_a_long_history_is_sampled_from_end_to_end():
    vectors = np.eye(2, dtype=np.float32).repeat([750, 250], axis=0)
    history = Rows.from_scipy(csr_array(np.ones((1, 1000))))
    means = cosine_summaries(history, np.array([[0, 999]]), vectors, lengths_of(vectors))[1]
    assert means.tolist() == [[0.75, 0.25]]


def test_squared_distances():
    points, items = normal(np.random.default_rng(0), 3, 8), np.array([[0, 5], [1, 2]], np.int32)
    found = squared_distances(np.array([0, 3, 3]), np.array([4, 5, 7], np.int32), points, items)
    squares = cdist(points.T[[4, 5, 7]], points.T[[0, 5]], "sqeuclidean")
    expected = [squares.min(axis=0), np.prod(1 + squares, axis=0) ** (1 / 3)]
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-5)
    assert np.isinf(found[:, 1]).all()
