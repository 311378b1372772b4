"""Item tables as their sources gave them, to typed columns with one row an item."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from likewise.data.ids import Ids
from likewise.data.items import cells
from likewise.data.items.guessing import (
    choose_title,
    guess_role,
    is_about_events,
    is_label_by_name,
    is_tags_by_name,
    says_yes_or_no,
    vector_parts,
)
from likewise.data.items.nesting import flattened, free_name
from likewise.data.items.roles import ROLES, misfit, read_as
from likewise.errors import DataError, did_you_mean
from likewise.kernels.jit import Ints

_ONE_OF_A_KIND = ("title", "latitude", "longitude")


@dataclass(frozen=True)
class Column:
    """A column's cells, and the item that each belongs to. An item may have many, or none."""

    cells: pl.Series
    owners: Ints

    def has_several(self, share: float = 0.0, count: int = 0) -> bool:
        """Whether more than this share of the items, and more than this count, have cells that differ."""
        if np.bincount(self.owners).max(initial=0) <= 1:
            return False
        pairs = pl.DataFrame({"owner": self.owners, "cell": self.cells}).drop_nulls().unique()
        several = pairs["owner"].filter(pairs["owner"].is_duplicated()).n_unique()
        return several > max(share * pairs["owner"].n_unique(), count)


def columns_of(table: pl.DataFrame, owners: Ints) -> dict[str, Column]:
    return {column.name: Column(column, owners) for column in flattened(table.drop("item", strict=False))}


def joined(tables: list[pl.DataFrame], items: Ids) -> dict[str, Column]:
    """Columns of one name are stacked if they hold tags or describe different items, and else numbered."""
    columns: dict[str, Column] = {}
    for table in tables:
        owners = items.find_many(table["item"])
        for name, column in columns_of(table.filter(owners >= 0), owners[owners >= 0]).items():
            if name not in columns:
                columns[name] = column
            elif is_tags_by_name(name) or np.isin(column.owners, columns[name].owners).sum() * 2 <= len(
                owners
            ):
                columns[name] = _stacked(columns[name], column)
            elif not (column.cells.equals(columns[name].cells)):
                name = free_name(name, set(columns))
                columns[name] = Column(column.cells.alias(name), column.owners)
    return columns


def _stacked(first: Column, second: Column) -> Column:
    parts = [first.cells, second.cells]
    if first.cells.dtype != second.cells.dtype or is_tags_by_name(first.cells.name):
        listed = is_tags_by_name(first.cells.name) or any(map(cells.is_list, parts))
        parts = [cells.as_tags(part) if listed else cells.as_text(part) for part in parts]
    return Column(pl.concat(parts), np.concatenate([first.owners, second.owners]))


def assign_roles(columns: dict[str, Column], asked: Mapping[str, str], decimal: str | None) -> dict[str, str]:
    """The roles asked for, and a guess for every other column."""
    given = _checked(asked, list(columns))
    roles = {name: given.get(name) or guessed(column, decimal) for name, column in columns.items()}
    free = [name for name in columns if name not in given]
    if "title" not in roles.values() and (title := choose_title([columns[n].cells for n in free], roles)):
        roles[title] = "title"
    for role in ("latitude", "longitude"):
        holders = sorted((name for name in roles if roles[name] == role), key=lambda name: name not in given)
        roles |= dict.fromkeys(holders[1:], "number")
    numbers = [columns[name].cells for name in free if roles[name] == "number"]
    return roles | dict.fromkeys(vector_parts(numbers), "vector")


def with_new_columns(fitted: dict[str, str], columns: dict[str, Column]) -> dict[str, str]:
    """The fitted roles, and a guess for each column that is new, often from a single row."""
    roles, new = dict(fitted), [name for name in columns if name not in fitted]
    for name in new:
        role, values = guessed(columns[name]), columns[name].cells
        if role in ("yes/no", "status") and not says_yes_or_no(values):  # a first 1 may be followed by a 2
            role = "number" if misfit(values, "number") is None else "category"
        roles[name] = "number" if role in _ONE_OF_A_KIND and role in roles.values() else role
    if "title" not in roles.values() and (title := choose_title([columns[n].cells for n in new], roles)):
        roles[title] = "title"
    return roles


