"""Every public call, for every model, on ordinary and awkward shapes of made-up data. Finds slow paths.

usage: calls.py [SHAPE...] [MODEL...] [cli] [http]
"""

import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from harness import LIKEWISE, THREADS, heading, made_up_log, measured, megabytes, process, row, seconds
from serving import started

import likewise as lw
from likewise.models.registry import MODELS


def catalogue(items, words=8, seed=0):
    """Text from a vocabulary with a long tail, tags, a place, and a district that one item in 1,000 is in."""
    rng, count = np.random.default_rng(seed), len(items)
    vocabulary = pl.Series(
        ["".join(letters) for letters in rng.choice(list("bcdfglmnprstaeiou"), (50_000, 7))]
    )
    drawn = (np.exp(rng.uniform(np.log(20), np.log(50_000), (words, count))) - 20).astype(int)
    text = pl.DataFrame({str(at): vocabulary.gather(column) for at, column in enumerate(drawn)})
    return text.select(
        item=items,
        title=pl.concat_str("0", "1", separator=" "),
        description=pl.concat_str(pl.all(), separator=" "),
        tags=pl.concat_list(
            vocabulary.gather(rng.integers(60, size=count)), vocabulary.gather(rng.integers(300, size=count))
        ),
        district=pl.Series(np.arange(count) % 1000).cast(pl.String) + " street",
        latitude=rng.uniform(33, 34, count),
        longitude=rng.uniform(-113, -112, count),
    )


def rated(log):
    rng = np.random.default_rng(0)
    stars = rng.choice([1, 2, 3, 4, 5], log.height, p=[0.05, 0.1, 0.25, 0.35, 0.25])
    return log.with_columns(rating=stars, time=rng.integers(1_600_000_000, 1_700_000_000, log.height))


def with_items(log):
    return log, catalogue(log["item"].unique().sort())


def films(scale):
    return with_items(rated(pl.read_parquet(made_up_log("movies", scale))))


def lopsided():
    """One user has 100,000 items, one item has half the users, and ids are 64 characters long."""
    log = pl.read_parquet(made_up_log("shop", 0.1))
    hoarder = pl.DataFrame({"user": 0, "item": np.arange(100_000)}, log.schema)
    hit = pl.DataFrame({"user": np.arange(0, 100_000, 2), "item": 0}, log.schema)
    return with_items(pl.concat([log, hoarder, hit]).select(pl.all().cast(pl.String).str.pad_start(64, "x")))


def million_items():
    log = pl.read_parquet(made_up_log("shop", 0.1))
    return log, catalogue(pl.Series(np.arange(1_000_000, dtype=np.int32)))


SHAPES = {
    "small": lambda: films(0.01),
    "large": lambda: films(1),
    "lopsided": lopsided,
    "million-items": million_items,
}


def median(work, inputs, enough=0.25):
    """After one call that may build an index."""
    work(inputs[0])
    times = []
    for each in inputs[1:]:
        start = time.perf_counter()
        work(each)
        times.append(time.perf_counter() - start)
        if sum(times) > enough:
            break
    return seconds(np.median(times))


