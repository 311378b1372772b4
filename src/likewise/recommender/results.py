"""What questions return: sequences of plain records, which print as tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar, overload

import polars as pl

from likewise.data.ids import Id
from likewise.data.terminal import as_table, printable

if TYPE_CHECKING:
    import pandas as pd

Source = Literal["personal", "content", "popular"]


class Recommendation(NamedTuple):
    item: Id
    score: float
    title: str | None
    source: Source


class Neighbour(NamedTuple):
    user: Id
    score: float


class Reason(NamedTuple):
    text: str
    contribution: float
    kind: str
    item: Id | None = None  # the item of the user's history that it rests on

    def __str__(self) -> str:
        return printable(self.text)


Record = TypeVar("Record", Recommendation, Neighbour, Reason)
_COLUMN_TYPES = {"score": pl.Float64, "contribution": pl.Float64}


class Records(Sequence[Record], Generic[Record]):
    columns: ClassVar[tuple[str, ...]]

    def __init__(self, records: list[Record], skipped: Sequence[Id] = ()) -> None:
        self._records: list[Record] = records
        self.skipped = list(skipped)  # ids in `liked=` or `disliked=` that are not known

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> "Records[Record]": ...
    def __getitem__(self, index: int | slice) -> "Record | Records[Record]":
        if isinstance(index, slice):
            return type(self)(self._records[index], self.skipped)
        return self._records[index]

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Record]:
        return iter(self._records)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Records | list | tuple) and self._records == list(other)

    def to_dicts(self) -> list[dict[str, Any]]:
        return [record._asdict() for record in self._records]

    def to_polars(self) -> pl.DataFrame:
        frame = pl.DataFrame(self._by_column(), schema_overrides=_COLUMN_TYPES)
        return frame.with_columns(pl.col(pl.Null).cast(pl.String))

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._by_column())

    def _by_column(self) -> dict[str, list[Any]]:
        return {name: [record[at] for record in self._records] for at, name in enumerate(self.columns)}

    def _lines(self) -> list[str]:
        shown = {name: cells for name, cells in self._by_column().items() if cells.count(None) < len(cells)}
        return [as_table(shown) or "(nothing)"]

    def __repr__(self) -> str:
        skipped = [f"Skipped unknown items: {printable(', '.join(map(str, self.skipped)))}"]
        return "\n".join(self._lines() + (skipped if self.skipped else []))


class Recommendations(Records[Recommendation]):
    """Items, best first."""

    columns = Recommendation._fields


class Neighbours(Records[Neighbour]):
    """Users, nearest first."""

    columns = Neighbour._fields


class Explanation(Records[Reason]):
    """Reasons, the winning side's weightiest first. Their contributions add up to the item's score."""

    columns = Reason._fields

    def __init__(self, records: list[Reason], skipped: Sequence[Id] = (), summary: str = "") -> None:
        super().__init__(records, skipped)
        self.summary = summary or next((reason.text for reason in records), "")  # the gist, in one line

    def _lines(self) -> list[str]:
        return [f"{reason.contribution:+.3f}  {reason}" for reason in self]
