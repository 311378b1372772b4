"""What is known about the items: a typed table with a row an item, and each column's role."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, reduce
from typing import Any

import numpy as np
import polars as pl

from likewise.data.ids import Ids
from likewise.data.items import cells
from likewise.data.items.column_index import ColumnIndex, Lookups, column_named
from likewise.data.items.roles import ROLES
from likewise.data.items.tables import (
    Column,
    assign_roles,
    columns_of,
    gathered,
    joined,
    notes_on,
    with_new_columns,
)
from likewise.data.items.titles import TitleIndex, best_first, meant
from likewise.kernels.jit import Array, Floats, Ints
from likewise.storage.parts import stored

_FACET_VALUES = 30
_FEW_ROWS = 32
_MOST_CHUNKS = 256
_MOST_STALE = 20_000


@stored
@dataclass(frozen=True, eq=False)
class Catalogue:
    """Never changed in place, so what is worked out from it can be kept."""

    table: pl.DataFrame
    roles: dict[str, str]
    size: int  # a table with no columns has no height of its own
    notes: tuple[str, ...] = ()  # on how the columns were taken

    @classmethod
    def build(
        cls,
        tables: list[pl.DataFrame],
        items: Ids,
        roles: Mapping[str, str] | None = None,
        decimal: str | None = None,
    ) -> "Catalogue":
        """Join tables that each have a column `item`. `roles` overrides the guesses."""
        columns = joined(tables, items)
        found = assign_roles(columns, roles or {}, decimal)
        kept = [name for name in columns if found[name] != "ignore"]
        table = pl.DataFrame([gathered(columns[name], found[name], len(items), decimal) for name in kept])
        notes = tuple(note for name in columns for note in notes_on(columns[name], found[name], decimal))
        return cls(table, found, len(items), notes)

    @classmethod
    def empty(cls, size: int) -> "Catalogue":
        return cls(pl.DataFrame(), {}, size)

    def __len__(self) -> int:
        return self.size

    def check(self) -> None:
        kept = {name for name, role in self.roles.items() if role != "ignore"}
        if kept != set(self.table.columns) or not set(self.roles.values()) <= set(ROLES):
            raise ValueError("the item columns and their roles do not agree")
        if kept and self.table.height != self.size:
            raise ValueError("the item table has the wrong number of rows")

    def having(self, *roles: str) -> list[pl.Series]:
        """The columns that have one of these roles."""
        return [self.table[name] for name, role in self.roles.items() if role in roles]

    @cached_property
    def titles(self) -> pl.Series | None:
        return next(iter(self.having("title")), None)

    def title(self, position: int) -> str | None:
        return None if self.titles is None else self.titles[int(position)]

    @cached_property
    def coordinates(self) -> Floats | None:
        """Latitude and longitude by item, NaN where unknown."""
        both = self.having("latitude") + self.having("longitude")
        return (
            np.column_stack([each.cast(pl.Float32).to_numpy() for each in both]) if len(both) == 2 else None
        )

    @cached_property
    def lookups(self) -> Lookups:
        return Lookups()

    @cached_property
    def _origin(self) -> tuple["Catalogue", Array] | None:
        """An earlier catalogue, whose indexes still hold for all but these positions. `updated` sets it."""
        return None

    @cached_property
    def _changes(self) -> "Catalogue":
        assert self._origin
        changes = self.take(self._origin[1])
        vars(changes)["lookups"] = Lookups(is_part=True)
        return changes

    def per_item(self, key: Hashable, work_out: Callable[["Catalogue"], Array]) -> Array:
        """A read-only array, kept under `key`. After a change, only the changed items are worked out."""

        def whole() -> Array:
            if self._origin is None:
                return work_out(self)
            origin, stale = self._origin
            earlier = origin.per_item(key, work_out)
            values = np.concatenate([earlier, np.zeros(self.size - origin.size, earlier.dtype)])
            values[stale] = work_out(self._changes)
            return values

        return self.lookups.remembered(key, whole)

    def index(self, column: str, option: str = "where=") -> ColumnIndex:
        return self.lookups.index(column_named(self.table, column, self.titles, option))

    def details(self, position: int) -> dict[str, Any]:
        """One item's columns, as JSON values."""
        row = self.table.row(int(position), named=True) if self.table.width else {}
        return {
            name: list(dict.fromkeys(value)) if value and self.roles[name] == "tags" else _as_json(value)
            for name, value in row.items()
        }

    def take(self, positions: Array) -> "Catalogue":
        table = self.table
        if table.width and 0 < len(positions) <= _FEW_ROWS:  # a gather would first join all the chunks
            table = reduce(pl.DataFrame.vstack, (table.slice(int(position), 1) for position in positions))
        elif table.width:
            table = table[np.asarray(positions, np.int64)]
        return Catalogue(table, self.roles, len(positions))

    def updated(self, positions: Array, table: pl.DataFrame) -> "Catalogue":
        """A copy in which each row of `table` has changed or added the item at its position.

        What a row leaves out or null stays as it was; empty text or an empty list clears it.
        """
        changed, owners = np.unique(np.asarray(positions, np.int32), return_inverse=True)
        size = max(self.size, int(changed.max(initial=-1)) + 1)
        columns = {column.name: column for column in self.table}
        given = self._given(table, owners.astype(np.int32))
        roles = with_new_columns(self.roles, given)
        for name, column in given.items():
            if roles[name] != "ignore":
                columns[name] = _changed(columns.get(name), column, roles[name], changed, size)
        copy = Catalogue(pl.DataFrame([_padded(column, size) for column in columns.values()]), roles, size)
        origin, stale = self._origin or (self, changed)
        if roles == self.roles and len(stale) + len(changed) + size - self.size <= _MOST_STALE:
            stale = np.union1d(stale, np.concatenate([changed, np.arange(self.size, size)]))
            vars(copy)["_origin"] = origin, stale
        return copy

    def _given(self, table: pl.DataFrame, owners: Ints) -> dict[str, Column]:
        """The columns that say something, under the names that they were fitted with."""
        spellings = {name.casefold(): name for name in self.roles}
        if self.titles is not None:
            spellings.setdefault("title", self.titles.name)
        given = {}
        for name, column in columns_of(table, owners).items():
            name = name if name in self.roles else spellings.get(name.strip().casefold(), name)
            if column.cells.count():
                given[name] = Column(column.cells.alias(name), owners)
        return given

    @cached_property
    def _title_index(self) -> TitleIndex:
        return TitleIndex(pl.Series(dtype=pl.String) if self.titles is None else self.titles)

    def _titled(self, text: str, find: Callable[[TitleIndex, str], pl.DataFrame]) -> pl.DataFrame:
        if self._origin is None:
            return find(self._title_index, text)
        origin, stale = self._origin
        earlier, later = origin._titled(text, find), self._changes._titled(text, find)
        kept = earlier.filter(~np.isin(earlier["position"].to_numpy(), stale))
        return pl.concat(
            [kept, later.with_columns(position=stale[later["position"].to_numpy()].astype(np.int32))]
        )

    def search(self, text: str, n: int = 10) -> Ints:
        """The items whose titles best match what someone has typed so far; failing any, near misses."""
        found = self._titled(text, TitleIndex.ranked)
        return best_first(found if found.height else self._titled(text, TitleIndex.misspelt), n)

    def named(self, text: str) -> Ints:
        """The items that a title may mean: exactly, else but for a year or an article, else as a part."""
        return meant(self._titled(text, TitleIndex.ranked))

    def groups(self, column: str) -> Ints:
        """A number for each item, equal where the column's (first) values are; -1 where it has none."""
        keys = (self._origin[0] if self._origin else self).index(column, "one_per=").keys
        return self.per_item(("groups", column), lambda part: part.index(column).groups(keys))

    def facets(self) -> list[dict[str, Any]]:
        """The columns worth offering as filters, each with its commonest values or its range."""
        return self._facets

    @cached_property
    def _facets(self) -> list[dict[str, Any]]:
        facets = []
        for column in self.having("tags", "category", "yes/no", "status", "level", "number", "date"):
            facet: dict[str, Any] = {"column": column.name, "role": self.roles[column.name]}
            if column.dtype in (pl.Float64, pl.Datetime):
                facet |= {"min": _as_json(column.min()), "max": _as_json(column.max())}
            else:
                facet["values"] = _commonest(column)
            facets.append(facet)
        return facets


