"""Items named by id or by title."""

from typing import TYPE_CHECKING, Any

from likewise.cli.output import note
from likewise.errors import QueryError

if TYPE_CHECKING:
    from likewise.data.ids import Id
    from likewise.recommender.recommender import Recommender

_LISTED = 10
_MARK_LENGTH = 60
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
        listed = _told_apart(rec, candidates[:_LISTED], titles)
        raise QueryError(f"{name!r} could be {len(candidates):,} items. Give one's id or full title:{listed}")
    if titles[0].casefold() != name.casefold():
        note(f"Taking {name!r} to mean {titles[0]!r}.")
    return candidates[0]


def _told_apart(rec: "Recommender", items: list["Id"], titles: list[str]) -> str:
    """A line each. Namesakes, such as a chain's branches, also show the text column that differs most."""
    width = max(len(str(item)) for item in items)
    lines = [f"\n  {item!s:>{width}}  {title!r}" for item, title in zip(items, titles, strict=True)]
    if len(set(titles)) < len(titles):
        rows = [rec.item(item) for item in items]
        columns = [[row[name] if isinstance(row[name], str) else "" for row in rows] for name in rows[0]]
        telling = max(columns[1:], key=lambda cells: len(set(cells)))  # the first holds the ids
        if len(set(telling)) > len(set(titles)):
            marks = (" ".join(cell.split())[:_MARK_LENGTH] for cell in telling)
            lines = [f"{line}  {mark!r}" for line, mark in zip(lines, marks, strict=True)]
    return "".join(lines)


def items_named(rec: "Recommender", names: list[str]) -> list["Id"]:
    items = [item_named(rec, name) for name in names]
    for unknown in (item for item in items if not rec.has_item(item)):
        note(f"Skipped {unknown!r}: no item has that id or title.{near_titles(rec, str(unknown))}")
    return items


def near_titles(rec: "Recommender", name: str) -> str:
    """A sentence to append to a note. A near miss is offered and never taken: it may be another item."""
    near = [] if name.isdigit() else rec.search(name, 3)
    return f" Did you mean {' or '.join(repr(one.title) for one in near)}?" if near else ""


def with_ids(rec: "Recommender", keywords: dict[str, Any]) -> dict[str, Any]:
    """A query's keywords, less the empty ones, with titles turned into ids."""
    for slip in rec.unmatched(keywords["where"]) if "where" in keywords else ():
        note(slip)
    return {
        keyword: items_named(rec, value) if keyword in _ITEM_KEYWORDS else value
        for keyword, value in keywords.items()
        if value not in (None, [])
    }
