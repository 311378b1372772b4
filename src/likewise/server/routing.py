"""What the routes share: ids in paths, the worker's recommender, and JSON."""

from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import Path, Request, Response
from pydantic_core import to_json
from starlette.convertors import Convertor, register_url_convertor

from likewise.server.live import Live
from likewise.server.schemas import LONGEST_NAME


class _IdInPath(Convertor[str]):
    """Routes match the path as it was sent, so `a%2Fsimilar` is an item and `a/similar` a list."""

    regex = ".+(?<!/similar)(?<!/recommendations)"

    def convert(self, value: str) -> str:
        return unquote(value)

    def to_string(self, value: str) -> str:
        return quote(value, safe="")


register_url_convertor("id", _IdInPath())

PathId = Annotated[str, Path(min_length=1, max_length=LONGEST_NAME, description="An id, percent-encoded.")]


def live_of(request: Request) -> Live:
    live: Live = request.app.state.live
    return live


def as_json(content: Any) -> bytes:
    return to_json(content, inf_nan_mode="null", bytes_mode="base64", fallback=str)


def reply(content: Any) -> Response:
    """Spares FastAPI's check of the reply against its schema, which costs more than the list itself."""
    return Response(as_json(content), media_type="application/json")