def _commonest(column: pl.Series) -> list[dict[str, Any]]:
    values = cells.elements(column.list.unique() if cells.is_list(column) else column).alias("value")
    counts = values.value_counts(name="count").sort("count", "value", descending=[True, False])
    return counts.head(_FACET_VALUES).to_dicts()


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _padded(column: pl.Series, size: int) -> pl.Series:
    """Nulls at the end, sharing the memory of the rest."""
    if len(column) < size:
        column = column.clone().append(column.clear(size - len(column)))
    # Each chunk slows every later step, and joining them costs by the row.
    return column.rechunk() if column.n_chunks() > min(8 + size // 2000, _MOST_CHUNKS) else column


def _changed(old: pl.Series | None, column: Column, role: str, positions: Ints, size: int) -> pl.Series:
    """`old` with the column's values set. The column's owners count along `positions`, which are sorted."""
    if old is not None and role == "label":  # labels are lists or not, as they were fitted
        column = Column((cells.as_tags if cells.is_list(old) else cells.as_text)(column.cells), column.owners)
    width = old.dtype.size if old is not None and isinstance(old.dtype, pl.Array) else None
    values = gathered(column, role, len(positions), width=width)
    if column.cells.has_nulls():
        said = np.unique(column.owners[column.cells.is_not_null().to_numpy()])
        values, positions = values.gather(said), positions[said]
    old = _padded(values.clear() if old is None else old, size)
    if len(positions) > _FEW_ROWS:
        rows = np.arange(size)
        rows[positions] = size + np.arange(len(positions))
        return pl.concat([old, values]).gather(rows)
    new, start = old.clear(), 0
    for row, position in enumerate(positions.tolist()):
        new.append(old.slice(start, position - start)).append(values.slice(row, 1))
        start = position + 1
    return new.append(old.slice(start))
