"""EASE, ALS and their kernels against dense NumPy."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse

import likewise as lw
from likewise.data.interactions import Interactions
from likewise.kernels.factors import dots, dots_at, on_grid, weighted_sums
from likewise.kernels.rows import Rows
from likewise.models.context import Training
from likewise.models.spectrum import directions
from likewise.workers.threads import Workers


def clustered(users, items, clusters=4, inside=0.3, outside=0.02):
    same = np.arange(users)[:, None] % clusters == np.arange(items) % clusters
    return (np.random.default_rng(0).random((users, items)) < np.where(same, inside, outside)) * 1.0


def scores(rec, dense, users=8):
    return np.array([rec.score(user, range(dense.shape[1])) for user in range(users)])


def textbook_ease(dense, penalty):
    inverse = np.linalg.inv(dense.T @ dense + penalty * np.eye(dense.shape[1]))
    return np.eye(len(inverse)) - inverse / inverse.diagonal()


@pytest.mark.parametrize(
    "shape", [(200, 30), (150, 300), (20, 300)], ids=["tall", "several tiles", "few users"]
)
def test_ease_is_the_closed_form(shape):
    dense = clustered(*shape)
    rec = lw.fit(scipy.sparse.csr_array(dense), model=lw.EASE(regularization=7))
    weights = textbook_ease(dense, 7)
    np.testing.assert_allclose(scores(rec, dense), dense[:8] @ weights, atol=2e-4)
    np.testing.assert_allclose(
        rec.score(None, range(20), liked=[3, 9]), weights[[3, 9], :20].sum(0), atol=2e-4
    )


def test_ease_past_its_memory_budget_stays_inside_it_and_close_to_exact():
    dense = clustered(900, 1600, clusters=16, inside=0.2, outside=0)
    matrix, model = scipy.sparse.csr_array(dense), lw.EASE(regularization=30, memory_mb=3)
    rec = lw.fit(matrix, model=model, threads=1)
    tracemalloc.start()
    model.fit(Training(Interactions.from_matrix(matrix), None, Workers(1), 0, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 2**20 < 1600**2 * 4
    assert "group" in str(rec)
    assert np.corrcoef(scores(rec, dense).ravel(), (dense[:8] @ textbook_ease(dense, 30)).ravel())[0, 1] > 0.9


def test_als_solves_each_history_exactly_and_reaches_the_dense_optimum():
    dense, confidence, penalty = clustered(120, 40), 3.0, 5.0
    model = lw.ALS(factors=4, confidence=confidence, regularization=penalty, iterations=40)
    factors = model.factorise(Rows.from_scipy(scipy.sparse.csr_array(dense)), Workers(2), seed=0)

    def best_against(vectors, rows):
        weights = 1 + confidence * rows
        ridges = penalty * weights.sum(axis=1) / weights.sum(axis=1).mean()
        return np.array(
            [
                np.linalg.solve(
                    (vectors.T * weight) @ vectors + ridge * np.eye(4), vectors.T @ (weight * row)
                )
                for row, weight, ridge in zip(rows, weights, ridges, strict=True)
            ]
        )

    users = best_against(factors.vectors, dense)
    rec = lw.fit(scipy.sparse.csr_array(dense), model=model)
    np.testing.assert_allclose(scores(rec, dense), users[:8] @ factors.vectors.T, atol=1e-3)
    np.testing.assert_allclose(best_against(users, dense.T), factors.vectors, atol=0.01)


@pytest.mark.parametrize("model", [lw.EASE(), lw.ALS()], ids=str)
def test_a_new_history_is_served_without_a_refit(model):
    rec = lw.fit(scipy.sparse.csr_array(clustered(300, 40)), model=model)
    rec.record([{"user": 1000, "item": item} for item in (1, 5, 9)])
    assert {each.item % 4 for each in rec.recommend(1000, n=5)} == {1}


def test_als_orders_near_twins_the_same_alone_and_in_a_batch():
    dense = clustered(200, 30)
    rec = lw.fit(scipy.sparse.csr_array(np.hstack([dense, dense])), model=lw.ALS())
    alone = [each[:2] for user in range(50) for each in rec.recommend(user, n=20)]
    assert rec.recommend_many(range(50), n=20).select("item", "score").rows() == alone


@pytest.mark.parametrize("rank", [4, 64], ids=["leading", "past the matrix's rank"])
def test_directions_are_the_singular_vectors(rank):
    dense = clustered(300, 40, inside=0.6)
    values, vectors = directions(
        Rows.from_scipy(scipy.sparse.csr_array(dense)), rank, Workers(2), 0, rounds=8
    )
    _, singular, right = np.linalg.svd(dense)
    np.testing.assert_allclose(values[:4], singular[:4] ** 2, rtol=1e-3)
    np.testing.assert_allclose(vectors[:, :4] @ vectors[:, :4].T, right[:4].T @ right[:4], atol=1e-2)
    assert not values[40:].round(2).any()


def test_sparse_rows_against_vectors():
    rng, dense = np.random.default_rng(0), clustered(30, 50) * np.arange(50)
    rows, left, right = (
        Rows.from_scipy(scipy.sparse.csr_array(dense)),
        rng.random((30, 13)),
        rng.random((50, 13)),
    )
    np.testing.assert_allclose(weighted_sums(rows, right), dense @ right, rtol=1e-5)
    np.testing.assert_allclose(dots_at(rows, left, right), (left @ right.T)[dense != 0], rtol=1e-5)


def test_products_on_the_grid_are_exact_in_any_order():
    rng = np.random.default_rng(0)
    given = rng.standard_normal((3000, 300), np.float32) * rng.lognormal(0, 3, (3000, 1)).astype(np.float32)
    vectors = on_grid(given)
    assert (np.linalg.norm(vectors - given, axis=1) < 0.005 * np.linalg.norm(given, axis=1)).all()
    exact = vectors[:20].astype(np.float64) @ vectors.T.astype(np.float64)
    assert (dots(vectors[:20], vectors) == exact).all()
    assert (dots(vectors[:1], vectors) == exact[:1]).all()
