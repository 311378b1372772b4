"""Small made-up data, and the models that every contract test runs on."""

import numpy as np

import likewise as lw

EVERY_MODEL = [lw.Popular(), lw.UserKNN(), lw.ItemKNN(), lw.ContentBased(), lw.EASE(), lw.ALS(), lw.Hybrid()]
SIMILARITIES = ["cosine", "pearson", "jaccard", "dot", "euclidean", "bm25", "random-walk"]
KINDS = ["salmon", "tuna", "eel", "ramen"]


def met(**histories):
    """`met(u="AB")` says that u has met A and B."""
    return [{"user": user, "item": item} for user, items in histories.items() for item in items]


def rated(**histories):
    return [
        {"user": user, "item": item, "rating": stars}
        for user, row in histories.items()
        for item, stars in row.items()
    ]


def ids(records):
    return [record[0] for record in records]


def places(count=48):
    return [
        {
            "item": f"p{at:02}",
            "title": f"Place{at}",
            "tags": [KINDS[at % 4], f"{KINDS[at % 4]} bar", f"side{at // 4 % 2}"],
            "chain": f"chain {at % 7}",
            "price": 10 + at,
            "open": at % 6 != 0,
            "latitude": 33 + at / 100,
            "longitude": -112.0,
        }
        for at in range(count)
    ]


def ratings(users=120, items=44, seed=0):
    """Each user likes one kind of place and is cool on the rest. The last places have no ratings."""
    rng, rows = np.random.default_rng(seed), []
    for user in range(users):
        odds = np.where(np.arange(items) % 4 == user % 4, 5.0, 1.0) / np.sqrt(np.arange(items) + 3)
        for item in rng.choice(items, rng.integers(3, 12), replace=False, p=odds / odds.sum()):
            stars = rng.choice([4, 5] if item % 4 == user % 4 else [1, 2, 3, 4])
            when = 1_700_000_000 + int(rng.integers(10**7))
            rows.append({"user": f"u{user}", "item": f"p{item:02}", "rating": int(stars), "time": when})
    return rows
