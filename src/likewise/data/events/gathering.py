"""Several logs as one frame of events, on shared positions."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from likewise.data.events.conversion import joined_texts
from likewise.data.events.log import Log
from likewise.data.headers import simplified
from likewise.data.ids import Ids
from likewise.data.numbering import Coded, code
from likewise.data.wording import counted
from likewise.kernels.jit import Ints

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


def ids_of(role: str, logs: Sequence[Log]) -> Ids:
    coded = [log.ids[role] for log in logs if role in log.ids]
    return coded[0].ids if len(coded) == 1 else Ids.of(*(each.labels for each in coded))


def event_frame(log: Log, ids: dict[str, Ids]) -> pl.DataFrame:
    """A guest's row has a null user. The log gives up its codes, so that ids are never held twice."""
    columns = dict(log.values.columns)
    for role in list(log.ids):
        coded = log.ids.pop(role)
        positions = pl.Series(coded.positions(ids[role]))
        columns[role] = positions.set(positions < 0, None) if coded.labels.has_nulls() else positions
    return pl.DataFrame(
        {name: columns[name].cast(dtype) for name, dtype in EVENT_TYPES.items() if name in columns}
    )


def take_item_texts(log: Log, items: Ids) -> list[pl.DataFrame]:
    """A table for each text that an item's rows agree on. One that varies stays with its events."""
    tables, values = [], log.values.columns
    for text in log.values.item_texts:
        coded = code(text)
        usual = _usual_texts(log.ids["item"].positions(items), log.ids["user"].codes, coded)
        agree, others = usual["agree"].sum(), usual["others"].sum()
        is_description = simplified(text.name) == "description"
        if agree * 2 > others or not (others or is_description):
            tables.append(
                pl.DataFrame({"item": items.labels.gather(usual["item"]), text.name: usual["text"]})
            )
            continue
        log.columns.item_texts.remove(text.name)
        if simplified(text.name).endswith("description"):
            values["text"] = joined_texts([values["text"], text] if "text" in values else [text])
            log.columns.texts.append(text.name)
    return tables


def _usual_texts(items: Ints, users: Ints, texts: Coded) -> pl.DataFrame:
    """For each item the text that most users' rows have; and beyond one, how many have it and have any."""
    rows = pl.DataFrame({"item": items, "user": users, "text": texts.codes}).filter(~texts.blank)
    writers = rows.unique().group_by("item", "text").len()
    writers = writers.with_columns(text=texts.labels.gather(writers["text"]))
    return (
        writers.sort("len", "text", descending=[True, False])
        .group_by("item")
        .agg(pl.col("text").first(), agree=pl.col("len").first() - 1, others=pl.col("len").sum() - 1)
    )


def merged(frames: list[pl.DataFrame], notes: list[str]) -> pl.DataFrame:
    """In the order given. A row that two files share counts once, in the one that says more about it."""
    if len(frames) == 1:
        return frames[0]
    ranks = [frame.width * len(frames) + number for number, frame in enumerate(frames)]
    shapes = {rank: frozenset(frame.columns) - {"text"} for rank, frame in zip(ranks, frames, strict=True)}
    ranked = [frame.with_columns(rank=pl.lit(rank)) for rank, frame in zip(ranks, frames, strict=True)]
    events = pl.concat(ranked, how="diagonal").with_row_index("row")
    suspects = events.filter(_recurs(events))
    copies = pl.concat([_copies(suspects, shape, shapes) for shape in set(shapes.values())])
    if len(copies):
        notes.append(f"Counted once {counted(len(copies), 'row')} that several files share.")
        events = events.filter(~pl.col("row").is_in(copies.implode()))
    return events.select(name for name in EVENT_TYPES if name in events.columns)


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
    return rows.filter(outranked, pl.col("rank").is_in([rank for rank in wider if shapes[rank] == shape]))[
        "row"
    ]
