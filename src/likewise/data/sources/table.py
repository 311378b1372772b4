"""One source as batches of rows, before anything is known of what its columns mean."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import polars as pl

from likewise.data.headers import simplified
from likewise.data.sources.limits import check_fields, check_width
from likewise.data.wording import Notes
from likewise.errors import DataError

# The column of each batch that says where a row stood in its source, for messages.
LINE = "\0line"

TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean")

Wanted = Callable[[str], bool]


@dataclass
class Table:
    """Can be read once, as a pipe can. Without `fixed_columns`, later batches may have more than `head`."""

    name: str
    head: pl.DataFrame
    read: Callable[[Wanted], Iterable[pl.DataFrame]]
    unit: str = "row"
    headerless: bool = False
    separator: str | None = None
    all_text: bool = False
    fixed_columns: bool = True
    notes: Notes = field(default_factory=Notes)

    @classmethod
    def of(cls, name: str, batches: Iterable[pl.DataFrame], unit: str = "row") -> "Table":
        """From batches that already have a `LINE` column."""
        rest = iter(batches)
        head = next(rest, numbered(pl.DataFrame(), 1))
        check_width(head.width - 1, name)
        return cls(name, head, lambda _: chain([head], rest), unit)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.head.columns if name != LINE]

    def batches(self, wanted: Wanted = lambda _: True) -> Iterator[pl.DataFrame]:
        for whole in self.read(wanted):
            batch = whole[[name for name in whole.columns if name == LINE or wanted(name)]]
            if oversized := check_fields(batch):
                raise self.locator(batch[LINE][oversized[0]], oversized[1])
            yield batch

    @property
    def locator(self) -> Callable[[int, str], DataError]:
        """Makes errors that name a line, without holding on to the rows."""
        place = f"{self.name}, {self.unit}"
        return lambda line, problem: DataError(f"{place} {line}: {problem}")


def numbered(batch: pl.DataFrame, first: int) -> pl.DataFrame:
    return batch.with_columns(
        pl.int_range(first, first + batch.height, dtype=pl.UInt32, eager=True).alias(LINE)
    )


def in_sequence(batches: Iterable[pl.DataFrame], first: int = 1) -> Iterator[pl.DataFrame]:
    for batch in batches:
        yield numbered(batch, first)
        first += batch.height


def without_totals(batch: pl.DataFrame, id_column: str, table: Table) -> pl.DataFrame:
    """A spreadsheet's last row may sum up the others."""
    ids = batch[id_column]
    filled = ids.is_not_null().arg_true()
    if not table.all_text or len(filled) < 2 or simplified(ids[filled[-1]]) not in TOTALS:
        return batch
    table.notes.add(f"Skipped the row {ids[filled[-1]]!r} at the foot of {table.name}.")
    return batch.head(filled[-1])


def column_names(cells: Sequence[object]) -> list[str]:
    """Names with no stray spaces, none blank and no two alike. A blank one is named after its number."""
    names, uses = [], Counter[str]()
    for number, cell in enumerate(cells, 1):
        name = str("" if cell is None else cell).replace("\0", "").strip() or f"column_{number}"
        if name == "*" or (name.startswith("^") and name.endswith("$")):  # to Polars these are patterns
            name = f"({name})"
        uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names


def flattened(batch: pl.DataFrame) -> pl.DataFrame:
    """Nested fields as columns of their own, such as `user.id`."""
    while any(isinstance(dtype, pl.Struct) for dtype in batch.dtypes):
        parts = [
            (f"{column.name}.{part.name}" if part is not column else column.name, part)
            for column in batch
            for part in (column.struct.unnest() if isinstance(column.dtype, pl.Struct) else [column])
        ]
        batch = pl.DataFrame(dict(parts))
    return batch
