"""What every request passes through on its way to FastAPI: the guard, the clock and a short cut."""

import re
from time import perf_counter
from urllib.parse import unquote

from fastapi import FastAPI
from pydantic import ValidationError
from starlette.types import Message, Receive, Scope, Send

from likewise.errors import LikewiseError
from likewise.server import lists, metrics
from likewise.server.gathering import Gatherer
from likewise.server.guard import refusal
from likewise.server.live import Live
from likewise.server.routing import as_json
from likewise.server.schemas import LONGEST_NAME

_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_JSON_HEADERS = [*_HEADERS, (b"content-type", b"application/json")]
_LIST_PATH = re.compile(rf"/v1/(users|items)/([^/]{{1,{LONGEST_NAME}}})/(\w+)")
_ROUTES = {("users", "recommendations"): "user_recommendations", ("items", "similar"): "similar_items"}


class Gateway:
    def __init__(self, app: FastAPI, live: Live, key: str | None) -> None:
        self.app = app
        self._live, self._gatherer = live, Gatherer(live)
        self._key = key.encode() if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = perf_counter()
        scope["path"] = scope["raw_path"].decode(errors="replace")  # ids are decoded after routing
        refused = refusal(scope, self._key)
        if refused is None and (answer := await self._short_cut(scope)):
            route, body = answer
            headers = [*_JSON_HEADERS, (b"content-length", b"%d" % len(body))]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": body})
            metrics.timer(route, 200).observe(perf_counter() - started)
            return
        status = 500

        async def send_on(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            await (refused or self.app)(scope, receive, send_on)
        finally:
            route = getattr(scope.get("route"), "name", "none")
            metrics.timer(route, status).observe(perf_counter() - started)

    async def _short_cut(self, scope: Scope) -> tuple[str, bytes] | None:
        """A list takes far less time to make than FastAPI takes to read its URL, so the two GET lists are
        answered here. Reasons go on to FastAPI, and so does whatever is amiss, for it to word the error."""
        path = scope["method"] == "GET" and _LIST_PATH.fullmatch(scope["path"])
        if not path or (path[1], path[3]) not in _ROUTES:
            return None
        try:
            asked = lists.asked_in(scope["query_string"])
            if asked.options.reasons:
                return None
            if path[1] == "items":
                records = lists.like_item(self._live.rec, unquote(path[2]), asked)
            elif asked.options.details:
                records = lists.for_user(self._live.rec, unquote(path[2]), asked)
            else:
                records = (await self._gatherer.list_for(unquote(path[2]), asked)).to_dicts()
            return _ROUTES[path[1], path[3]], as_json(records)
        except (ValidationError, LikewiseError):
            return None
