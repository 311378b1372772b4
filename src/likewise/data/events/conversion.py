"""The few typed columns of events, converted strictly: what cannot be read is an error with its line."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from likewise.data.columns import EventColumns
from likewise.data.numbering import code
from likewise.data.options import Options
from likewise.data.sources.table import LINE, Table
from likewise.data.values import event_types
from likewise.data.values.numbers import Blame, as_verdicts, to_numbers
from likewise.data.values.ratings import RatingCounts
from likewise.data.values.times import to_seconds
from likewise.data.wording import shown
from likewise.errors import DataError

# Starts the name of a text that sits on event rows but may describe the item.
ABOUT = "about: "


@dataclass
class Values:
    """`columns` has whichever of rating, weight, time, opinion and text there are, and texts about items.

    Ratings are judged against a scale only once every file is in. Those written as yes and no are opinions,
    which suit any scale; `verdicts` says that there were some.
    """

    columns: dict[str, pl.Series] = field(default_factory=dict)
    ratings: RatingCounts | None = None
    verdicts: bool = False
    date_format: str | None = None


def convert(rows: pl.DataFrame, columns: EventColumns, table: Table, options: Options) -> Values:
    """Notes go to the table's."""
    converter = _Converter(rows, columns.roles, table, options)
    steps = {
        "rating": converter.ratings,
        "weight": converter.weights,
        "event": converter.event_types,
        "time": converter.times,
    }
    for role, step in steps.items():
        if role in columns.roles:
            step(rows[columns.roles[role]])
    values = converter.values
    if columns.texts:
        values.columns["text"] = joined_texts([rows[name] for name in columns.texts])
    values.columns |= {ABOUT + name: joined_texts([rows[name]]) for name in columns.item_texts}
    return values


def joined_texts(columns: list[pl.Series]) -> pl.Series:
    """One text a row, null where there is none."""
    texts = [
        column.cast(pl.List(pl.String)).list.join(", ") if column.dtype == pl.List else column.cast(pl.String)
        for column in columns
    ]
    joined = pl.concat_str(map(pl.lit, texts), separator="\n", ignore_nulls=True)
    return pl.select(joined.str.strip_chars().replace("", None)).to_series()


@dataclass
class _Converter:
    rows: pl.DataFrame
    roles: dict[str, str]
    table: Table
    options: Options
    values: Values = field(default_factory=Values)

    def ratings(self, column: pl.Series) -> None:
        if (verdicts := as_verdicts(column)) is not None:
            self.values.columns["opinion"], self.values.verdicts = verdicts.cast(pl.Int8) * 2 - 1, True
            return
        ratings = self._numbers(column)
        if self.options.unrated is not None:
            ratings = ratings.replace(float(self.options.unrated), None)
        self._note_blanks(ratings, "no rating: seen, but not rated")
        self.values.columns["rating"] = ratings
        tally = ratings.alias("rating").to_frame().lazy().with_row_index("row").group_by("rating")
        met = tally.agg(pl.col("row").min(), pl.len()).collect().drop_nulls().sort("row")
        blame = _blaming(column.gather(met["row"]), self.rows[LINE].gather(met["row"]), self.table.locator)
        self.values.ratings = RatingCounts(met["rating"], met["len"], blame)

    def weights(self, column: pl.Series) -> None:
        verdicts = as_verdicts(column)
        self.values.columns["weight"] = weights = self._numbers(column if verdicts is None else verdicts)
        if "event" not in self.roles:
            self._note_blanks(weights, "no weight")

    def times(self, column: pl.Series) -> None:
        if "time of day" in self.roles:
            days, clocks = column.cast(pl.String), self.rows[self.roles["time of day"]].cast(pl.String)
            has_own = days.str.contains(r":|^\d+$").fill_null(True)
            column = days.zip_with(has_own | clocks.is_null(), days + " " + clocks)
        times, self.values.date_format = to_seconds(column, self._blame(column), self.options.date_format)
        self.values.columns["time"] = times
        self._note_blanks(times, "no time")

    def event_types(self, column: pl.Series) -> None:
        coded, columns = code(column), self.values.columns
        kinds = coded.labels.cast(pl.String).fill_null("").to_list()
        known = event_types.simplified_weights(self.options.event_weights)
        meanings = []
        for at, kind in enumerate(kinds):
            if (meaning := event_types.meaning(kind, known)) is None:
                row = int((coded.codes == at).argmax())
                raise self._blame(column)(row, event_types.unknown_type(kind, known))
            meanings.append(meaning)
        factors = pl.Series([factor for factor, _ in meanings], dtype=pl.Float64)
        opinions = pl.Series([opinion for _, opinion in meanings], dtype=pl.Int8)
        if factors.count():
            columns["weight"] = _weighed(columns.get("weight"), factors.gather(coded.codes))
        if opinions.count():
            given = opinions.gather(coded.codes)
            columns["opinion"] = given.fill_null(columns["opinion"]) if "opinion" in columns else given
        for kind, factor in zip(kinds, factors, strict=True):
            if factor and not known:
                self.table.notes.add(
                    f"The event {shown(kind)} weighs {factor:g}, unless event_weights= says otherwise."
                )

    def _numbers(self, column: pl.Series) -> pl.Series:
        return to_numbers(column, self._blame(column), self.options.decimal, self.table.separator == ";")

    def _note_blanks(self, column: pl.Series, what: str) -> None:
        self.table.notes.count(f"{self.table.name} has", column.null_count(), f"with {what}.")

    def _blame(self, column: pl.Series) -> Blame:
        return _blaming(column, self.rows[LINE], self.table.locator)


def _blaming(column: pl.Series, lines: pl.Series, error: Callable[[int, str], DataError]) -> Blame:
    return lambda row, problem: error(lines[row], f"{shown(column[row])} in column {column.name!r} {problem}")


def _weighed(amounts: pl.Series | None, factors: pl.Series) -> pl.Series:
    if amounts is None:
        return factors
    # A return is taken off even where its type and its quantity are both negative.
    amounts = amounts.abs().zip_with((factors < 0).fill_null(False), amounts)
    return (amounts * factors).fill_null(amounts).fill_null(factors)
