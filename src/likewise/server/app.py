"""The FastAPI application: its routes, its page, and how errors are worded."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST

from likewise.errors import LikewiseError, UnknownIdError
from likewise.server import metrics, reads, writes
from likewise.server.gateway import Gateway
from likewise.server.guard import KEY_VARIABLE, api_key
from likewise.server.live import Live
from likewise.server.routing import live_of
from likewise.server.schemas import MOST_BODY_BYTES, Health, Problem
from likewise.storage.database import StoreError
from likewise.workers.threads import ONE_THREAD

_PAGE = Path(__file__).with_name("page")
_PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

_FAULT = {
    "model": Problem,
    "description": "The request is at fault. A URL or body that is too long is refused in plain text.",
    "content": {"text/plain": {}},
}

_service = APIRouter(tags=["Operate"])


def create_app(live: Live, name: str) -> Gateway:
    """The application closes `live` when it shuts down."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(live), ONE_THREAD.bound():  # on a busy machine, BLAS waits long for its other threads
            yield

    key = api_key()
    app = FastAPI(
        title="Likewise",
        version=version("likewise"),
        summary="Ranked, explained, live recommendations.",
        lifespan=lifespan,
        max_body_size=MOST_BODY_BYTES,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": _FAULT},
        exception_handlers={RequestValidationError: _invalid, LikewiseError: _refused},
    )
    app.state.live, app.state.name = live, name
    for router in (reads.router, writes.router, _service):
        app.include_router(router)
    app.mount("/page", StaticFiles(directory=_PAGE), name="page")
    if key:
        _declare_key(app.openapi())
    return Gateway(app, live, key)


@_service.get("/health")
async def health(request: Request) -> Health:
    """Answers once the model is loaded, up to date and warm. Reads go on while the store is down."""
    return Health(status="ok", store="up" if live_of(request).store_is_up else "down")


@_service.get("/metrics", response_class=PlainTextResponse)
async def prometheus(request: Request) -> Response:
    """Counts and timings, in Prometheus's text format."""
    return Response(metrics.scrape(live_of(request)), media_type=CONTENT_TYPE_LATEST)


@_service.get("/", include_in_schema=False)
async def page() -> Response:
    return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    """Names each field, and never echoes its value."""
    faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:10]]
    return _problem(422, "; ".join(faults))


async def _refused(_: Request, error: LikewiseError) -> Response:
    if isinstance(error, StoreError):  # its own message, which names the database, is for the log
        detail = "The event store is unavailable. Send this again, with the same event ids."
        return JSONResponse({"detail": detail}, 503, {"Retry-After": "1"})
    return _problem(404 if isinstance(error, UnknownIdError) else 422, str(error))


def _problem(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


def _declare_key(spec: dict[str, Any]) -> None:
    scheme = {"type": "http", "scheme": "bearer", "description": f"The value of {KEY_VARIABLE}."}
    spec["components"]["securitySchemes"] = {"key": scheme}
    spec["security"] = [{"key": []}]
    spec["paths"]["/health"]["get"]["security"] = []
