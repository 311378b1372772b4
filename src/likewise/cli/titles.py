"""Items named by id or by title."""

from typing import TYPE_CHECKING, Any

from likewise.cli.output import note
from likewise.errors import QueryError

if TYPE_CHECKING:
    from likewise.data.ids import Id
    from likewise.recommender.recommender import Recommender

_LISTED = 10
_ITEM_KEYWORDS = ("liked", "disliked", "among", "exclude")


def item_named(rec: "Recommender", name: str) -> "Id":
    """An id wins over a title. What matches nothing is handed back, to be skipped or refused as unknown."""
    if rec.has_item(name):
        return name
    candidates = rec.named(name)
    titles = rec.titles(candidates[:_LISTED]).to_list()
    if not candidates or (name.isdigit() and not titles[0].startswith(f"{name} (") and titles[0] != name):
        return name  # a bare number is a stale id more often than a part of a title
    if len(candidates) > 1:
        width = max(len(str(item)) for item in candidates[:_LISTED])
        listed = "".join(
            f"\n  {item!s:>{width}}  {title!r}" for item, title in zip(candidates, titles, strict=False)
        )
        raise QueryError(f"{name!r} could be {len(candidates):,} items. Give one's id or full title:{listed}")
    if titles[0].casefold() != name.casefold():
        note(f"Taking {name!r} to mean {titles[0]!r}.")
    return candidates[0]


def items_named(rec: "Recommender", names: list[str]) -> list["Id"]:
    items = [item_named(rec, name) for name in names]
    for unknown in (item for item in items if not rec.has_item(item)):
        note(f"Skipped {unknown!r}: no item has that id or title.")
    return items


def with_ids(rec: "Recommender", keywords: dict[str, Any]) -> dict[str, Any]:
    """A query's keywords, less the empty ones, with titles turned into ids."""
    for slip in rec.unmatched(keywords["where"]) if "where" in keywords else ():
        note(slip)
    return {
        keyword: items_named(rec, value) if keyword in _ITEM_KEYWORDS else value
        for keyword, value in keywords.items()
        if value not in (None, [])
    }
