"""Parquet read on a cluster, by the rules of `read`, with no process holding the whole log.

Each piece of the source is read twice: for its census, and then to sort its rows into tiles of users. A tile
has all the rows of its users, so it can merge them on its own.
"""

import io
import os
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from likewise.data.dataset import Dataset
from likewise.data.events import gathering, item_texts
from likewise.data.events.consensus import Consensus
from likewise.data.events.log import Log, read_log
from likewise.data.interactions import Interactions
from likewise.data.item_sources import ItemTables
from likewise.data.options import Options
from likewise.data.sources import explaining_failure, open_table, parquet
from likewise.data.sources.memory import read_lazy
from likewise.workers.cluster import Cluster
from likewise.workers.threads import spans

_PIECE_ROWS = 1_000_000


def is_partitioned(source: Any) -> bool:
    """Whether the workers can read it in pieces: a Parquet file or a folder of them."""
    if not isinstance(source, str | os.PathLike) or "://" in str(source):
        return False
    with explaining_failure(str(source)):
        return parquet.is_parquet(Path(source).expanduser())


def read_partitioned(
    source: str | os.PathLike[str], items: Any, cluster: Cluster, **keywords: Any
) -> Dataset:
    """What `read` gives, with the interactions memory-mapped. Reviews and baskets come to this process."""
    options = Options.of(keywords)
    listed = ItemTables.read(items, options)
    with open_table(source, options) as table:
        pieces = _pieces(Path(source).expanduser().resolve())
    reader = _Reader(table.name, table.head, options, listed.kept)
    censuses = cluster.spread(lambda piece: reader.read(piece).census, pieces, "Reading")
    agreed = Consensus.of(censuses, listed, options)
    ids, scale, total = agreed.ids, agreed.scale, sum(census.rows for census in censuses)
    del censuses

    # One order of day and month must hold for all the pieces.
    again = replace(reader, options=replace(options, date_format=agreed.schema.date_format))
    tiles = _Tiles(cluster.scratch, len(ids["user"]), -(-total // cluster.tile_size(total)))
    spills = cluster.spread(
        lambda piece: tiles.spill(gathering.event_frame(again.read(piece), ids)), pieces, "Sorting"
    )
    item_count, numbers = len(ids["item"]), range(tiles.guests + 1)

    def merge(tile: int) -> Interactions:
        users = tiles.users(tile)
        events = _load(spills, tile).with_columns(pl.col("user") - users.start)
        return Interactions.from_events(events, users.stop - users.start, item_count, scale)

    def side_rows(tile: int) -> pl.DataFrame:
        rows = texts.settled(_load(spills, tile))
        return rows.filter(
            pl.any_horizontal(False, pl.selectors.by_name("basket", "text", require_all=False).is_not_null())
        )

    roles = set(agreed.schema.columns.values())
    tallies = (
        cluster.spread(lambda tile: item_texts.tally(_load(spills, tile)), numbers)
        if "item text" in roles
        else [{}]
    )
    texts = item_texts.ItemTexts.judge(tallies, ids["item"])
    has_side_rows = {"basket", "text"} & {*roles, *texts.roles.values()}
    return agreed.dataset(
        texts,
        interactions=cluster.stacked(merge, numbers[:-1], "Merging"),
        side_rows=pl.concat(cluster.spread(side_rows, numbers)) if has_side_rows else None,
        event_count=total - sum(spill.guests for spill in spills),
    )


@dataclass(frozen=True)
class _Piece:
    rows: pl.LazyFrame
    first: int


def _pieces(source: Path) -> list[_Piece]:
    """In order, each with the columns and types of the whole."""
    parts = parquet.scan_parts(source)
    blank = pl.LazyFrame(schema=parquet.joined(parts).collect_schema())
    pieces, first = [], 1
    for part, counted in zip(parts, pl.collect_all(part.select(pl.len()) for part in parts), strict=True):
        for span in spans(counted.item(), _PIECE_ROWS):
            pieces.append(
                _Piece(parquet.joined([blank, part.slice(span.start, _PIECE_ROWS)]), first + span.start)
            )
        first += counted.item()
    return pieces or [_Piece(blank, 1)]


@dataclass(frozen=True)
class _Reader:
    name: str
    head: pl.DataFrame
    options: Options
    only_items: pl.Series | None

    def read(self, piece: _Piece) -> Log:
        with explaining_failure(self.name):
            return read_log(
                read_lazy(piece.rows, self.name, self.head, piece.first), self.options, self.only_items
            )


@dataclass(frozen=True)
class _Spill:
    """A piece's events on shared storage: one Arrow table a tile, end to end."""

    path: Path
    offsets: list[int]
    guests: int


@dataclass(frozen=True)
class _Tiles:
    """Equal runs of users, and after them a tile for guests."""

    folder: Path
    user_count: int
    wanted: int

    @property
    def size(self) -> int:
        return max(-(-self.user_count // max(self.wanted, 1)), 1)

    @property
    def guests(self) -> int:
        return max(-(-self.user_count // self.size), 1)

    def users(self, tile: int) -> slice:
        return slice(tile * self.size, min((tile + 1) * self.size, self.user_count))

    def spill(self, events: pl.DataFrame) -> _Spill:
        tiles = (events["user"] // self.size).fill_null(self.guests).to_numpy().astype(np.uint16)
        ends = np.cumsum(np.bincount(tiles, minlength=self.guests + 1))
        path, offsets = self.folder / uuid.uuid4().hex, [0]  # a task may run twice
        with path.open("wb") as file:
            for rows in np.split(np.argsort(tiles, kind="stable"), ends[:-1]):
                events[rows].write_ipc(content := io.BytesIO())
                offsets.append(offsets[-1] + file.write(content.getbuffer()))
        return _Spill(path, offsets, events["user"].null_count())


def _load(spills: list[_Spill], tile: int) -> pl.DataFrame:
    """A tile's events, in the order of the source."""
    frames = []
    for spill in spills:
        with spill.path.open("rb") as file:
            file.seek(spill.offsets[tile])
            frames.append(pl.read_ipc(file.read(spill.offsets[tile + 1] - spill.offsets[tile])))
    return gathering.in_order(pl.concat(frames, how="diagonal"))
