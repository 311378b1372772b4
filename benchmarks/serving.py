"""One worker under wrk on loopback, beside an empty FastAPI route on the same Uvicorn.

usage: python benchmarks/serving.py [--data ml-1m|movies|shop|...] [--models item-knn hybrid] [--seconds 5]
"""

import argparse
import itertools
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import harness
import httpx
import numpy as np
from fastapi import FastAPI

import likewise as lw

CONNECTIONS = 8

empty = FastAPI()


@empty.get("/health")
async def nothing():
    return {}


# Each request names a random user and item. `pick` turns them into the arguments of wrk.format.
SCRIPT = """
local users, items = {%(users)s}, {%(items)s}
local json = {["Content-Type"] = "application/json"}
math.randomseed(%(seed)d)
local function pick(user, item) %(pick)s end
function request() return wrk.format(pick(users[math.random(#users)], items[math.random(#items)])) end
function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"requests": %%d, "seconds": %%f, "p99": %%f, "failed": %%d}', summary.requests,
    summary.duration / 1e6, latency:percentile(99) / 1e6, errors.status + errors.timeout + errors.read))
end
"""
LIST = 'return "GET", "/v1/users/" .. user .. "/recommendations?n=10"'
EVENT = """return "POST", "/v1/events", json,
  '[{"user":"' .. user .. '","item":"' .. item .. '","event":"like"}]'"""
OTHERS = {
    "list with an option": 'return "GET", "/v1/users/" .. user .. "/recommendations?exclude=" .. item',
    "list with reasons": 'return "GET", "/v1/users/" .. user .. "/recommendations?reasons=true"',
    "visitor's list": """return "POST", "/v1/recommendations", json, '{"liked":["' .. item .. '"]}'""",
    "similar items": 'return "GET", "/v1/items/" .. item .. "/similar"',
    "user's history": 'return "GET", "/v1/users/" .. user',
    "one event": EVENT,
    "change an item": """return "PUT", "/v1/items/" .. item, json, '{"title":"Title ' .. user .. '"}'""",
    "forget a user": 'return "DELETE", "/v1/users/" .. user',
}


class Server:
    def __init__(self, port, process, script, ids):
        self.url, self.process, self.script, self.ids = f"http://127.0.0.1:{port}", process, script, ids
        self.runs = 0

    def load(self, pick, seconds):
        self.runs += 1
        self.script.write_text(SCRIPT % {**self.ids, "pick": pick, "seed": self.runs})
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "20s", "-s", self.script]
        printed = subprocess.run([*command, self.url], capture_output=True, text=True, check=True).stdout
        result = json.loads(printed.splitlines()[-1])
        if result["failed"]:
            raise RuntimeError(printed)
        return result | {"rate": result["requests"] / result["seconds"]}

    def memory(self):
        """Without the mapped model, whose pages come in as they are touched."""
        return 1024 * int(
            re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]
        )


@contextmanager
def started(command, folder, ids):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command) as process:
        server = Server(port, process, folder / "requests.lua", ids)
        try:
            while process.poll() is None and not _answers(server.url):
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()


def _answers(url):
    try:
        return httpx.get(f"{url}/health", trust_env=False, timeout=120).is_success
    except httpx.ConnectError:
        return False


def lua_ids(events):
    def some(column):
        ids = events[column].unique().sort()
        return ",".join(f'"{quote(str(one), safe="")}"' for one in ids.sample(min(len(ids), 20_000), seed=0))

    return {"users": some("user"), "items": some("item")}


def read_p99_under_writes(server, seconds):
    """wrk cannot tell reads' times from writes', so a ninth connection times reads during its mixed load."""
    mixed = f"if math.random() < 0.1 then {EVENT} end {LIST}"
    users, times = itertools.cycle(json.loads(f"[{server.ids['users']}]")), []
    with ThreadPoolExecutor(1) as pool, closing(HTTPConnection(server.url.removeprefix("http://"))) as probe:
        load = pool.submit(server.load, mixed, seconds)
        while not load.done():
            start = time.perf_counter()
            probe.request("GET", f"/v1/users/{next(users)}/recommendations?n=10")
            probe.getresponse().read()
            times.append(time.perf_counter() - start)
    return float(np.percentile(times, 99)), load.result()


def measure(name, server, baseline, seconds, reads):
    server.load(LIST, 1)
    rounds = [
        (baseline.load('return "GET", "/health"', seconds), server.load(LIST, seconds)) for _ in range(2)
    ]
    empty_rate, rate = (max(result["rate"] for result in side) for side in zip(*rounds, strict=True))
    before, done = server.memory(), 0
    while done < reads:
        done += server.load(LIST, seconds)["requests"]
    growth = server.memory() - before
    p99, mixed = read_p99_under_writes(server, seconds)

    harness.heading(name, "measured")
    harness.row(
        "lists a second", f"{rate:,.0f}, {rate / empty_rate:.0%} of the empty route's {empty_rate:,.0f}"
    )
    harness.row("with a tenth writes", f"{mixed['rate']:,.0f} a second; p99 of reads {harness.seconds(p99)}")
    harness.row(f"memory over {done:,} reads", f"{growth / 1e6:+.1f} MB, from {harness.megabytes(before)}")
    for label, pick in OTHERS.items():
        result = server.load(pick, 1)
        harness.row(label, f"{result['rate']:,.0f} a second, {result['rate'] / empty_rate:.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="ml-1m")
    parser.add_argument("--models", nargs="+", default=["item-knn", "hybrid"])
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--reads", type=int, default=100_000, help="over which memory is watched")
    options = parser.parse_args()
    events = harness.events(options.data)
    ids = lua_ids(events)
    bare = [sys.executable, "-m", "uvicorn", "serving:empty", "--app-dir", Path(__file__).parent]
    bare += ["--no-access-log", "--no-proxy-headers", "--no-server-header", "--log-level", "warning"]
    with tempfile.TemporaryDirectory() as folder, started(bare, Path(folder), ids) as baseline:
        for name in options.models:
            model = Path(folder, f"{name}.likewise")
            lw.fit(events, model=name, threads=harness.THREADS).save(model)
            with started([*harness.LIKEWISE, "serve", model], Path(folder), ids) as server:
                measure(f"{name} on {options.data}", server, baseline, options.seconds, options.reads)


if __name__ == "__main__":
    main()
