"""Titles and descriptions that sit on event rows: the item's own if its rows agree, else their writers'."""

from dataclasses import dataclass, field

import polars as pl

from likewise.data.events.conversion import ABOUT, joined_texts
from likewise.data.headers import simplified
from likewise.data.ids import Ids
from likewise.data.numbering import code

Tallies = dict[str, pl.DataFrame]


def tally(events: pl.DataFrame) -> Tallies:
    """For each such column, on how many users' rows each item has each text."""
    tallies = {}
    for column in events.select(pl.selectors.starts_with(ABOUT)):
        texts = code(column)
        counts = events.select("item", "user", text=texts.codes).unique().group_by("item", "text").len()
        tallies[column.name.removeprefix(ABOUT)] = counts.with_columns(
            text=texts.labels.gather(counts["text"])
        ).drop_nulls()
    return tallies


@dataclass
class ItemTexts:
    """`tables` have a row an item. `roles` says what became of each column."""

    tables: list[pl.DataFrame] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)

    @classmethod
    def judge(cls, parts: list[Tallies], items: Ids) -> "ItemTexts":
        """From the tallies of parts that share no user."""
        found = cls()
        for name in parts[0]:
            counts = pl.concat([part[name] for part in parts]).group_by("item", "text").sum()
            usual = (
                counts.sort("len", "text", descending=[True, False])
                .group_by("item")
                .agg(pl.col("text").first(), agree=pl.col("len").first() - 1, others=pl.col("len").sum() - 1)
            )
            agree, others = usual["agree"].sum(), usual["others"].sum()
            # With nothing to compare, a plain description is kept where `forget` can reach it.
            if agree * 2 > others or not (others or simplified(name) == "description"):
                found.tables.append(
                    pl.DataFrame({"item": items.labels.gather(usual["item"]), name: usual["text"]})
                )
                found.roles[name] = "item text"
            else:
                found.roles[name] = "text" if simplified(name).endswith("description") else "unused"
        return found

    def settled(self, events: pl.DataFrame) -> pl.DataFrame:
        """Without those columns, and with the writers' own words as part of `text`."""
        if own := [events[ABOUT + name] for name, role in self.roles.items() if role == "text"]:
            events = events.with_columns(
                text=joined_texts([events["text"], *own] if "text" in events else own)
            )
        return events.drop(pl.selectors.starts_with(ABOUT))
