"""Terms from the columns that are not text: `Sushi Bars`, `salmon`, `city=Tempe`, `price=10-20`."""

import re
from bisect import bisect_right
from itertools import pairwise

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.items.column_index import folded
from likewise.data.items.words import NOT_WORDS, ones_at
from likewise.kernels.jit import Array
from likewise.kernels.rows import Rows

_SAYS_NOTHING = r"(?i:(?:^|=)(?:na|none|unknown|unspecified|uncategori[sz]ed|\(no .*\))$)"
_ADDRESS_OR_ID = rf"[a-zA-Z]://|\w@[\w-]+\.\w|(?:^|=)(?:{NOT_WORDS})$"
_TELLING = ~pl.col("tag").str.contains(f"{_SAYS_NOTHING}|{_ADDRESS_OR_ID}")
_NO_PAIRS = pl.DataFrame(schema={"item": pl.UInt32, "tag": pl.String})
_KEY = folded(pl.col("tag"))
_COMMONEST_SPELLING = pl.col("tag").sort_by(pl.col("item").list.len(), "tag").last().over(_KEY)

_STEPS = [step * 10**power / 100 for power in range(14) for step in (1, 2, 5)]
_BANDS = [
    f"under {_STEPS[0]}",
    *(f"{low:.15g}-{high:.15g}" for low, high in pairwise(_STEPS)),
    f"over {_STEPS[-1]:.15g}",
]


def listed_tags(catalogue: Catalogue) -> tuple[Array, pl.Series]:
    """Each time an item has a tag: the items, and the tags as they are spelt. This suits a few items."""
    table = _all_pairs(catalogue)
    table = table.filter(_TELLING) if table.height else table
    return table["item"].to_numpy(), table["tag"]


def count_tags(catalogue: Catalogue) -> tuple[Rows, pl.Series]:
    """How often each item has each tag, and those tags. Spellings that differ in case are one tag."""
    table = _all_pairs(catalogue)
    if not table.height:
        return Rows.empty(len(catalogue), 0), table["tag"]
    groups = table.group_by("tag").agg("item").filter(_TELLING).with_columns(_COMMONEST_SPELLING)
    tags = groups["tag"].unique().sort()
    places = (
        groups["tag"]
        .cast(pl.Enum(tags))
        .to_physical()
        .to_numpy()
        .repeat(groups["item"].list.len().to_numpy())
    )
    items = groups["item"].explode(empty_as_null=False).to_numpy()
    return Rows.from_scipy(ones_at(items, places, (len(catalogue), len(tags)))), tags


def _all_pairs(catalogue: Catalogue) -> pl.DataFrame:
    columns = catalogue.having("tags", "yes/no", "category", "level")
    pairs = [_pairs(column, catalogue.roles[column.name]) for column in columns if column.count()]
    if not pairs:
        return _NO_PAIRS
    return pl.DataFrame(
        {"item": np.concatenate([items for items, _ in pairs]), "tag": pl.concat([tags for _, tags in pairs])}
    )


def _pairs(column: pl.Series, role: str) -> tuple[Array, pl.Series]:
    """Items, and a tag for each."""
    name = re.sub(r"(?i)^(?:attributes|properties|metadata|features)\.", "", column.name)
    if role == "tags":
        lists = (
            column.alias("tag").to_frame().lazy().with_row_index("item").explode("tag").drop_nulls().collect()
        )
        return lists["item"].to_numpy(), lists["tag"]
    if role == "yes/no":
        items = column.arg_true().to_numpy()
        return items, pl.Series([name]).new_from_index(0, len(items))
    items = column.is_not_null().arg_true().to_numpy()
    if role == "category":
        return items, f"{name}=" + column.drop_nulls()
    numbers, places = np.unique(column.to_numpy()[items], return_inverse=True)
    return items, pl.Series([f"{name}={_band(number, name)}" for number in numbers.tolist()]).gather(places)


def _band(number: float, name: str) -> str:
    """Small whole numbers stand as they are, years by decade, and the rest in steps of 1, 2, 5, 10, 20...

    The bands are fixed rather than fitted, so a new item never moves an old one.
    """
    if 1000 <= number < 3000 and "year" in name.lower():
        return f"{number // 10:.0f}0s"
    if number.is_integer() and 0 <= number <= 5:
        return f"{number:.0f}"
    return _BANDS[bisect_right(_STEPS, number)]
