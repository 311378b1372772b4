"""Each similarity, score and prediction against a few lines of dense NumPy."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import SIMILARITIES, met, rated

import likewise as lw

seeds = st.integers(0, 2**32)


def random_ratings(seed):
    rng = np.random.default_rng(seed)
    seen = rng.random((12, 9)) < 0.4
    seen[np.arange(12), np.arange(12) % 9] = True
    stars = rng.integers(1, 6, seen.shape) * seen
    return stars, [{"user": int(u), "item": int(i), "rating": int(stars[u, i])} for u, i in np.argwhere(seen)]


def similarities(stars, name, shrink, of_items):
    seen = (stars > 0) * 1.0
    centred = (stars - stars.sum(1, keepdims=True) / seen.sum(1, keepdims=True)) * seen
    raw, seen, centred = (each.T if of_items else each for each in (stars * 1.0, seen, centred))
    both, size, degree = seen @ seen.T, seen.sum(1), seen.sum(0)
    norms = np.linalg.norm(centred, axis=1)
    bm25 = (
        seen * np.log1p(len(seen) / degree) * (2.2 / (1 + 1.2 * (0.25 + 0.75 * size / size.mean())))[:, None]
    )
    walk_norms = np.outer(np.sqrt(size), size) if of_items else np.outer(size, np.sqrt(size))
    table = {
        "cosine": both / (np.sqrt(np.outer(size, size)) + shrink),
        "pearson": centred @ centred.T / (np.outer(norms, norms) + shrink + 1e-12),
        "jaccard": both / (size[:, None] + size - both + shrink),
        "dot": raw @ raw.T,
        "euclidean": 1 / (1 + np.linalg.norm(raw[:, None] - raw, axis=2)),
        "bm25": bm25 @ bm25.T,
        "random-walk": (seen / degree) @ seen.T / (walk_norms + shrink),
    }
    return table[name] * (both > 0) * (1 - np.eye(len(seen)))


def all_scores(rec, shape):
    return np.array([rec.score(user, range(shape[1])) for user in range(shape[0])])


@pytest.mark.parametrize("name", SIMILARITIES)
@settings(max_examples=6)
@given(seeds, st.sampled_from([0, 2]))
def test_textbook_scores(name, seed, shrink):
    stars, events = random_ratings(seed)
    data, chosen = lw.read(events), {"similarity": name, "shrink": shrink, "votes": "raw"}
    by_items = all_scores(lw.fit(data, model=lw.ItemKNN(**chosen)), stars.shape)
    np.testing.assert_allclose(
        by_items, stars @ similarities(stars, name, shrink, True).T, rtol=1e-4, atol=1e-4
    )
    by_users = all_scores(lw.fit(data, model=lw.UserKNN(**chosen)), stars.shape)
    np.testing.assert_allclose(
        by_users, similarities(stars, name, shrink, False) @ stars, rtol=1e-4, atol=1e-4
    )


@settings(max_examples=10)
@given(seeds)
def test_default_votes_count_likes_for_and_dislikes_against(seed):
    stars, events = random_ratings(seed)
    votes = (stars >= 4) * 1.0 - ((stars <= 2) & (stars > 0))
    by_items = all_scores(lw.fit(events, model=lw.ItemKNN(shrink=1)), stars.shape)
    np.testing.assert_allclose(by_items, votes @ similarities(stars, "cosine", 1, True), atol=1e-5)
    norms = np.linalg.norm(votes, axis=1)
    alike = np.maximum(votes @ votes.T, 0) / (np.outer(norms, norms) + 1) * (1 - np.eye(len(votes)))
    np.testing.assert_allclose(
        all_scores(lw.fit(events, model=lw.UserKNN(shrink=1)), stars.shape), alike @ votes, atol=1e-5
    )


@pytest.mark.parametrize("model", [lw.ItemKNN, lw.UserKNN])
@settings(max_examples=10)
@given(seeds)
def test_predictions(model, seed):
    stars, events = random_ratings(seed)
    seen, pairs = stars > 0, np.indices(stars.shape).reshape(2, -1)
    mean, user_bias = stars[seen].mean(), np.zeros((len(stars), 1))
    for _ in range(4):
        item_bias = ((stars - mean - user_bias) * seen).sum(0) / (seen.sum(0) + 5)
        user_bias = ((stars - mean - item_bias) * seen).sum(1, keepdims=True) / (
            seen.sum(1, keepdims=True) + 5
        )
    baseline = mean + user_bias + item_bias
    departures, alike = (stars - baseline) * seen, similarities(stars, "cosine", 0, model is lw.ItemKNN)
    sums, weights = (
        (departures @ alike, seen @ alike) if model is lw.ItemKNN else (alike @ departures, alike @ seen)
    )
    expected = np.clip(baseline + sums / np.maximum(weights, 1e-9), 1, 5)
    found = lw.fit(events, model=model(shrink=0, votes="raw")).predict(*pairs)
    np.testing.assert_allclose(found, expected.ravel(), atol=1e-4)


@settings(max_examples=10)
@given(seeds, st.booleans())
def test_content_cosine(seed, embedded):
    stars, events = random_ratings(seed)
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 3, (9, 5)) + np.eye(9, 5, dtype=int)
    words = np.array(["salmon", "tuna", "eel", "crab", "ramen"])
    vectors = np.log(np.maximum(counts, 1) * np.e) * (counts > 0) * np.log(9 / (counts > 0).sum(0))
    items = [{"item": at, "description": " ".join(words.repeat(row))} for at, row in enumerate(counts)]
    if embedded:
        vectors = rng.normal(size=(9, 16))
        items = [{"item": at, "embedding": row.tolist()} for at, row in enumerate(vectors)]
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    likes, dislikes = (
        side / np.maximum(side.sum(1, keepdims=True), 1) for side in (stars >= 4, (stars <= 2) & (stars > 0))
    )
    tastes = (likes - dislikes) @ vectors
    expected = tastes @ vectors.T / np.maximum(np.linalg.norm(tastes, axis=1, keepdims=True), 1e-6)
    np.testing.assert_allclose(
        all_scores(lw.fit(events, items, model=lw.ContentBased()), stars.shape), expected, atol=1e-4
    )


@pytest.mark.parametrize("name", SIMILARITIES)
@pytest.mark.parametrize("model", [lw.ItemKNN, lw.UserKNN])
@pytest.mark.parametrize("votes", ["signed", "raw"])
def test_zero_and_constant_ratings_stay_finite(model, name, votes):
    events = rated(u={"A": 0, "B": 0}, v={"A": 3, "B": 3}, w={"A": 1, "B": 5, "C": 4})
    rec = lw.fit(events, model=model(similarity=name, shrink=0, votes=votes), scale=(0, 5))
    assert [found.item for found in rec.recommend("u")] == ["C"]
    for user in "uvw":
        assert np.isfinite(rec.score(user, list("ABC"))).all()
        assert np.isfinite([found.score for found in rec.similar_users(user)]).all()
        assert ((rec.predict(user, list("ABC")) >= 0) & (rec.predict(user, list("ABC")) <= 5)).all()


def test_cosine_is_over_whole_histories():
    rec = lw.fit(met(u="ABCD", v="AEFG"), model=lw.UserKNN(shrink=0))
    assert rec.similar_users("u")[0].score == pytest.approx(0.25)


def test_opposite_neighbours_give_a_prediction_on_the_scale():
    events = rated(u={"A": 5, "B": 1}, v={"A": 5, "B": 1, "X": 5, "Y": 1}, w={"A": 1, "B": 5, "X": 1, "Y": 5})
    rec = lw.fit(events, model=lw.UserKNN(similarity="pearson", shrink=0, votes="raw"))
    assert sum(found.score for found in rec.similar_users("u")) == pytest.approx(0, abs=1e-6)
    assert 3 < rec.predict("u", "X")[0] <= 5


def test_nothing_overflows():
    size = 70_000
    users = np.r_[np.arange(size), np.arange(size), np.arange(size)]
    items = np.r_[np.full(size, size - 1), np.full(size, size - 2), np.arange(size) % (size - 2)]
    matrix = scipy.sparse.csr_array((np.ones(len(users)), (users, items)), (size, size))
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    rec = lw.fit(matrix, model=lw.ItemKNN(k=2, similarity="dot"))
    assert rec.similar_items(size - 1, n=1)[0][:2] == (size - 2, size)
    assert rec.recommend(liked=[size - 2], n=1)[0].item == size - 1


def test_only_the_longest_histories_are_neighbours_past_the_cap():
    rec = lw.fit(met(a="A", b="ABCD", c="AB", d="ABE"), model=lw.UserKNN(max_users=2))
    assert {found.user for found in rec.similar_users("a")} == {"b", "d"}
    assert [found.user for found in rec.similar_users("d")] == ["b"]
    assert "2 users" in str(rec)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: lw.ItemKNN(K=5), "Did you mean 'k'"),
        (lambda: lw.ItemKNN(k=0), "k=0"),
        (lambda: lw.ItemKNN(k=None), "k=None"),
        (lambda: lw.UserKNN(shrink=float("nan")), "finite"),
        (lambda: lw.UserKNN(similarity="cos"), "'cosine'"),
        (lambda: lw.ItemKNN(5), "by name"),
        (lambda: lw.ContentBased(similarity="matching"), "binary"),
        (lambda: lw.fit(met(u="A"), model="itemkn"), "item-knn"),
        (lambda: lw.fit(met(u="A"), threads=0), "threads"),
    ],
)
def test_bad_settings_are_named(make, cause):
    with pytest.raises(lw.SettingsError, match=cause):
        make()
