"""The figures that say whether data was read as meant, and how much there is to learn from."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from likewise.data.interactions import Interactions
from likewise.data.terminal import as_table, printable
from likewise.kernels.jit import Array

_MOST_COLUMNS_SHOWN = 60


def measure(pairs: Interactions) -> dict[str, Any]:
    seen, scale = pairs.seen, pairs.scale
    count = len(seen.indices)
    per_item = np.sort(np.bincount(seen.indices, minlength=seen.width))
    top_tenth = per_item[len(per_item) - (len(per_item) + 9) // 10 :]
    return {
        "pairs": count,
        "sparsity": 1 - count / max(seen.height * seen.width, 1),
        "likes": count if pairs.vote is None else int((pairs.vote > 0).sum()),
        "dislikes": 0 if pairs.vote is None else int((pairs.vote < 0).sum()),
        "scale": {name: getattr(scale, name) for name in ("low", "high", "like_at", "dislike_at")}
        if scale.rated
        else None,
        "first_time": _moment(pairs.first_time, np.fmin),
        "last_time": _moment(pairs.last_time, np.fmax),
        "items_per_user": _spread(seen.lengths),
        "users_per_item": _spread(per_item),
        "top_tenth_share": float(top_tenth.sum() / max(count, 1)),
    }


def as_text(facts: dict[str, Any]) -> str:
    sections = [_overview(facts)]
    for title in ("event", "item"):
        if roles := facts[f"{title}_columns"]:
            names = list(roles)[:_MOST_COLUMNS_SHOWN]
            table = as_table(
                {f"{title} column": [name[:60] for name in names], "role": [roles[name] for name in names]}
            )
            sections.append(table + f"\nand {len(roles) - len(names):,} more" * (len(roles) > len(names)))
    if facts["notes"]:
        sections.append("\n".join(map(printable, facts["notes"])))
    return "\n\n".join(sections)


def _overview(facts: dict[str, Any]) -> str:
    counts = [
        f"{facts[name]:,} {name[:-1] if facts[name] == 1 else name}"
        for name in ("events", "users", "items", "reviews", "baskets")
        if facts[name] or name in ("events", "users", "items")
    ]
    if not facts["pairs"]:
        return ", ".join(counts)
    scale, users, items = facts["scale"], facts["items_per_user"], facts["users_per_item"]
    rest = facts["pairs"] - facts["likes"] - facts["dislikes"]
    lines = {
        "Ratings": "{low:g} to {high:g}; {like_at:g} and up is a like, {dislike_at:g} and down a dislike".format(
            **scale
        )
        if scale
        else "none; an event is a like, unless its weights net to zero or less",
        "Pairs": f"{facts['pairs']:,}: {facts['likes']:,} liked, {facts['dislikes']:,} disliked, {rest:,} only seen",
        "Sparsity": f"{facts['sparsity']:.{2 if facts['sparsity'] < 0.9999 else 5}%} of all user and item pairs are empty",
        "Per user": "median {median:,g} items, most {most:,}; users with only one: {with_one:,}".format(
            **users
        ),
        "Per item": "median {median:,g} users, most {most:,}; items with only one: {with_one:,}, with none: {with_none:,}".format(
            **items
        ),
        "Long tail": f"the top tenth of items has {facts['top_tenth_share']:.0%} of the pairs",
    }
    if facts["first_time"]:
        lines["Times"] = f"{facts['first_time']} to {facts['last_time']}"
    return "\n".join([", ".join(counts), *(f"{title:<10} {line}" for title, line in lines.items())])


def _spread(counts: Array) -> dict[str, float]:
    return {
        "median": float(np.median(counts)) if len(counts) else 0.0,
        "most": int(counts.max(initial=0)),
        "with_one": int((counts == 1).sum()),
        "with_none": int((counts == 0).sum()),
    }


def _moment(times: Array | None, end: np.ufunc) -> str | None:
    if times is None or np.isnan(seconds := end.reduce(times, initial=np.nan)):
        return None
    moment = datetime.fromtimestamp(0, UTC) + timedelta(seconds=max(float(seconds), -6e10))
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
