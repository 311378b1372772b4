"""Ten and a hundred million made-up rows from Parquet: each job's time and peak memory, as a whole process.

usage: scale.py [SCALE...] [item-knn] [user-knn] [hybrid] [movies]
"""

import sys
import tempfile
from pathlib import Path

from harness import (
    CACHE,
    LIKEWISE,
    THREADS,
    heading,
    made_up_log,
    median_time,
    megabytes,
    process,
    row,
    seconds,
)

import likewise as lw


def main(words):
    shape = "movies" if "movies" in words else "shop"
    heading("log", "job", "time", "peak memory", "then one user")
    for scale in [int(word) for word in words if word.isdecimal()] or (1, 10):
        log, label = made_up_log(shape, scale), f"{shape} at scale {scale}"
        for model in [word for word in words if word in ("item-knn", "user-knn", "hybrid")] or (
            "item-knn",
            "user-knn",
            "hybrid",
        ):
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                path = Path(folder, "model.likewise")
                took, peak = process(
                    *LIKEWISE, "fit", log, "--model", model, "--threads", THREADS, "-o", path
                )
                rec = lw.load(path)
                answer = median_time(rec.recommend, rec.users.sample(300, seed=0).to_list())
                row(label, f"{model}: read, fit and save", seconds(took), megabytes(peak), seconds(answer))
                del rec
                if model == "item-knn":
                    lists = [
                        "recommend",
                        path,
                        "--all",
                        "--threads",
                        THREADS,
                        "-o",
                        Path(folder, "lists.parquet"),
                    ]
                    took, peak = process(*LIKEWISE, *lists)
                    row(label, "item-knn: everyone's top 10 to Parquet", seconds(took), megabytes(peak), "")


if __name__ == "__main__":
    main(sys.argv[1:])
