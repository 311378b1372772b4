"""Reading: a large CSV file against pandas, and the memory that the largest files take.

usage: reading.py [csv] [parquet] [reviews]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import harness
import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse

import likewise as lw

REVIEW_BYTES = 5e9
CITIES = 11


def long_ids(column):
    """22 characters, as Yelp's ids have."""
    return pl.concat_str(column.hash(1).cast(pl.String).str.zfill(20), pl.lit("-w"))


def csv_shapes():
    log = harness.events("shop")
    rng = np.random.default_rng(0)
    short = log.select(user=pl.format("u{}", "user"), item=pl.format("sku-{}", "item"))
    rated = short.with_columns(rating=rng.integers(2, 11, log.height) / 2)
    yield "user, item", short
    yield "user, item, rating", rated
    yield (
        "the same, ids of 22 characters",
        rated.with_columns(long_ids(pl.col("user")), long_ids(pl.col("item"))),
    )
    yield (
        "user, item, rating, timestamp",
        rated.with_columns(timestamp=rng.integers(1.6e9, 1.7e9, log.height)),
    )


def with_pandas(path):
    table = pd.read_csv(path)
    (users, _), (items, _) = pd.factorize(table["user"]), pd.factorize(table["item"])
    values = table["rating"].to_numpy(np.float32) if "rating" in table else np.ones(len(table), np.float32)
    return scipy.sparse.csr_matrix((values, (users, items)))


def to_matrix(path):
    return lw.read(path).interactions


def csv(folder):
    harness.heading("10 million rows of CSV", "pandas", "read", "ratio", "read and merge pairs", "ratio")
    for name, table in csv_shapes():
        table.head(1000).write_csv(path := folder / "log.csv")
        ours, theirs = to_matrix(path).seen, with_pandas(path)
        assert (ours.height, ours.width, len(ours.indices)) == (*theirs.shape, theirs.nnz)
        table.write_csv(path)
        peer, *times = (harness.best_time(partial(work, path)) for work in (with_pandas, lw.read, to_matrix))
        cells = [cell for time in times for cell in (harness.seconds(time), f"{peer / time:.1f}x")]
        harness.row(name, harness.seconds(peer), *cells)


def whole_process(name, code):
    seconds, peak = harness.process(sys.executable, "-c", f"import likewise as lw; {code}")
    harness.row(name, harness.seconds(seconds), harness.megabytes(peak))


def parquet(_):
    path = str(harness.made_up_log("shop", 10))
    harness.heading("100 million rows of Parquet", "whole process", "peak memory")
    whole_process("read", f"lw.read({path!r})")
    whole_process("read and merge pairs", f"lw.read({path!r}).interactions")


def write_reviews(path, places):
    """Made-up lines in the layout of Yelp's review file, with real texts. Gives the count in city 0."""
    texts = pl.read_ndjson(harness.FILES / "yelp-phoenix-2013" / "review.json")["text"]
    rng, rows, in_city = np.random.default_rng(0), 100_000, 0
    with path.open("wb") as file:
        while file.tell() < REVIEW_BYTES:
            chosen = rng.integers(places.height, size=rows)
            in_city += int((chosen % CITIES == 0).sum())
            ids = {"review_id": rng.integers(2**62, size=rows), "user_id": rng.integers(2_000_000, size=rows)}
            pl.DataFrame(ids).with_columns(
                long_ids(pl.col("review_id")),
                long_ids(pl.col("user_id")),
                business_id=places["business_id"].gather(chosen),
                stars=rng.integers(1, 6, rows).astype(float),
                useful=rng.integers(5, size=rows),
                text=texts.gather(rng.integers(len(texts), size=rows)),
                date=pl.from_epoch(pl.Series(rng.integers(1.2e9, 1.6e9, rows))).dt.to_string("%F %T"),
            ).write_ndjson(file)
    return in_city


def reviews(folder):
    number = pl.int_range(150_000)
    places = pl.select(business_id=long_ids(number), city=pl.format("City {}", number % CITIES))
    places.write_ndjson(folder / "business.json")
    in_city = write_reviews(folder / "review.json", places)
    files = ", ".join(repr(str(folder / name)) for name in ("review.json", "business.json"))
    harness.heading("5 GB of JSON Lines", "whole process", "peak memory")
    whole_process(
        f"keep one city of {CITIES}: {in_city:,} reviews",
        f"assert lw.read({files}, keep={{'city': 'City 0'}}).reviews.height == {in_city}",
    )


def main(names=()):
    for part in (csv, parquet, reviews):
        if not names or part.__name__ in names:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
