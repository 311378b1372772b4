"""Who may talk to the server: the holder of the key, or else only programs and pages on this machine."""

import hmac
import os
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.responses import JSONResponse, Response
from starlette.types import Scope

from likewise.errors import SettingsError

KEY_VARIABLE = "LIKEWISE_API_KEY"

_PUBLIC = {"/", "/health", "/docs", "/openapi.json"}  # these, and the page's files, hold no data


def api_key() -> str | None:
    return os.environ.get(KEY_VARIABLE, "").strip() or None


def is_loopback(host: str) -> bool:
    """By its spelling alone: what a name resolves to can change."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def check_address(host: str) -> None:
    if not is_loopback(host) and api_key() is None:
        raise SettingsError(
            f"Serving on {host!r} would let anyone who can reach it read and change your data. Set "
            f"{KEY_VARIABLE} to a long random secret first, or stay on 127.0.0.1."
        )


def refusal(scope: Scope, key: bytes | None) -> Response | None:
    """The reply to a request that may not pass."""
    headers = dict(scope["headers"])
    is_public = scope["path"] in _PUBLIC or scope["path"].startswith("/page/")
    if key is not None:
        if is_public or hmac.compare_digest(_offered_key(headers), key):
            return None
        detail = "Send the server's key in the header 'Authorization: Bearer KEY'."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
    host = headers.get(b"host", b"")
    if not _names_this_machine(host):  # a website can point its own name at 127.0.0.1
        detail = f"The Host header must be localhost or a loopback address, unless {KEY_VARIABLE} is set."
        return JSONResponse({"detail": detail}, 403)
    if not is_public and _is_from_another_site(headers, host):
        return JSONResponse({"detail": "The Origin of this request is another website."}, 403)
    return None


def _offered_key(headers: dict[bytes, bytes]) -> bytes:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")


@lru_cache(maxsize=16)
def _names_this_machine(host: bytes) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host.decode()}").hostname or "")
    except ValueError:
        return False


def _is_from_another_site(headers: dict[bytes, bytes], host: bytes) -> bool:
    # Images and scripts are fetched without an Origin, but browsers still say where the request began.
    own = b"http://" + host
    return headers.get(b"origin", own) != own or headers.get(b"sec-fetch-site") in (
        b"cross-site",
        b"same-site",
    )