def guessed(column: Column, decimal: str | None = None) -> str:
    role = guess_role(column.cells, decimal)
    if role in ("label", "date", "number") and is_about_events(column.cells.name) and column.has_several():
        return "ignore"
    headerless_tags = role == "text" and column.cells.name.startswith("title") and column.has_several(0.2, 1)
    return "tags" if headerless_tags or (role == "category" and column.has_several()) else role


def notes_on(column: Column, role: str, decimal: str | None) -> Iterator[str]:
    """What a person would want to be told about how a column was taken."""
    name = column.cells.name
    if role == "ignore":
        yield f"Item column {name!r} is left out."
    elif role not in ("tags", "text") and column.has_several():
        yield f"Some items have several values of {name!r}: the last one counts."
    if role in ("label", "category") and column.cells.dtype == pl.String and not is_label_by_name(name):
        sample = cells.as_tokens(column.cells.drop_nulls().head(1000)).drop_nulls()
        if cells.as_numbers(sample, decimal or ".").count() > 0.8 * len(sample):
            if (value := misfit(column.cells, "number", decimal)) is None:
                return
            unclear = misfit(column.cells, "number", ".") is None
            cause = (
                "may have a decimal comma or a thousands one; decimal= says which"
                if unclear
                else "is no number"
            )
            yield f"Item column {name!r} is kept as text: {value[:40]!r} {cause}."


def _checked(asked: Mapping[str, str], names: list[str]) -> dict[str, str]:
    """Roles by the columns' own names. A nested column's role goes for everything in it."""
    given: dict[str, str] = {}
    for column, role in asked.items():
        if role not in ROLES:
            hint = did_you_mean(str(role), ROLES)
            raise DataError(f"There is no role {role!r}.{hint} roles= takes: {', '.join(ROLES)}.")
        wanted = str(column).strip().casefold()
        found = [name for name in names if f"{name.casefold()}.".startswith(f"{wanted}.")]
        if not found:
            hint = did_you_mean(wanted, names) or f" They have: {', '.join(names[:30]) or 'only ids'}."
            raise DataError(f"roles= names the column {column!r}, which the items do not have.{hint}")
        given |= dict.fromkeys(found, role)
    for role in _ONE_OF_A_KIND:
        if len(holders := [name for name in given if given[name] == role]) > 1:
            raise DataError(f"roles= makes both {holders[0]!r} and {holders[1]!r} the {role}. Choose one.")
    return given


def gathered(
    column: Column, role: str, size: int, decimal: str | None = None, width: int | None = None
) -> pl.Series:
    """A value for each of `size` items. Tags and text add up over an item's rows; otherwise the last wins."""
    values, owners = read_as(column.cells, role, decimal, width), column.owners
    if np.bincount(owners).max(initial=0) > 1:
        rows = pl.DataFrame({"owner": owners, "value": values}).drop_nulls()
        merged = rows.group_by("owner").agg(_merge(role, column))
        values, owners = merged["value"].alias(values.name), merged["owner"].to_numpy()
    if len(owners) == size and (owners == np.arange(size)).all():
        return values
    rows_of_items = np.full(size, len(values), np.int32)
    rows_of_items[owners] = np.arange(len(owners))
    return pl.concat([values, values.clear(1)]).gather(rows_of_items)


def _merge(role: str, column: Column) -> pl.Expr:
    value = pl.col("value")
    if role == "tags":  # a tag that ten people gave counts ten times; a row merely repeated does not
        return value.explode().drop_nulls() if column.has_several() else value.last()
    return value.unique(maintain_order=True).str.join("\n") if role == "text" else value.last()
