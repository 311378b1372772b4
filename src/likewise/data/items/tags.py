"""Terms from the columns that are not text: `Sushi Bars`, `salmon`, `city=Tempe`, `price=10-20`."""

import re

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.items import cells
from likewise.data.items.column_index import folded
from likewise.data.items.words import NOT_WORDS, ones_at
from likewise.kernels.rows import Rows

_SAYS_NOTHING = r"(?i)^(?:na|none|unknown|unspecified|uncategori[sz]ed|\(no .*\))$"
_ABOUT_A_PERSON_OR_PAGE = rf"[a-zA-Z]+://|^www\.|\w@[\w-]+\.\w|^(?:{NOT_WORDS})$"


def count_tags(catalogue: Catalogue) -> tuple[Rows, pl.Series]:
    """How often each item has each tag, and those tags. Spellings that differ in case are one tag."""
    columns = catalogue.having("tags", "yes/no", "category", "level")
    if not columns:
        return Rows.empty(len(catalogue), 0), pl.Series(dtype=pl.String)
    groups = pl.concat([_items_by_tag(column, catalogue.roles[column.name]) for column in columns])
    sizes = groups["items"].list.len()
    # The commonest spelling stands for the rest.
    spelling = pl.col("tag").sort_by("size", "tag", descending=[True, False]).first().over("key")
    spelt = groups.select("tag", key=folded(groups["tag"]), size=sizes).select(spelling).to_series()
    tags, places = spelt.unique().sort(), spelt.rank("dense").to_numpy() - 1
    items = groups["items"].explode(empty_as_null=False).to_numpy()
    return Rows.from_scipy(ones_at(items, places.repeat(sizes.to_numpy()), (len(catalogue), len(tags)))), tags


def _items_by_tag(column: pl.Series, role: str) -> pl.DataFrame:
    value, name = (
        pl.col("value"),
        re.sub(r"(?i)^(?:attributes|properties|metadata|features)\.", "", column.name),
    )
    pairs = column.alias("value").to_frame().lazy().with_row_index("items")
    if cells.is_list(column):
        pairs = pairs.explode("value")
    groups = pairs.drop_nulls().group_by("value").agg("items")
    if role == "yes/no":
        return groups.filter(value).select("items", tag=pl.lit(name)).collect()
    if role == "level":
        return groups.select("items", tag=f"{name}=" + _band(value, name)).collect()
    said = groups.filter(~value.str.contains(f"{_SAYS_NOTHING}|{_ABOUT_A_PERSON_OR_PAGE}"))
    return said.select("items", tag=value if role == "tags" else f"{name}=" + value).collect()


_STEPS = np.array([step * 10.0**power for power in range(-2, 13) for step in (1, 2, 5)])
_BANDS = [
    f"under {_STEPS[0]:g}",
    *(f"{low:.15g}-{high:.15g}" for low, high in zip(_STEPS.round(2), _STEPS[1:].round(2), strict=False)),
    f"over {_STEPS[-1]:.15g}",
]


def _band(number: pl.Expr, name: str) -> pl.Expr:
    """Small whole numbers stand as they are, years by decade, and the rest in steps of 1, 2, 5, 10, 20...

    The bands are fixed rather than fitted, so a new item never moves an old one.
    """
    if "year" in name.lower():
        decade = (number // 10 * 10).cast(pl.Int64, strict=False).cast(pl.String) + "s"
        return pl.when(number >= 1000).then(decade).otherwise(_band(number, ""))
    band = pl.lit(pl.Series(_BANDS)).gather(pl.lit(pl.Series(_STEPS)).search_sorted(number, side="right"))
    return (
        pl.when(number.is_in([float(n) for n in range(6)]))
        .then(number.cast(pl.Int64, strict=False).cast(pl.String))
        .otherwise(band)
    )
