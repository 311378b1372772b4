"""What every request passes through on its way to FastAPI: the guard, the clock and a short cut."""

import re
from time import perf_counter
from urllib.parse import unquote

from fastapi import FastAPI
from starlette.types import Message, Receive, Scope, Send

from likewise.server import metrics
from likewise.server.guard import refusal
from likewise.server.live import Live
from likewise.server.routing import as_json
from likewise.server.schemas import LONGEST_NAME, MOST_RESULTS

_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_JSON_HEADERS = [*_HEADERS, (b"content-type", b"application/json")]
_PLAIN_PATH = re.compile(rf"/v1/users/([^/]{{1,{LONGEST_NAME}}})/recommendations")
_PLAIN_QUERY = re.compile(rb"(?:n=([0-9]{1,4}))?")


class Gateway:
    def __init__(self, app: FastAPI, live: Live, key: str | None) -> None:
        self.app = app
        self._live = live
        self._key = key.encode() if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = perf_counter()
        scope["path"] = scope["raw_path"].decode(errors="replace")  # ids are decoded after routing
        refused = refusal(scope, self._key)
        if refused is None and (body := self._plain_list(scope)) is not None:
            headers = [*_JSON_HEADERS, (b"content-length", b"%d" % len(body))]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": body})
            metrics.timer("user_recommendations", 200).observe(perf_counter() - started)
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

    def _plain_list(self, scope: Scope) -> bytes | None:
        """The commonest request, a user's list with no option but `n`, takes less time than FastAPI needs
        to route it. This gives what its route would."""
        path = scope["method"] == "GET" and _PLAIN_PATH.fullmatch(scope["path"])
        query = path and _PLAIN_QUERY.fullmatch(scope["query_string"])
        if not path or not query or (n := int(query[1] or 10)) > MOST_RESULTS:
            return None
        return as_json(self._live.rec.recommend(unquote(path[1]), n=n).to_dicts())
