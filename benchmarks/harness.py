"""What the benchmarks share: their data, a stopwatch, a memory gauge and Markdown tables."""

import ctypes
import gc
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import scipy.sparse

THREADS = 2
SHARED = Path(__file__).resolve().parents[2] / "shared"
SUITES, FILES = SHARED / "data" / "suites", SHARED / "data" / "files"
CACHE = Path(os.environ.get("LIKEWISE_BENCHMARK_CACHE", Path(tempfile.gettempdir(), "likewise-benchmarks")))
LIKEWISE = [sys.executable, "-m", "likewise"]


def made_up_log(shape, scale=1):
    """The path of a made-up log, `movies` or `shop`, of about ten million rows times `scale`."""
    path = CACHE / f"{shape}-{scale:g}.parquet"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        runpy.run_path(SHARED / "make_log.py")["make_log"](shape, scale).write_parquet(draft)
        draft.rename(path)
    return path


def events(name):
    return pl.read_parquet(
        made_up_log(name) if name in ("movies", "shop") else SUITES / name / "train.parquet"
    )


def user_items(name):
    """Who met what, as a SciPy matrix of ones."""
    users, items = events(name).select(pl.col("user", "item").rank("dense").cast(pl.Int32) - 1).unique()
    return scipy.sparse.csr_matrix((np.ones(len(users), np.float32), (users.to_numpy(), items.to_numpy())))


def best_time(work, rounds=3, enough=4.0):
    """The least of a few runs' seconds, after the caller's warm-up. Slow work runs once."""
    times = []
    while len(times) < rounds and sum(times) < enough:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def median_time(work, inputs):
    times = []
    for each in inputs:
        start = time.perf_counter()
        work(each)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def _status(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def measured(work):
    """The result of some work, its seconds, and the most bytes it added to this process. Needs Linux."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _status("VmRSS"), time.perf_counter()
    result = work()
    return result, time.perf_counter() - start, _status("VmHWM") - before


def process(*command, env=None):
    """The seconds and peak bytes of a whole process. The peak is its own, not this one's at the fork."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, env=os.environ | (env or {})
        )
        while child.poll() is None:
            time.sleep(0.005)
            if found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text()):
                peak = int(found[1]) * 1024
        if child.returncode:
            errors.seek(0)
            raise RuntimeError(errors.read().decode())
    return time.perf_counter() - start, peak


def seconds(value):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= size:
            return f"{value / size:,.{0 if value / size >= 100 else 1 if value / size >= 10 else 2}f} {unit}"
    return "under 1 µs"


def megabytes(value):
    return f"{value / 1e6:,.0f} MB"


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def versus(ours, peers):
    """Our time, the fastest peer's, and the ratio."""
    fastest = min(peers, key=peers.get)
    return seconds(ours), f"{seconds(peers[fastest])} ({fastest})", f"{peers[fastest] / ours:.1f}x"
