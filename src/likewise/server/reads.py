"""The routes that answer questions.

They are coroutines that never wait: an answer takes less time than handing it to a thread would.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response

from likewise.data.filter_text import parse_near, parse_where
from likewise.data.ids import Id
from likewise.errors import QueryError, UnknownIdError
from likewise.recommender.recommender import Recommender
from likewise.server import schemas
from likewise.server.routing import PathId, live_of, reply
from likewise.server.schemas import MOST_EXPLAINED, Count, ListOptions, Person, Question, Record

router = APIRouter(prefix="/v1", tags=["Ask"])

_TERMS = 16
_EXTRAS = {"reasons", "details"}


@router.get("/users/{user:id}/recommendations", response_model=list[Record])
async def user_recommendations(
    request: Request, user: PathId, options: Annotated[ListOptions, Query()]
) -> Response:
    """A user's list, best first. An unknown user gets popular items, with `source` saying so."""
    rec = live_of(request).rec
    found = rec.recommend(user, **_filters(options, request))
    return reply(_records(rec, found, options, lambda items: rec.explain_many(user, items)))


@router.post("/recommendations", response_model=list[Record])
async def recommendations(request: Request, question: Question) -> Response:
    """A list for a user, a visitor or some words. Unknown ids in `liked` and `disliked` are left out, and
    the first few are named in the header `Likewise-Skipped`."""
    rec = live_of(request).rec
    asked = question.model_dump(exclude=_EXTRAS, exclude_none=True)
    found = rec.recommend(**asked)
    opinions = {name: asked[name] for name in ("liked", "disliked", "about") if name in asked}
    response = reply(
        _records(rec, found, question, lambda items: rec.explain_many(question.user, items, **opinions))
    )
    if found.skipped:
        named = ",".join(quote(str(item), safe="") for item in found.skipped)
        response.headers["Likewise-Skipped"] = named[:2000]
    return response


@router.get("/items/{item:id}/similar", response_model=list[Record])
async def similar_items(request: Request, item: PathId, options: Annotated[ListOptions, Query()]) -> Response:
    """The items most like this one."""
    rec = live_of(request).rec
    found = rec.similar_items(item, **_filters(options, request))
    return reply(_records(rec, found, options, lambda items: rec.explain_similar(item, items)))


@router.get("/items", response_model=list[Record])
async def search(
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
    details = rec.item(item)
    names = {"item": details.pop("item"), "title": details.pop("title")}
    return reply(names | {"details": details, "keywords": rec.keywords(item, n=_TERMS)})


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
def overview(request: Request) -> Response:  # on a thread, since it reads every column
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


def _filters(options: ListOptions, request: Request) -> dict[str, Any]:
    columns = options.model_extra or {}
    conditions = [f"{name}={value}" for name, value in request.query_params.multi_items() if name in columns]
    return {
        "n": options.n,
        "offset": options.offset,
        "where": parse_where(options.where + conditions) or None,
        "near": parse_near(options.near) if options.near else None,
        "among": options.among or None,
        "exclude": options.exclude or None,
        "repeat": options.repeat,
        "diversity": options.diversity,
        "one_per": options.one_per,
    }


def _records(
    rec: Recommender,
    found: Any,
    options: ListOptions | Question,
    explain: Callable[[list[Id]], Sequence[Any]],
) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = found.to_dicts()
    if options.reasons:
        if options.n > MOST_EXPLAINED:
            raise QueryError(f"With reasons, n can be at most {MOST_EXPLAINED}. Page on with offset.")
        for record, why in zip(records, explain([record["item"] for record in records]), strict=True):
            record |= {"summary": why.summary, "reasons": why.to_dicts()}
    if options.details:
        for record in records:
            columns = rec.item(record["item"])
            record["details"] = {
                name: value for name, value in columns.items() if name not in ("item", "title")
            }
    return records