def in_python(rec, users, items, longest, path):
    pairs, some = list(zip(users, items, strict=True)), rec.users.head(1000)
    words = [" ".join(rec.keywords(item, n=2)) for item in items]
    event = {"rating": 5} if rec.scale.rated else {}
    calls = {
        "recommend": (rec.recommend, users),
        "longest history": (rec.recommend, [longest] * 4),
        "liked=": (lambda item: rec.recommend(liked=[item, items[0]], disliked=[items[1]]), items),
        "about=": (lambda text: rec.recommend(about=text), words),
        "where=, 0.1% pass": (lambda user: rec.recommend(user, where={"district": "7 street"}), users),
        "near=": (lambda at: rec.recommend(users[at], near=(33.5 + at / 1000, -112.5, 5)), range(len(users))),
        "diversity=": (lambda user: rec.recommend(user, diversity=0.5), users),
        "one_per=": (lambda user: rec.recommend(user, one_per="district"), users),
        "recommend_many, 1,000": (rec.recommend_many, [some[:20], some]),
        "the same, 0.1% pass": (
            lambda asked: rec.recommend_many(asked, where={"district": "7 street"}),
            [some[:20], some],
        ),
        "similar_items": (rec.similar_items, items),
        "similar_users": (rec.similar_users, users),
        "score, 50 items": (lambda user: rec.score(user, items), users),
        "explain": (lambda pair: rec.explain(*pair), pairs),
        "explain_many, 10": (lambda user: rec.explain_many(user, items[:10]), users),
        "predict": (lambda pair: rec.predict(*pair), pairs) if rec.scale.rated else None,
        "keywords": (rec.keywords, items),
        "taste": (rec.taste, users),
        "search": (rec.search, words),
        "save": (rec.save, [path] * 2),
        "load": (lw.load, [path] * 2),
        "record": (lambda pair: rec.record({"user": pair[0], "item": pair[1]} | event), pairs),
        "record, longest history": (lambda item: rec.record({"user": longest, "item": item} | event), items),
        "add_items": (lambda item: rec.add_items([{"item": item, "description": words[0]}]), items),
        "remove_items": (rec.remove_items, items),
        "forget": (rec.forget, users[25:]),
        "recommend, after those": (rec.recommend, users[:25]),
    }
    return {name: median(*call) for name, call in calls.items() if call}


def on_the_command_line(path, user, item):
    commands = {
        "recommend": ["--user", user],
        "similar": ["--item", item],
        "explain": ["--user", user, "--item", item],
    }
    return {
        f"`likewise {name}`": seconds(process(*LIKEWISE, name, path, *more)[0])
        for name, more in commands.items()
    }


def over_http(path, users, items):
    with (
        started([*LIKEWISE, "serve", path], path.parent, {}) as server,
        httpx.Client(base_url=server.url, trust_env=False) as web,
    ):
        calls = {
            "GET a list": (lambda user: web.get(f"/v1/users/{user}/recommendations"), users),
            "POST a visitor, with reasons": (
                lambda item: web.post("/v1/recommendations", json={"liked": [item], "reasons": True}),
                items,
            ),
            "GET similar items": (lambda item: web.get(f"/v1/items/{item}/similar"), items),
            "POST an event": (
                lambda user: web.post("/v1/events", json=[{"user": user, "item": items[0], "event": "like"}]),
                users,
            ),
        }
        return {
            name: median(lambda each, ask=ask: ask(each).raise_for_status(), inputs)
            for name, (ask, inputs) in calls.items()
        }


def main(words):
    rng = np.random.default_rng(0)
    for shape in [name for name in SHAPES if name in words] or SHAPES:
        log, table = SHAPES[shape]()
        data, took, _ = measured(lambda log=log, table=table: lw.read(log, table))
        users, items = (
            log[name].unique().sort().sample(50, seed=int(rng.integers(99))).to_list()
            for name in ("user", "item")
        )
        longest, columns = log["user"].mode()[0], {}
        for name in [name for name in MODELS if name in words] or MODELS:
            lw.fit(log.head(2000), table.join(log.head(2000), on="item", how="semi"), model=name).warm()
            rec, fit, memory = measured(
                lambda data=data, name=name: lw.fit(data, model=name, threads=THREADS)
            )
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "model.likewise")
                columns[name] = {"fit": f"{seconds(fit)}, {megabytes(memory)}"} | in_python(
                    rec, users, items, longest, path
                )
                if "cli" in words:
                    columns[name] |= on_the_command_line(path, users[0], items[0])
                if "http" in words:
                    columns[name] |= over_http(path, users, items)
        heading(f"{shape}: {log.height:,} rows, read in {seconds(took)}", *columns)
        for call in columns[name]:
            row(call, *(column[call] for column in columns.values()))


if __name__ == "__main__":
    main(sys.argv[1:])
