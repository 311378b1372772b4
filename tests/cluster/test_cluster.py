"""On a real scheduler and worker processes, the results are those of one machine."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import places, ratings

import likewise as lw
from likewise.workers import cluster
from likewise.workers.threads import watching


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_TILE_ENTRIES", 300)
    (tmp_path / "log").mkdir()
    for number, part in enumerate(
        pl.DataFrame(ratings()).sample(fraction=1, shuffle=True, seed=0).iter_slices(300)
    ):
        part.write_parquet(tmp_path / "log" / f"part-{number}.parquet")
    return tmp_path / "log"


@pytest.mark.parametrize(
    "model",
    [
        lw.ItemKNN(k=10),
        lw.ItemKNN(similarity="bm25"),
        lw.UserKNN(similarity="pearson", max_users=100),
        lw.Popular(by="rating"),
        lw.Hybrid(),
    ],
    ids=str,
)
def test_fit_and_lists_equal_one_machines(client, parts, model):
    here, there = lw.fit(parts, places(), model=model), lw.fit(parts, places(), model=model, cluster=client)
    filters = {"where": {"open": True}, "one_per": "chain", "n": 5}
    assert_frame_equal(
        there.recommend_many(cluster=client, **filters), here.recommend_many(**filters), abs_tol=1e-4
    )
    assert there.predict(there.users, "p01") == pytest.approx(here.predict(here.users, "p01"), abs=1e-4)


def test_output_is_a_model_file_and_a_folder_of_parts(client, parts, tmp_path):
    rec = lw.fit(parts, model=lw.ItemKNN(), cluster=client.scheduler.address, output=tmp_path / "model")
    rec.record({"user": "new", "item": "p01", "rating": 5})
    for n in (9, 3):
        rec.recommend_many(n=n, cluster=client, output=tmp_path / "lists")
    assert_frame_equal(pl.read_parquet(tmp_path / "lists"), rec.recommend_many(n=3))
    assert lw.load(tmp_path / "model").recommend("u1") == rec.recommend("u1")
    for overwrite in (
        lambda: rec.recommend_many(cluster=client, output=parts),
        lambda: lw.fit(parts, output=parts / "part-0.parquet"),
    ):
        with pytest.raises(lw.LikewiseError, match="exists"):
            overwrite()
    assert {path.name for path in tmp_path.iterdir()} == {"log", "model", "lists"}


def test_from_the_command_line(client, parts, tmp_path):
    command = [sys.executable, "-m", "likewise", "recommend", parts, "--model", "item-knn", "--all"]
    subprocess.run([*command, "--cluster", client.scheduler.address, "-o", tmp_path / "lists"], check=True)
    assert_frame_equal(
        pl.read_parquet(tmp_path / "lists"), lw.fit(parts, model=lw.ItemKNN()).recommend_many(), abs_tol=1e-4
    )


def test_a_log_too_large_for_a_worker_while_one_is_killed(client, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(12):
        columns = {"user": (0, 600_000), "item": (0, 300), "rating": (1, 6), "time": (10**9, 2 * 10**9)}
        part = pl.DataFrame({name: rng.integers(*ends, size=600_000) for name, ends in columns.items()})
        part.write_parquet(tmp_path / f"part-{number}.parquet")
    alone = (
        "import likewise as lw, re, sys; lw.fit(sys.argv[1], model='item-knn', output=sys.argv[2]);"
        "print(re.search(r'VmHWM:\\s+(\\d+)', open('/proc/self/status').read())[1])"
    )
    peak = 1024 * int(subprocess.check_output([sys.executable, "-c", alone, tmp_path, tmp_path / "_alone"]))
    assert peak > max(worker["memory_limit"] for worker in client.scheduler_info()["workers"].values())
    victim, killed = next(iter(client.run(os.getpid).values())), threading.Event()

    def kill_one_midway(task, done, total):
        if task == "Finding neighbours" and not killed.is_set():
            os.kill(victim, signal.SIGKILL)
            killed.set()

    with watching(kill_one_midway):
        rec = lw.fit(tmp_path, model=lw.ItemKNN(), cluster=client)
    users = rec.users.gather_every(100)
    assert killed.is_set()
    assert_frame_equal(
        rec.recommend_many(users, cluster=client), lw.load(tmp_path / "_alone").recommend_many(users)
    )
