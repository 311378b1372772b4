"""What only all the events together can tell: the ids, the scale, and how to read more of the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from likewise.data.dataset import Dataset
from likewise.data.events.item_texts import ItemTexts
from likewise.data.events.log import Census
from likewise.data.ids import Ids
from likewise.data.item_sources import ItemTables
from likewise.data.options import EVENT_ROLES, Options
from likewise.data.scale import Scale
from likewise.data.schema import EventSchema
from likewise.data.values.event_types import simplified_weights
from likewise.data.values.ratings import RatingCounts, infer_scale
from likewise.data.wording import Notes
from likewise.errors import DataError, SettingsError


@dataclass
class Consensus:
    """`ids` has those of users, items and baskets."""

    ids: dict[str, Ids]
    scale: Scale
    schema: EventSchema
    notes: Notes
    listed: ItemTables
    options: Options

    @classmethod
    def of(cls, censuses: Sequence[Census], listed: ItemTables, options: Options) -> "Consensus":
        notes = Notes()
        for census in censuses:
            notes.update(census.notes)
        ids = {
            role: _union([each.ids[role] for each in censuses if role in each.ids])
            for role in ("user", "item", "basket")
        }
        if not len(ids["user"]):
            _check_items_suffice(censuses, listed, options, notes)
        listed.note_cover(ids["item"])
        notes.update(listed.notes)
        columns = [
            Ids(each.listed_items) for each in censuses if each.listed_items is not None and not options.keep
        ]
        ids["item"] = _union([ids["item"], *[listed.ids] * bool(listed.tables), *columns])
        return cls(ids, _scale(censuses, options), _schema(censuses, listed, options), notes, listed, options)

    def dataset(self, texts: ItemTexts, **rows: Any) -> Dataset:
        return Dataset(
            users=self.ids["user"],
            items=self.ids["item"],
            catalogue=self.listed.catalogue(self.ids["item"], self.options, texts.tables),
            scale=self.scale,
            schema=replace(self.schema, columns=self.schema.columns | texts.roles),
            basket_ids=self.ids["basket"],
            notes=list(self.notes),
            **rows,
        )


def _union(parts: list[Ids]) -> Ids:
    """A few at a time, since a thousand parts may each hold most of the users."""
    if len(parts) == 1:
        return parts[0]
    held: list[pl.Series] = []
    for part in parts:
        held.append(part.labels)
        if sum(map(len, held)) > 2 * len(held[0]) + 2_000_000:
            held = [Ids.of(*held).labels]
    return Ids.of(*held)


def _check_items_suffice(
    censuses: Sequence[Census], listed: ItemTables, options: Options, notes: Notes
) -> None:
    """With no events, items alone still give a recommender by content."""
    said = "".join(f" {note}" for note in notes)
    if censuses and (options.keep or options.keep_events):
        raise DataError(f"No event is left.{said} Check keep= or keep_events=, and that the ids match.")
    if len(listed.ids):
        return
    if not censuses:
        no_items = "the item table has no rows" if listed.tables else "no items"
        raise DataError(f"There are no events, and {no_items}. Give at least one row of either.")
    names = " or ".join(dict.fromkeys(census.name for census in censuses))
    raise DataError(f"There is no row with a user and an item in {names}.{said} Give some events, or items=.")


def _scale(censuses: Sequence[Census], options: Options) -> Scale:
    rated = [census.ratings for census in censuses if census.ratings]
    if not options.scale and not any(len(each.ratings) for each in rated):
        if any(census.verdicts for census in censuses):
            options = replace(options, scale=(0, 1))
        elif (options.like_at, options.dislike_at) != (None, None):
            raise SettingsError(
                "like_at= and dislike_at= are about ratings, and the events have none. "
                "Name their column with rating=."
            )
    return infer_scale(RatingCounts.joined(rated), options)


def _schema(censuses: Sequence[Census], listed: ItemTables, options: Options) -> EventSchema:
    columns = [column for census in censuses for column in census.roles.items()]
    used = {name: role for name, role in columns if role != "unused"}
    return EventSchema(
        columns=used | {name: role for name, role in columns if name not in used},
        ignored=[role for role in EVENT_ROLES if getattr(options, role) is False],
        event_weights=simplified_weights(options.event_weights),
        unrated=None if options.unrated is None else float(options.unrated),
        date_format=next(filter(None, (census.date_format for census in censuses)), options.date_format),
        decimal=options.decimal,
        item_id=listed.id_column,
    )
