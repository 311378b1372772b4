"""Item neighbours and batch scoring beside similaripy, sparse_dot_topn and implicit, from a SciPy matrix.

usage: neighbours.py [movies] [shop] [ml-1m] [yelp2018]
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numba
import numpy as np
import scipy.sparse
import similaripy
from harness import THREADS, best_time, heading, measured, median_time, megabytes, row, user_items, versus
from implicit.nearest_neighbours import CosineRecommender
from sparse_dot_topn import sp_matmul_topn

import likewise as lw
from likewise.workers.threads import Workers

K, N, USERS = 100, 10, 10_000
MODEL = lw.ItemKNN(k=K, similarity="cosine", shrink=0)


def by_likewise(matrix):
    return lw.fit(matrix, model=MODEL, threads=THREADS)


# The peers count an item as its own neighbour, so they are asked for one more.
def by_similaripy(matrix):
    return similaripy.cosine(matrix.T, k=K + 1, num_threads=THREADS, verbose=False)


def by_sparse_dot_topn(matrix):
    norms = np.sqrt(np.bincount(matrix.indices, minlength=matrix.shape[1]), dtype=np.float32)
    unit = scipy.sparse.csr_matrix((1 / norms[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)
    return sp_matmul_topn(unit.T.tocsr(), unit, top_n=K + 1, n_threads=THREADS)


def by_implicit(matrix):
    model = CosineRecommender(K=K + 1, num_threads=THREADS)
    model.fit(matrix, show_progress=False)
    return model.similarity


PEERS = {"similaripy": by_similaripy, "sparse_dot_topn": by_sparse_dot_topn, "implicit": by_implicit}


def neighbours_of(rec):
    """Row x holds the items nearest to x, by the public call."""
    found = rec.similar_items_many(n=K).filter(source="personal")
    places = (found["to"].to_numpy(), found["item"].to_numpy())
    return scipy.sparse.csr_matrix((found["score"].to_numpy(), places), (len(rec.items),) * 2)


def check_similarities(ours, theirs, name):
    """Ties for the last place may go to other items, so compare each row's sorted similarities."""
    theirs = scipy.sparse.csr_matrix(theirs)
    for item in np.linspace(0, ours.shape[0] - 1, 500).astype(int):
        others = theirs[item].data[theirs[item].indices != item]
        np.testing.assert_allclose(
            np.sort(ours[item].data)[::-1], np.sort(others)[::-1][:K], rtol=2e-3, err_msg=name
        )


def _memory_here(fit, matrix):
    warnings.simplefilter("ignore")
    for small in (np.ones((400, 300), np.float32), np.eye(300, dtype=np.float32)):  # loads each path's code
        fit(scipy.sparse.csr_matrix(small))
    return measured(lambda: fit(matrix))[2]


def memory_of(fit, matrix):
    """In a process of its own, where no other library's allocator is handing memory back."""
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(_memory_here, fit, matrix).result()


def time_fit(matrix):
    rec = by_likewise(matrix)
    ours, nearest, times = best_time(lambda: by_likewise(matrix), 5), neighbours_of(rec), {}
    for name, fit in PEERS.items():
        found, times[name], _ = measured(lambda fit=fit: fit(matrix))
        check_similarities(nearest, found, name)
        if times[name] < 2:
            times[name] = min(times[name], best_time(lambda fit=fit: fit(matrix)))
    memories = {name: memory_of(fit, matrix) for name, fit in PEERS.items()}
    leanest = min(memories, key=memories.get)
    memory = [megabytes(memory_of(by_likewise, matrix)), f"{megabytes(memories[leanest])} ({leanest})"]
    return rec, nearest, ours, [*versus(ours, times), *memory]


def implicit_with(weights):
    from implicit._nearest_neighbours import NearestNeighboursScorer

    model = CosineRecommender(num_threads=THREADS)
    model.similarity = weights.astype(np.float64)
    model.scorer = NearestNeighboursScorer(model.similarity)
    return model


def time_batch(matrix, rec, weights):
    users = np.arange(min(USERS, matrix.shape[0]))
    histories, model = matrix[users], implicit_with(weights)
    doubles = histories.astype(np.float64)
    peers = {
        "similaripy": lambda: similaripy.dot_product(
            histories, weights, k=N, filter_cols=histories, num_threads=THREADS, verbose=False
        ),
        # It cannot leave out seen items, and is not charged for that.
        "sparse_dot_topn": lambda: sp_matmul_topn(histories, weights, top_n=N, n_threads=THREADS),
        "implicit": lambda: model.recommend(users, doubles, N=N),
    }
    best = rec.recommend_many(users, n=N).filter(rank=1, source="personal")
    expected = scipy.sparse.csr_matrix(peers["similaripy"]()).max(axis=1).toarray().ravel()
    np.testing.assert_allclose(best["score"], expected[best["user"].to_numpy()], rtol=1e-3)
    return versus(
        best_time(lambda: rec.recommend_many(users, n=N), 7),
        {name: best_time(work) for name, work in peers.items()},
    )


def time_one_user():
    matrix = user_items("ml-small")
    rec = by_likewise(matrix)
    model, users = implicit_with(neighbours_of(rec).T.tocsr()), list(range(matrix.shape[0])) * 5
    histories = [matrix[user].astype(np.float64) for user in range(matrix.shape[0])]
    ours = median_time(rec.recommend, users)
    return versus(ours, {"implicit": median_time(lambda user: model.recommend(user, histories[user]), users)})


@numba.njit(nogil=True)
def scatter(places, sums, rounds):
    for _ in range(rounds):
        for place in places:
            sums[place] += np.float32(1)


def bare_scatter_rate():
    """Additions a second at random places of an array that stays in the nearest cache, on all threads."""
    places, rounds = np.random.default_rng(0).integers(4096, size=4096).astype(np.uint16), 100_000

    def work():
        Workers(THREADS).map(lambda _: scatter(places, np.zeros(4096, np.float32), rounds), range(THREADS))

    return THREADS * rounds * len(places) / best_time(work)


def main(names):
    warnings.simplefilter("ignore")
    batches, rates, limit = {}, {}, bare_scatter_rate()
    heading("fit", "Likewise", "fastest peer", "ratio", "peak memory", "leanest peer")
    for name in names:
        matrix = user_items(name)
        rec, nearest, took, cells = time_fit(matrix)
        row(name, *cells)
        batches[name] = time_batch(matrix, rec, nearest.T.tocsr())
        rates[name] = np.square(np.diff(matrix.indptr), dtype=float).sum() / took
    heading("top 10", "Likewise", "fastest peer", "ratio")
    for name, cells in batches.items():
        row(name, *cells)
    row("ml-small, one user", *time_one_user())
    heading(
        "fit",
        "terms of the full product a second",
        f"share of a bare scatter loop ({limit / 1e9:.1f} billion)",
    )
    for name, rate in rates.items():
        row(name, f"{rate / 1e9:.2f} billion", f"{rate / limit:.0%}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["movies", "shop", "ml-1m", "yelp2018"])
