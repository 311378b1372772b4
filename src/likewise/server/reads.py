"""The routes that answer questions.

Most are coroutines that never wait, since an answer takes less time than handing it to a thread would. Those
that may first have to index the whole catalogue are plain functions, which FastAPI runs on threads.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from likewise.errors import UnknownIdError
from likewise.server import lists, schemas
from likewise.server.routing import PathId, live_of, reply
from likewise.server.schemas import Count, ListOptions, Person, Question, Record

router = APIRouter(prefix="/v1", tags=["Ask"])

_TERMS = 16
_EXTRAS = {"reasons", "details"}


@router.get("/users/{user:id}/recommendations", response_model=list[Record])
async def user_recommendations(
    request: Request, user: PathId, options: Annotated[ListOptions, Query()]
) -> Response:
    """A user's list, best first. An unknown user gets popular items, with `source` saying so."""
    asked = lists.Asked.of(options, request.query_params.multi_items())
    return await _listed(options, lambda: lists.for_user(live_of(request).rec, user, asked))


@router.post("/recommendations", response_model=list[Record])
async def recommendations(request: Request, question: Question) -> Response:
    """A list for a user, a visitor or some words. Unknown ids in `liked` and `disliked` are left out, and
    the first few are named in the header `Likewise-Skipped`."""
    rec = live_of(request).rec
    asked = question.model_dump(exclude=_EXTRAS, exclude_none=True)
    found = rec.recommend(**asked)
    opinions = {name: asked[name] for name in ("liked", "disliked", "about") if name in asked}
    explain = partial(rec.explain_many, question.user, **opinions)
    response = await _listed(question, lambda: lists.records(rec, found, question, explain))
    if found.skipped:
        named = ",".join(quote(str(item), safe="") for item in found.skipped)
        response.headers["Likewise-Skipped"] = named[:2000]
    return response


@router.get("/items/{item:id}/similar", response_model=list[Record])
async def similar_items(request: Request, item: PathId, options: Annotated[ListOptions, Query()]) -> Response:
    """The items most like this one."""
    asked = lists.Asked.of(options, request.query_params.multi_items())
    return await _listed(options, lambda: lists.like_item(live_of(request).rec, item, asked))


@router.get("/items", response_model=list[Record])
def search(
    request: Request,
    q: Annotated[str, Query(max_length=schemas.LONGEST_NAME, description="Words of a title.")] = "",
    n: Count = 10,
) -> Response:
    """Find items by title."""
    return reply(live_of(request).rec.search(q, n=n).to_dicts())


@router.get("/items/{item:id}", response_model=schemas.Item)
async def item(request: Request, item: PathId) -> Response:
    """An item's columns and keywords."""
    rec = live_of(request).rec
    more = {"keywords": rec.keywords(item, n=_TERMS), "removed": not rec.has_item(item)}
    return reply(lists.described(rec, item) | more)


@router.get("/users/{user:id}", response_model=schemas.User)
async def user(request: Request, user: PathId, n: Count = 100) -> Response:
    """A user's history and taste."""
    rec = live_of(request).rec
    if not rec.has_user(user):
        raise UnknownIdError("There is no user with this id.")
    history = rec.history(user)
    taste = rec.taste(user, n=_TERMS)
    return reply({"user": user, "seen": len(history), "history": history.head(n).to_dicts(), "taste": taste})


@router.post("/taste", response_model=dict[str, float])
async def taste(request: Request, person: Person) -> Response:
    """The terms that a user or a visitor leans toward, and away from."""
    return reply(live_of(request).rec.taste(**person.model_dump(exclude_none=True), n=_TERMS))


@router.get("/overview", response_model=schemas.Overview)
def overview(request: Request) -> Response:
    """What is being served, and what can be filtered on."""
    rec = live_of(request).rec
    users = rec.users
    return reply(
        {
            "name": request.app.state.name,
            "model": rec.model.name,
            "users": len(users),
            "items": len(rec.items),
            "facets": rec.facets(),
            "some_users": users.gather_every(max(1, len(users) // 5)).head(5).to_list(),
        }
    )


async def _listed(options: ListOptions | Question, make: Callable[[], lists.Records]) -> Response:
    """Reasons can take many times as long as a list, which other requests should not have to wait out."""
    return reply(await run_in_threadpool(make) if options.reasons else make())
