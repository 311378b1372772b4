"""The figures that say whether data was read as meant, and how much there is to learn from."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from likewise.data.interactions import Interactions
from likewise.data.terminal import as_table, printable
from likewise.data.wording import counted
from likewise.kernels.jit import Array

_MOST_COLUMNS_SHOWN = 200
_SCALE = "{low:g} to {high:g}; {like_at:g} and up is a like, {dislike_at:g} and down a dislike"
_NO_SCALE = "none; each pair is a like, unless its weights net to zero or less"
_SPREAD = "median {median:,g}, most {most:,}; only one for {with_one:,}"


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
    things = ["event", "user", "item", *(thing for thing in ("review", "basket") if facts[f"{thing}s"])]
    counts = ", ".join(counted(facts[f"{thing}s"], thing) for thing in things)
    if not facts["pairs"]:
        return counts
    pairs, likes, dislikes, sparsity = (facts[name] for name in ("pairs", "likes", "dislikes", "sparsity"))
    lines = {
        "Ratings": _SCALE.format(**facts["scale"]) if facts["scale"] else _NO_SCALE,
        "Pairs": f"{pairs:,}: {likes:,} liked, {dislikes:,} disliked, {pairs - likes - dislikes:,} only seen",
        "Sparsity": f"{sparsity:.{2 if sparsity < 0.9999 else 5}%} of all user and item pairs are empty",
        "Items a user": _SPREAD.format(**facts["items_per_user"]),
        "Users an item": (_SPREAD + " and none for {with_none:,}").format(**facts["users_per_item"]),
        "Long tail": f"the top tenth of items has {facts['top_tenth_share']:.0%} of the pairs",
    }
    if facts["first_time"]:
        lines["Times"] = f"{facts['first_time']} to {facts['last_time']}"
    return "\n".join([counts, *(f"{title:<14} {line}" for title, line in lines.items())])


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
