"""The options that commands share, each declared once. A command takes a whole group as one parameter."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from likewise.cli import parsing
from likewise.data.filter_text import parse_near, parse_numbers, parse_where

if TYPE_CHECKING:
    from likewise.models.base import Model

Text = str | None
Texts = list[str] | None
Number = float | None

MODEL_NAMES = "hybrid, popular, item-knn, user-knn, content, ease or als"


def _under(heading: str) -> Callable[..., Any]:
    def option(usage: str, help: str, **more: Any) -> Any:
        flags, _, value = usage.partition(" ")
        return Option(*flags.split(","), metavar=value or None, help=help, rich_help_panel=heading, **more)

    return option


option, _reading, _fitting, _filter = map(_under, ("Options", "Reading data", "Fitting", "Filters"))


def _bind_threads(threads: int | None) -> int | None:
    """Polars and BLAS size their pools when imported, which no command has done yet."""
    if threads and "polars" not in sys.modules:
        for variable in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
            os.environ[variable] = str(threads)
    return threads


Data = Annotated[Texts, Argument(metavar="DATA", help="Event files or a database URL; - is standard input.")]
ModelOrData = Annotated[Texts, Argument(metavar="MODEL_OR_DATA", help="A model file, or data to fit first.")]
Threads = Annotated[
    int | None, _fitting("--threads N", "Cores to use. By default, all.", min=1, callback=_bind_threads)
]
Seed = Annotated[int | None, _fitting("--seed N", "Seed of all that is random. By default, 0.", min=0)]
Available = Annotated[Texts, _fitting("--available CONDITION", "Only ever recommend such items: open=yes.")]
Cluster = Annotated[Text, _fitting("--cluster ADDRESS", "Work on a Dask cluster: tcp://host:8786.")]
Count = Annotated[int, option("-n N", "How many.", min=0)]
Format = Annotated[
    Literal["table", "json", "jsonl", "csv"] | None,
    option("--format FORMAT", "table (the default), json, jsonl or csv."),
]
OutputFile = Annotated[
    Path | None, option("-o,--output FILE", "Write a .csv, .json, .jsonl, .parquet or .xlsx file.")
]


@dataclass(frozen=True)
class Reading:
    """The keywords of `lw.read`."""

    items: Annotated[Texts, _reading("--items FILE", "A table about the items. Repeat to join several.")] = (
        None
    )
    user_column: Annotated[Text, _reading("--user-column COLUMN", "A header, or a number from 1.")] = None
    item_column: Annotated[Text, _reading("--item-column COLUMN", "The item met.")] = None
    rating_column: Annotated[Text, _reading("--rating-column COLUMN", "Stars or points, or none.")] = None
    weight_column: Annotated[Text, _reading("--weight-column COLUMN", "Quantity, plays or hours.")] = None
    time_column: Annotated[Text, _reading("--time-column COLUMN", "When it happened.")] = None
    event_column: Annotated[Text, _reading("--event-column COLUMN", "The kind of event: view, buy.")] = None
    basket_column: Annotated[Text, _reading("--basket-column COLUMN", "The order or invoice.")] = None
    text_column: Annotated[Text, _reading("--text-column COLUMN", "Review or tag text.")] = None
    item_id: Annotated[Text, _reading("--item-id COLUMN", "The id column of the item tables.")] = None
    roles: Annotated[Texts, _reading("--role COLUMN=ROLE", "Override an item column's role.")] = None
    scale: Annotated[Text, _reading("--scale LOW,HIGH", "The range of ratings.")] = None
    like_at: Annotated[Number, _reading("--like-at RATING", "The lowest rating that is a like.")] = None
    dislike_at: Annotated[Number, _reading("--dislike-at RATING", "The highest that is a dislike.")] = None
    unrated: Annotated[Number, _reading("--unrated RATING", "A value that means 'not rated'.")] = None
    event_weights: Annotated[Texts, _reading("--event-weight KIND=N", "What a kind of event weighs.")] = None
    keep: Annotated[Texts, _reading("--keep CONDITION", "Read only such items: city=Tempe.")] = None
    keep_events: Annotated[Texts, _reading("--keep-events CONDITION", "Read only such events.")] = None
    encoding: Annotated[Text, _reading("--encoding NAME", "Such as cp1252.")] = None
    separator: Annotated[Text, _reading("--separator TEXT", "Between fields; \\t is a tab.")] = None
    header: Annotated[bool | None, _reading("--header/--no-header", "Whether line 1 names columns.")] = None
    date_format: Annotated[Text, _reading("--date-format FORMAT", "Such as %d/%m/%Y.")] = None
    decimal: Annotated[Text, _reading("--decimal MARK", "A point or a comma.")] = None
    wide: Annotated[bool | None, _reading("--wide/--no-wide", "A row a user and a column an item.")] = None
    sheet: Annotated[Text, _reading("--sheet NAME", "The sheet of a workbook.")] = None
    items_sheet: Annotated[Text, _reading("--items-sheet NAME", "The sheet that lists the items.")] = None
    query: Annotated[Text, _reading("--query SQL", "Selects events, where DATA is a URL.")] = None
    items_query: Annotated[Text, _reading("--items-query SQL", "Selects items.")] = None

    def keywords(self) -> dict[str, Any]:
        """Those that were given."""
        given = {
            name.removesuffix("_column"): False if name.endswith("_column") and value == "none" else value
            for name, value in vars(self).items()
        }
        weights = parsing.pairs(self.event_weights, "--event-weight").items()
        given |= {
            "items": self.items or None,
            "roles": parsing.pairs(self.roles, "--role") or None,
            "scale": self.scale and parse_numbers(self.scale, "--scale", "LOW,HIGH"),
            "event_weights": {kind: parse_numbers(n, "--event-weight", "a number")[0] for kind, n in weights}
            or None,
            "keep": parse_where(self.keep, "--keep"),
            "keep_events": parse_where(self.keep_events, "--keep-events"),
            "separator": self.separator and self.separator.replace("\\t", "\t"),
        }
        return {name: value for name, value in given.items() if value is not None}


@dataclass(frozen=True)
class Fitting:
    """The keywords of `lw.fit`."""

    model: Annotated[Text, _fitting("--model NAME", f"{MODEL_NAMES}. By default, hybrid.")] = None
    settings: Annotated[Texts, _fitting("--set NAME=VALUE", "A setting of the model: k=50.")] = None
    available: Available = None
    seed: Seed = None
    threads: Threads = None

    def chosen_model(self) -> "Model":
        from likewise.models.registry import model_named

        return model_named(self.model or "hybrid", **parsing.settings(self.settings, "--set"))

    def keywords(self) -> dict[str, Any]:
        return {
            "model": self.chosen_model(),
            "available": parse_where(self.available, "--available"),
            "seed": self.seed or 0,
            "threads": self.threads,
        }


@dataclass(frozen=True)
class Filters:
    """The filters that every list takes."""

    where: Annotated[Texts, _filter("--where CONDITION", "tags=Vegan or 'price<=20'. Repeatable.")] = None
    near: Annotated[Text, _filter("--near LAT,LON,KM", "Within so many kilometres of a point.")] = None
    among: Annotated[Texts, _filter("--among ITEM", "Only these items. Repeatable.")] = None
    exclude: Annotated[Texts, _filter("--exclude ITEM", "Never these items. Repeatable.")] = None
    repeat: Annotated[bool, _filter("--repeat", "Allow items already met, as for groceries.")] = False
    offset: Annotated[int | None, _filter("--offset N", "Skip the first so many.", min=0)] = None
    diversity: Annotated[Number, _filter("--diversity 0..1", "Trade accuracy for variety.")] = None
    one_per: Annotated[Text, _filter("--one-per COLUMN", "One item for each value of a column.")] = None

    def keywords(self) -> dict[str, Any]:
        """Those that were given."""
        given = vars(self) | {
            "where": parse_where(self.where, "--where"),
            "near": parse_near(self.near, "--near"),
        }
        return {name: value for name, value in given.items() if value}


@dataclass(frozen=True)
class Person:
    """Who a question is about: a known user, a visitor, or both at once."""

    user: Annotated[Text, option("--user ID", "A user in the data.")] = None
    liked: Annotated[Texts, option("--liked ITEM", "An id or a title. Repeatable.")] = None
    disliked: Annotated[Texts, option("--disliked ITEM", "An id or a title. Repeatable.")] = None
    about: Annotated[Text, option("--about WORDS", "What they are looking for.")] = None


def flags_of(group: Any) -> dict[str, str]:
    """The flag of each field of a group. Typer keeps an annotated option's first flag as its `default`."""
    return {field.name: field.type.__metadata__[0].default.partition("/")[0] for field in fields(group)}  # type: ignore[union-attr]


def flags_given(group: Any) -> list[str]:
    return [flag for name, flag in flags_of(group).items() if getattr(group, name) not in (None, [])]
