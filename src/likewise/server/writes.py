"""The routes that change things. Each replies only after the store has committed the change."""

import time
from typing import Annotated

from fastapi import APIRouter, Body, Request

from likewise.errors import DataError
from likewise.server import metrics
from likewise.server.routing import PathId, live_of
from likewise.server.schemas import MOST_EVENTS, Columns, Event, Problem, Receipt
from likewise.storage.event_store import Change, Kind

router = APIRouter(
    prefix="/v1", tags=["Change"], responses={503: {"model": Problem, "description": "The store is down."}}
)


@router.post("/events")
async def record(request: Request, events: Annotated[list[Event], Body(max_length=MOST_EVENTS)]) -> Receipt:
    """Record all of these events, or none."""
    if not events:
        return Receipt(recorded=0, repeated=0)
    live = live_of(request)
    now = {"time": time.time()}  # kept with the event, or a replay would move it to the time of the replay
    fields = [now | event.model_dump(exclude={"id"}, exclude_none=True) for event in events]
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
    live = live_of(request)
    row = {"item": item} | columns
    live.rec.check_items([row])
    await live.write([Change(Kind.ITEM, row)])


@router.delete("/items/{item:id}", status_code=204)
async def remove_item(request: Request, item: PathId) -> None:
    """Take an item out of every list."""
    await live_of(request).write([Change(Kind.REMOVE, {"item": item})])


@router.delete("/users/{user:id}", status_code=204)
async def forget_user(request: Request, user: PathId) -> None:
    """Forget a user: their id, history and reviews, in the answers and in the store."""
    live = live_of(request)
    await live.write([live.store.tombstone(user)])
