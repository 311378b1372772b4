"""The routes that change things. Each replies only after the store has committed the change."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from fastapi.concurrency import run_in_threadpool

from likewise.data.headers import simplified
from likewise.data.live_events import parse_events
from likewise.errors import DataError
from likewise.recommender.recommender import Recommender
from likewise.server import metrics
from likewise.server.live import Live
from likewise.server.routing import PathId, live_of
from likewise.server.schemas import MOST_CHANGES, Columns, Event, ItemRow, Problem, Receipt
from likewise.storage.event_store import Change, Kind

router = APIRouter(
    prefix="/v1", tags=["Change"], responses={503: {"model": Problem, "description": "The store is down."}}
)


@router.post("/events")
async def record(request: Request, events: Annotated[list[Event], Body(max_length=MOST_CHANGES)]) -> Receipt:
    """Record all of these events, or none."""
    if not events:
        return Receipt(recorded=0, repeated=0)
    live = live_of(request)
    fields = _timed([event.model_dump(exclude={"id"}, exclude_none=True) for event in events], live.rec)
    live.rec.check_events(fields)
    is_new = await live.write(
        [live.store.event(one, event.id) for one, event in zip(fields, events, strict=True)]
    )
    metrics.events_recorded.inc(sum(is_new))
    return Receipt(recorded=sum(is_new), repeated=is_new.count(False))


@router.put("/items/{item:id}", status_code=204)
async def put_item(
    request: Request,
    item: PathId,
    columns: Annotated[Columns, Body(examples=[{"name": "Kaiten Corner", "tags": ["Sushi"]}])],
) -> None:
    """Add an item, or change one. The body holds its columns, named as in the item table."""
    if str(columns.pop("item", item)) != item:
        raise DataError("item: the id in the body is not the one in the path. Leave it out of the body.")
    await _set_items(live_of(request), [{"item": item} | columns])


@router.post("/items", status_code=204)
async def put_items(request: Request, items: Annotated[list[ItemRow], Body(max_length=MOST_CHANGES)]) -> None:
    """Add or change all of these items, or none. Much faster than one at a time."""
    if len({str(row.item) for row in items}) < len(items):
        raise DataError("item: an id stands in two rows. Send each item once.")
    if items:
        await _set_items(live_of(request), [dict(row) for row in items])


@router.delete("/items/{item:id}", status_code=204)
async def remove_item(request: Request, item: PathId) -> None:
    """Take an item out of every list."""
    await live_of(request).write([Change(Kind.REMOVE, {"item": item})])


@router.delete("/users/{user:id}", status_code=204)
async def forget_user(request: Request, user: PathId) -> None:
    """Forget a user: their id, history and reviews, in the answers and in the store."""
    live = live_of(request)
    await live.write([live.store.tombstone(user)])


async def _set_items(live: Live, rows: list[dict[str, Any]]) -> None:
    await run_in_threadpool(live.rec.check_items, rows)
    await live.write([Change(Kind.ITEM, row) for row in rows])


def _timed(events: list[dict[str, Any]], rec: Recommender) -> list[dict[str, Any]]:
    """With times as seconds, so that a replay or an export neither moves them to its own day nor guesses."""
    if any(
        simplified(name) == "time" and role in ("rating", "weight")
        for name, role in rec.schema.columns.items()
    ):
        return events  # to this model "time" is an amount, such as hours played
    now, parsed = time.time(), parse_events(events, rec.schema, rec.scale)
    return [
        event | {"time": now if one.time is None else one.time}
        for event, one in zip(events, parsed, strict=True)
    ]
