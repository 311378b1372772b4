"""User neighbours, rating prediction, content neighbours and whole processes, each beside its peers."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import scipy.sparse
from harness import (
    CACHE,
    LIKEWISE,
    SUITES,
    THREADS,
    best_time,
    events,
    heading,
    process,
    row,
    seconds,
    user_items,
    versus,
)

import likewise as lw

K, N = 100, 10


def user_neighbours(name):
    import irspack
    import similaripy
    from sparse_dot_topn import sp_matmul_topn

    matrix = user_items(name)

    def by_likewise():
        return lw.fit(matrix, model=lw.UserKNN(k=K, shrink=0), threads=THREADS).recommend_many(n=N)

    def by_similaripy():
        nearest = similaripy.cosine(matrix, k=K + 1, num_threads=THREADS, verbose=False, format_output="csr")
        similaripy.dot_product(nearest, matrix, k=N, filter_cols=matrix, num_threads=THREADS, verbose=False)

    def by_sparse_dot_topn():
        unit = scipy.sparse.diags(np.diff(matrix.indptr) ** -0.5).astype(np.float32) @ matrix
        nearest = sp_matmul_topn(unit, unit.T.tocsr(), top_n=K + 1, n_threads=THREADS)
        sp_matmul_topn(nearest, matrix, top_n=N, n_threads=THREADS)

    def by_irspack():
        model = irspack.CosineUserKNNRecommender(matrix, top_k=K, n_threads=THREADS).learn()
        for start in range(0, matrix.shape[0], 1024):
            scores = model.get_score_remove_seen_block(start, min(start + 1024, matrix.shape[0]))
            np.argpartition(-scores, N, axis=1)

    by_likewise()
    peers = {"similaripy": by_similaripy, "sparse_dot_topn": by_sparse_dot_topn, "irspack": by_irspack}
    times = {peer: best_time(work) for peer, work in peers.items()}
    row(f"`UserKNN` fit and top 10 for all, {name}", *versus(best_time(by_likewise), times))


def pearson_predictions():
    import surprise

    ratings = events("ml-1m")
    pairs = ratings.select("user", pl.col("item").shuffle(seed=0)).sample(200_000, seed=0)
    frame, asked = ratings.to_pandas(), pairs.rows()

    def by_likewise():
        return lw.fit(ratings, model=lw.ItemKNN(k=K, similarity="pearson"), threads=THREADS).predict(*pairs)

    def by_surprise():
        model = surprise.KNNBaseline(k=K, sim_options={"name": "pearson", "user_based": False}, verbose=False)
        model.fit(surprise.Dataset.load_from_df(frame, surprise.Reader()).build_full_trainset())
        return [model.predict(user, item).est for user, item in asked]

    by_likewise()
    row(
        "Pearson kNN fit and 200,000 predictions, ml-1m",
        *versus(best_time(by_likewise), {"Surprise": best_time(by_surprise)}),
    )


def content_neighbours():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    items = pl.read_parquet(SUITES / "citeulike-t" / "items.parquet")
    texts = items["text"].to_list()

    def by_likewise():
        return lw.fit(None, items, model=lw.ContentBased(), threads=THREADS).similar_items_many(n=N)

    def by_peers():
        vectors = TfidfVectorizer(sublinear_tf=True, stop_words="english", dtype=np.float32).fit_transform(
            texts
        )
        return sp_matmul_topn(vectors, vectors.T.tocsr(), top_n=N + 1, n_threads=THREADS)

    by_likewise()
    peers = {"scikit-learn, sparse_dot_topn": best_time(by_peers)}
    row("`ContentBased` fit and all similar items, citeulike-t", *versus(best_time(by_likewise), peers))


PANDAS_WITH_IMPLICIT = f"""
import sys, implicit, numpy as np, pandas as pd, scipy.sparse
log = pd.read_csv(sys.argv[1])
(rows, users), (columns, items) = pd.factorize(log["user"]), pd.factorize(log["item"])
matrix = scipy.sparse.csr_matrix((np.ones(len(log)), (rows, columns)))
model = implicit.nearest_neighbours.CosineRecommender(K={K}, num_threads={THREADS})
model.fit(matrix, show_progress=False)
found, scores = model.recommend(np.arange(len(users)), matrix, N={N})
lists = {{"user": users.repeat({N}), "item": items[found.ravel()], "score": scores.ravel()}}
pd.DataFrame(lists).to_parquet(sys.argv[2])
"""


def whole_processes(name):
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        log, lists, model = (Path(folder, file) for file in ("log.csv", "lists.parquet", "model.likewise"))
        events(name).write_csv(log)
        options = ["--model", "item-knn", "--threads", THREADS]
        process(*LIKEWISE, "fit", log, *options, "-o", model)
        ours, _ = process(*LIKEWISE, "recommend", log, *options, "--all", "-o", lists)
        theirs, _ = process(sys.executable, "-c", PANDAS_WITH_IMPLICIT, log, lists)
        row(f"CSV to everyone's top 10 as Parquet, {name}", *versus(ours, {"pandas, implicit": theirs}))
        ask = f"import likewise as lw; lw.load({str(model)!r}).recommend('1')"
        row(
            f"load and first answer, {name}",
            seconds(best_time(lambda: process(sys.executable, "-c", ask))),
            "",
            "",
        )


def start_up():
    row("`likewise --help`", seconds(best_time(lambda: process(*LIKEWISE, "--help"), 5)), "", "")
    with tempfile.TemporaryDirectory() as empty:
        for state in ("an empty", "a full"):
            took, _ = process(*LIKEWISE, "demo", env={"NUMBA_CACHE_DIR": empty})
            row(f"`likewise demo`, {state} kernel cache", seconds(took), "", "")


JOBS = {
    "users": lambda: [user_neighbours(name) for name in ("ml-1m", "yelp2018")],
    "pearson": pearson_predictions,
    "content": content_neighbours,
    "processes": lambda: [whole_processes(name) for name in ("movies", "shop")],
    "start": start_up,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    heading("work", "Likewise", "fastest peer", "ratio")
    for job in sys.argv[1:] or JOBS:
        JOBS[job]()
