"""Several logs as one frame of events, on shared positions."""

import numpy as np
import polars as pl

from likewise.data.events.conversion import ABOUT
from likewise.data.events.log import Log
from likewise.data.ids import Ids
from likewise.data.wording import Notes

EVENT_TYPES = pl.Schema(
    {
        "user": pl.Int32(),
        "item": pl.Int32(),
        "rating": pl.Float32(),
        "weight": pl.Float32(),
        "time": pl.Float64(),
        "opinion": pl.Int8(),
        "basket": pl.Int32(),
        "text": pl.String(),
    }
)


def event_frame(log: Log, ids: dict[str, Ids]) -> pl.DataFrame:
    """A guest's row has a null user. The log gives up its columns, so that none is held twice."""
    columns = {}
    for role in list(log.ids):
        coded = log.ids.pop(role)
        positions = pl.Series(coded.positions(ids[role]))
        columns[role] = positions.set(positions < 0, None) if coded.labels.has_nulls() else positions
    for name in list(log.values):
        columns[name] = log.values.pop(name).cast(EVENT_TYPES.get(name, pl.String))
    return in_order(pl.DataFrame(columns))


def in_order(events: pl.DataFrame) -> pl.DataFrame:
    about = [name for name in events.columns if name.startswith(ABOUT)]
    return events[[name for name in EVENT_TYPES if name in events.columns] + about]


def merged(frames: list[pl.DataFrame], notes: Notes) -> pl.DataFrame:
    """In the order given. A row that two files share counts once, in the one that says more about it."""
    if len(frames) <= 1:
        return frames[0] if frames else pl.DataFrame(schema={"user": pl.Int32, "item": pl.Int32})
    ranks = [frame.width * len(frames) + number for number, frame in enumerate(frames)]
    shapes = {
        rank: frozenset(frame.columns) & (set(EVENT_TYPES) - {"text"})
        for rank, frame in zip(ranks, frames, strict=True)
    }
    ranked = [frame.with_columns(rank=pl.lit(rank)) for rank, frame in zip(ranks, frames, strict=True)]
    events = pl.concat(ranked, how="diagonal").with_row_index("row")
    suspects = events.filter(_recurs(events))
    copies = pl.concat([_copies(suspects, shape, shapes) for shape in set(shapes.values())])
    notes.count("Counted once", len(copies), "that several files share.")
    return in_order(events.filter(~pl.col("row").is_in(copies.implode())) if len(copies) else events)


def _recurs(events: pl.DataFrame) -> pl.Series:
    """Whether a row's user and item occur together again. It spares most rows a closer look."""
    pairs = events["user"].fill_null(-1).cast(pl.Int64) * 2**32 + events["item"]
    ordered = np.sort(pairs.to_numpy())
    return pairs.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode())


def _copies(events: pl.DataFrame, shape: frozenset[str], shapes: dict[int, frozenset[str]]) -> pl.Series:
    """The rows, of the files with just these columns, that a file of higher rank has too."""
    telling = "time" if "time" in shape else "rating"
    if telling not in shape or (telling == "rating" and "weight" in shape):
        return events["row"].clear()  # two equal purchases with no time may well be two purchases
    wider = [rank for rank, other in shapes.items() if shape <= other]
    rows = events.filter(pl.col("rank").is_in(wider), pl.col(telling).is_not_null())
    outranked = pl.col("rank") < pl.col("rank").max().over(*shape)
    if "text" in events.columns:
        same_text = pl.col("rank") < pl.col("rank").max().over(*shape, "text")
        outranked &= pl.col("text").is_null() | same_text
    own = [rank for rank in wider if shapes[rank] == shape]
    return rows.filter(outranked, pl.col("rank").is_in(own))["row"]
