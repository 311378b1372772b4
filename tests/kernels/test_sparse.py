"""Each sparse kernel against dense NumPy."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from likewise.kernels import neighbours, pairs
from likewise.kernels.means import shared_means
from likewise.kernels.pairs import sort_pairs
from likewise.kernels.product import (
    COSINE,
    Formula,
    entries_at,
    product,
    sparse_product,
    top_of_product,
    with_long_rows_filled,
)
from likewise.kernels.rows import Rows
from likewise.kernels.select import columns_and_scores, top_of_dense
from likewise.workers.threads import Workers

seeds, sizes = st.integers(0, 2**32), st.sampled_from([1, 2, 7, 40, 300, 1500])
densities = st.sampled_from([0.0, 0.01, 0.2, 1.0])


def whole_numbers(rng, height, width, density, ones=False):
    """Sums of these are exact, so ties are real ties."""
    values = 1 if ones else rng.choice([-2, -1, 1, 2, 3], (height, width))
    return (values * (rng.random((height, width)) < density)).astype(np.float32)


def rows(dense):
    sparse = Rows.from_scipy(scipy.sparse.csr_array(dense))
    return sparse.with_values(None) if (sparse.data == 1).all() else sparse


def assert_top(top, scores, eligible, n):
    for row in range(len(scores)):
        order = np.argsort(-scores[row], kind="stable")
        expected = order[eligible[row, order]][:n]
        assert top.columns[row][top.filled[row]].tolist() == expected.tolist()
        assert top.scores[row][top.filled[row]].tolist() == scores[row, expected].tolist()


@given(seeds, sizes, st.sampled_from([0, 1, 10, 100, 2000]), st.sampled_from([0.0, -np.inf]), st.booleans())
def test_top_of_dense(seed, width, n, floor, tied):
    rng = np.random.default_rng(seed)
    scores = (rng.integers(-3, 4, (3, width)) if tied else rng.normal(size=(3, width))).astype(np.float32)
    allowed, hidden = rng.random(width) < 0.8, rng.random((3, width)) < 0.1
    top = top_of_dense(scores, n, allowed, rows(hidden), floor)
    assert_top(top, scores, allowed & ~hidden & (scores > floor), n)
    assert columns_and_scores(top.keys[0].tolist()) == (
        top.columns[0][top.filled[0]].tolist(),
        top.scores[0][top.filled[0]].tolist(),
    )


@given(seeds, sizes, densities, densities, st.booleans(), st.sampled_from([0.0, -np.inf]))
def test_products(seed, width, left_density, right_density, ones, floor):
    rng = np.random.default_rng(seed)
    left, right = whole_numbers(rng, 4, 30, left_density), whole_numbers(rng, 30, width, right_density, ones)
    allowed, hidden = rng.random(width) < 0.8, rng.random((4, width)) < 0.1
    eligible = allowed & ~hidden & (np.abs(left) @ np.abs(right) > 0) & (left @ right > floor)
    assert_top(
        top_of_product(rows(left), rows(right), 10, allowed, rows(hidden), floor), left @ right, eligible, 10
    )
    np.testing.assert_array_equal(product(rows(left), with_long_rows_filled(rows(right))), left @ right)
    np.testing.assert_array_equal(sparse_product(rows(left), rows(right)).to_dense(), left @ right)


@given(seeds, sizes, densities, st.booleans())
def test_entries_at(seed, width, density, ones):
    rng = np.random.default_rng(seed)
    dense = whole_numbers(rng, 9, width, density, ones)
    picked, columns = (rng.integers(size + 2, size=6, dtype=np.int32) for size in dense.shape)
    expected = np.pad(dense, (0, 2))[np.ix_(picked, columns)]
    np.testing.assert_array_equal(entries_at(rows(dense), picked, columns), expected)


def test_columns_that_the_right_side_lacks_count_as_empty():
    left, right = np.ones((1, 20), np.float32), np.eye(3, dtype=np.float32)
    assert product(rows(left), rows(right), 5).tolist() == [[1, 1, 1, 0, 0]]
    assert not top_of_product(rows(left), Rows.empty(0, 4), 2).filled.any()


@pytest.mark.parametrize("worth_compiling", [0, np.inf], ids=["large", "small"])
@given(
    seeds,
    st.sampled_from([2, 30, 250]),
    st.sampled_from([0.02, 0.5, 1.0]),
    st.booleans(),
    st.sampled_from([1, 5, 400]),
)
def test_nearest_columns(worth_compiling, seed, width, density, ones, k):
    rng = np.random.default_rng(seed)
    dense = whole_numbers(rng, 60, width, density, ones)
    a, b = (rng.uniform(1, 2, width).astype(np.float32) for _ in range(2))
    expected = np.maximum(dense.T @ dense / (np.outer(a, b) + 3), 0) * (1 - np.eye(width))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "_WORTH_COMPILING", worth_compiling)
        found, again = (
            neighbours.nearest_columns(
                rows(dense), k, Formula(COSINE, a, b, 3.0), 0.0, Workers(threads)
            ).to_dense()
            for threads in (1, 2)
        )
    np.testing.assert_array_equal(found, again)
    np.testing.assert_allclose(found, expected * (found > 0), rtol=1e-5)
    np.testing.assert_allclose(-np.sort(-found)[:, :k], -np.sort(-expected)[:, :k], rtol=1e-5)
    assert (found > 0).sum(axis=1).max() <= k


def test_nearest_columns_where_one_row_is_most_of_the_work():
    dense = whole_numbers(np.random.default_rng(0), 40, 1500, 0.01, ones=True)
    dense[0, :1200] = 1
    found = neighbours.nearest_columns(rows(dense), 5, Formula(), 0.0, Workers(2)).to_dense()
    np.testing.assert_array_equal(
        np.sort(found)[:, -5:], np.sort(dense.T @ dense * (1 - np.eye(1500)))[:, -5:]
    )


@given(seeds, densities, st.booleans())
def test_shared_means(seed, density, left_weighs):
    rng = np.random.default_rng(seed)
    left, right = whole_numbers(rng, 5, 20, density), whole_numbers(rng, 8, 20, 0.5)
    wanted = rng.random((5, 8)) < 0.5
    divisors = np.abs(left) @ (right != 0).T if left_weighs else (left != 0) @ np.abs(right).T
    found = shared_means(rows(left), rows(right), rows(wanted), left_weighs=left_weighs)
    np.testing.assert_allclose(found, (left @ right.T / np.maximum(divisors, 1))[wanted], atol=1e-6)


@given(seeds, sizes, densities)
def test_rows(seed, width, density):
    rng = np.random.default_rng(seed)
    dense = whole_numbers(rng, 9, width, density)
    sparse, picked, order = rows(dense), rng.integers(9, size=5), rng.permutation(9).astype(np.int32)
    np.testing.assert_array_equal(sparse.transposed(Workers(2), order).to_dense(), dense[order].T)
    np.testing.assert_array_equal(sparse.take(picked).to_dense(), dense[picked])
    np.testing.assert_array_equal(sparse.keep(sparse.data > 0).to_dense(), np.maximum(dense, 0))
    np.testing.assert_array_equal(sparse.row_sums(), dense.sum(axis=1))
    np.testing.assert_array_equal(sparse.column_sums(), dense.sum(axis=0))


def test_transposing_on_threads_keeps_the_order():
    matrix = scipy.sparse.random_array((3000, 2000), density=0.1, format="csr", dtype=np.float32, rng=0)
    found, expected = Rows.from_scipy(matrix).transposed(Workers(2)), matrix.T.tocsr()
    assert (found.indices == expected.indices).all() and (found.data == expected.data).all()


@pytest.mark.parametrize("width", [5, 2**31 - 1])
def test_equal_pairs_keep_their_order_however_large_the_keys(width, monkeypatch):
    monkeypatch.setattr(pairs, "_WORTH_THREADS", 5)
    rng = np.random.default_rng(0)
    users, items = (rng.choice([0, width - 1], 50).astype(np.int32) for _ in range(2))
    assert (
        sort_pairs(users, items, width, True, Workers(4))[1].tolist() == np.lexsort((items, users)).tolist()
    )
