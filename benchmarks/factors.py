"""EASE and ALS beside irspack and implicit.

usage: factors.py [ease] [als]
"""

import io
import sys
from contextlib import redirect_stdout

import numpy as np
import scipy.sparse
from harness import (
    THREADS,
    best_time,
    heading,
    row,
    user_items,
    versus,
)
from threadpoolctl import threadpool_limits

import likewise as lw

# For each data set, the settings at which the peers' ALS is measured: factors, confidence, regularization.
ALS_SETTINGS = {"ml-1m": (64, 2, 50), "yelp2018": (64, 20, 100)}


def ease():
    from irspack import DenseSLIMRecommender

    heading("EASE fit", "Likewise", "peer", "ratio")
    for name in ("ml-1m", "retail", "ml-small"):
        matrix = user_items(name)

        def ours(matrix=matrix):
            return lw.fit(matrix, model=lw.EASE(regularization=300), threads=THREADS)

        def theirs(matrix=matrix):
            return DenseSLIMRecommender(matrix, reg=300).learn()

        with threadpool_limits(THREADS):
            np.testing.assert_allclose(
                ours().score(0, range(matrix.shape[1])), theirs().get_score(np.array([0]))[0], atol=1e-3
            )
            row(name, *versus(best_time(ours), {"irspack": best_time(theirs)}))


def split(matrix):
    held = np.random.default_rng(0).random(matrix.nnz) < 0.2
    parts = (
        scipy.sparse.csr_matrix((matrix.data * side, matrix.indices, matrix.indptr), copy=True)
        for side in (~held, held)
    )
    learn, test = (part.multiply(part > 0).tocsr() for part in parts)
    for part in (learn, test):
        part.eliminate_zeros()
    return learn, test, np.flatnonzero(test.getnnz(axis=1) * learn.getnnz(axis=1))[::3][:2000]


def ndcg(scores, learn, test, users, k=10):
    scores[learn[users].nonzero()] = -np.inf
    best = np.argpartition(-scores, k, axis=1)[:, :k]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1)
    gains = 1 / np.log2(np.arange(k) + 2)
    hits = np.asarray(test[users.repeat(k), best.ravel()]).reshape(-1, k)
    return float(np.mean(hits @ gains / np.cumsum(gains)[np.minimum(test[users].getnnz(axis=1), k) - 1]))


def als_fitters(learn, users, factors, confidence, penalty):
    """For each library: a fit of so many iterations, and the users' scores from it. The losses are alike."""
    from implicit.cpu.als import AlternatingLeastSquares
    from irspack import IALSRecommender

    def ours(iterations):
        model = lw.ALS(factors=factors, confidence=confidence, regularization=penalty, iterations=iterations)
        return lw.fit(learn, model=model, threads=THREADS)

    def by_implicit(iterations):
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(
                factors, penalty, 1 + confidence, iterations=iterations, num_threads=THREADS, random_state=0
            )
            model.fit(learn, show_progress=False)
        return model

    def by_irspack(iterations):
        settings = {"alpha0": 1 / confidence, "reg": penalty / confidence, "nu": 0, "n_threads": THREADS}
        with redirect_stdout(io.StringIO()):  # its progress bar
            return IALSRecommender(learn, n_components=factors, train_epochs=iterations, **settings).learn()

    def our_scores(rec):
        lists, scores = rec.recommend_many(users), np.zeros((len(users), learn.shape[1]), np.float32)
        scores[np.searchsorted(users, lists["user"]), lists["item"]] = 1 / lists["rank"]
        return scores

    return {
        "Likewise": (ours, our_scores),
        "implicit": (by_implicit, lambda model: model.user_factors[users] @ model.item_factors.T),
        "irspack": (by_irspack, lambda model: model.get_score(users)),
    }


def als():
    """Each library gets the fewest iterations that bring it within 1% of the better peer's final accuracy."""
    heading("ALS fit", "NDCG@10 to reach", "Likewise", "fastest peer", "ratio")
    for name, settings in ALS_SETTINGS.items():
        learn, test, users = split(user_items(name))
        fitters = als_fitters(learn, users, *settings)

        def accuracy(library, iterations, fitters=fitters, data=(learn, test, users)):
            fit, scores = fitters[library]
            return ndcg(scores(fit(iterations)), *data)

        bar, times = 0.99 * max(accuracy(peer, 15) for peer in ("implicit", "irspack")), {}
        for library, (fit, _) in fitters.items():
            enough = next(
                (count for count in (2, 3, 4, 5, 6, 8, 11, 15) if accuracy(library, count) >= bar), None
            )
            times[library] = best_time(lambda fit=fit, enough=enough: fit(enough)) if enough else np.inf
        row(name, f"{bar:.4f}", *versus(times.pop("Likewise"), times))


def main(names=()):
    for part in (ease, als):
        if not names or part.__name__ in names:
            part()


if __name__ == "__main__":
    main(sys.argv[1:])
