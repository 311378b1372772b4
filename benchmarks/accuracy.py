"""The default model's accuracy on the fixed splits in ../shared/data, with its fit times.

    python benchmarks/accuracy.py [SUITE ...] [--model NAME] [--validation] [--ials]

`--validation` scores a split of the same kind cut from `train`: the only one to choose settings on.
`--ials` also times a 20-trial irspack tuning of iALS alone.
"""

import argparse
import io
import json
import statistics
import time
from contextlib import redirect_stdout

import numpy as np
import polars as pl
from harness import SHARED, THREADS, heading
from harness import row as print_row

import likewise as lw

DATA = SHARED / "data"
SUITES = ("ml-small", "retail", "citeulike-t", "citeulike-t-cold", "yelp-phoenix", "ml-1m", "yelp2018")
RATINGS = "ml-100k"


def validation_split(train, suite):
    """A fifth of `train`, or its last 30 days, held out as the suite's own test rows were."""
    train = train.sort("user", "item").sample(fraction=1, shuffle=True, seed=1)
    count = pl.len().over("user")
    match suite["split"]:
        case "date":
            held = pl.col("time") > pl.col("time").max() - pl.duration(days=30)
        case "cold":
            held = pl.col("item").is_in(train["item"].unique().sort().sample(fraction=0.2, seed=1).implode())
        case kind:
            train = train.sort("time", maintain_order=True) if kind == "latest" else train
            held = (count >= 5) & (pl.int_range(pl.len()).over("user") >= count - count // 5)
    rest, test = train.filter(~held), train.filter(held)
    if "liked" in suite:
        test = test.filter(pl.col("rating") >= suite["liked"])
    test = test.select("user", "item").unique().join(rest, on=["user", "item"], how="anti")
    return rest, test.join(rest, on="user", how="semi")


def read_suite(name, validation):
    folder = DATA / "suites" / name
    suite = json.loads((folder / "suite.json").read_text())
    train = pl.read_parquet(folder / "train.parquet")
    items = pl.read_parquet(folder / "items.parquet") if (folder / "items.parquet").exists() else None
    if not validation:
        return suite, train, pl.read_parquet(folder / "test.parquet"), items
    if suite["split"] == "cold":  # the suite's own cold items could never be an answer here
        items = items.join(train, on="item", how="semi")
    return suite, *validation_split(train, suite), items


def ndcg(lists, test, k):
    gains = 1 / np.log2(np.arange(k) + 2)
    found = lists.join(test, on=["user", "item"], how="semi")
    earned = found.group_by("user").agg(gain=(1 / (pl.col("rank") + 1).log(2)).sum())
    users = test.group_by("user").len().join(earned, on="user", how="left").fill_null(0)
    return float(np.mean(users["gain"].to_numpy() / np.cumsum(gains)[np.minimum(users["len"], k) - 1]))


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def ials_tuning_seconds(train):
    import optuna
    from irspack import Evaluator, IALSRecommender, df_to_sparse, rowwise_train_test_split

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    matrix = df_to_sparse(train.select("user", "item").unique().to_pandas(), "user", "item")[0]
    learn, held = rowwise_train_test_split(matrix, test_ratio=0.2, random_state=0)
    with redirect_stdout(io.StringIO()):  # its progress bars
        return timed(lambda: IALSRecommender.tune(learn, Evaluator(held), n_trials=20, random_seed=0))[1]


def ranking_row(name, options):
    suite, train, test, items = read_suite(name, options.validation)
    rec, fit = timed(
        lambda: lw.fit(
            train, items, model=options.model, like_at=suite.get("liked"), seed=options.seed, threads=THREADS
        )
    )
    users = test["user"].unique().sort()
    cold = {"among": items.join(train, on="item", how="anti")["item"]} if suite["split"] == "cold" else {}
    lists, listing = timed(lambda: rec.recommend_many(users, n=suite["k"], **cold))
    one = statistics.median(timed(lambda user=user: rec.recommend(user))[1] for user in users[:200])
    score, peer = ndcg(lists, test, suite["k"]), None if options.validation else max(suite["peers"].values())
    row = {"suite": name, "measure": f"NDCG@{suite['k']}", "score": round(score, 4), "best peer": peer}
    row |= {"ratio": peer and round(score / peer, 3), "fit s": round(fit, 1), "one ms": round(one * 1e3, 2)}
    row["users/s"] = round(len(users) / listing)
    if options.ials:
        row["iALS tuning s"] = round(ials_tuning_seconds(train), 1)
    return row, rec


def rating_row(options):
    folder, columns = DATA / "files" / RATINGS, ["user", "item", "rating", "time"]
    train, test = (
        pl.read_csv(folder / name, separator="\t", has_header=False, new_columns=columns)
        for name in ("u1.base", "u1.test")
    )
    if options.validation:
        train = train.sample(fraction=1, shuffle=True, seed=1)
        train, test = train[10_000:], train[:10_000]
    rec, fit = timed(
        lambda: lw.fit(train, folder / "u.item", model=options.model, seed=options.seed, threads=THREADS)
    )
    errors = rec.predict(test["user"], test["item"]) - test["rating"].to_numpy()
    rmse = float(np.sqrt(np.mean(errors**2)))
    return {"suite": f"{RATINGS} u1", "measure": "RMSE", "score": round(rmse, 4), "fit s": round(fit, 1)}, rec


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", default=[*SUITES, RATINGS])
    parser.add_argument("--model", default="hybrid")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--ials", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each fitted recommender")
    options = parser.parse_args()
    lw.fit(pl.read_parquet(DATA / "suites" / "ml-small" / "train.parquet"), model=options.model).warm()
    columns = ["suite", "measure", "score", "best peer", "ratio", "fit s", "one ms", "users/s"]
    columns += ["iALS tuning s"] * options.ials
    heading(*columns)
    ratios = []
    for name in options.suites:
        row, rec = rating_row(options) if name == RATINGS else ranking_row(name, options)
        print_row(*(row.get(column) or "" for column in columns))
        ratios += [row["ratio"]] if row.get("ratio") else []
        if options.verbose:
            print(rec)
    if ratios:
        print(f"\nGeometric mean against the best peer: {statistics.geometric_mean(ratios):.3f}x")


if __name__ == "__main__":
    main()
