"""Starting the server: the checks, the socket, the workers and the refit timer."""

import gc
import logging
import os
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from likewise.errors import LikewiseError, ModelFileError, SettingsError
from likewise.server.app import create_app
from likewise.server.gateway import Gateway
from likewise.server.guard import check_address
from likewise.server.live import Live
from likewise.server.metrics import SHARED_FOLDER
from likewise.server.refits import end_with_parent, refitting
from likewise.server.source import Source
from likewise.storage.event_store import EventStore, store_beside

log = logging.getLogger("likewise")

_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "%(asctime)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "loggers": {
        "likewise": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
        "uvicorn": {"handlers": ["stderr"], "level": "WARNING", "propagate": False},
    },
}


def serve(
    model_path: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    store: str | None = None,
    refit_every: float | None = None,
    included: str | None = None,
    threads: int | None = None,
    open_browser: bool = False,
    home: Path | None = None,
    fingerprint: str | None = None,
) -> None:
    """Serve a model file until stopped. `home` and `fingerprint` name the data behind a temporary one."""
    check_address(host)
    model = Path(model_path).absolute()
    if not model.is_file():  # before a store is made beside it
        raise ModelFileError(f"There is no model file {model_path}. `likewise fit` writes one.")
    home = (home or model).absolute()
    if refit_every and not os.access(home.parent, os.W_OK):
        raise SettingsError(
            f"Refits are kept in {home.parent}, which is read-only. Serve from another folder."
        )
    source = Source(model, home, store or store_beside(home), threads, fingerprint)
    config = uvicorn.Config(
        partial(_worker_app, source),
        factory=True,
        workers=workers,
        lifespan="on",
        ws="none",
        log_config=_LOGGING,
        access_log=False,  # paths hold users' ids
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=15,
        timeout_worker_healthcheck=60,
    )
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        opened = stack.enter_context(closing(EventStore(source.store)))
        absorbed = source.open(opened, included)[0].position  # any doubt is settled here, before the workers
        if refit_every:
            stack.enter_context(refitting(source, opened, refit_every, absorbed))
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("Serving %s at %s with changes kept in %s. Ctrl-C stops it.", home.name, url, opened)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        if workers == 1:
            _run_one(config, listener)
        else:
            _run_several(config, listener)


def _listen(host: str, port: int) -> socket.socket:
    """Connections wait in its queue until a worker is warm."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingsError(
            f"Cannot listen there: {error.strerror}. Try another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _run_one(config: uvicorn.Config, listener: socket.socket) -> None:
    # Uvicorn raises the signal again once it has shut down. As an exception, it lets us clean up too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        uvicorn.Server(config).run([listener])
    except KeyboardInterrupt:
        log.info("Stopped.")


def _run_several(config: uvicorn.Config, listener: socket.socket) -> None:
    with tempfile.TemporaryDirectory(prefix="likewise-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        supervisor = Multiprocess(config, [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise LikewiseError("A worker could not start, for the reason above.")
    log.info("Stopped.")


def _worker_app(source: Source) -> Gateway:
    end_with_parent()
    try:
        app = create_app(Live(source), source.home.name)
    except LikewiseError as error:
        log.error("%s", error)
        sys.exit(STARTUP_FAILURE)
    gc.freeze()  # or each full collection would stall requests to walk the libraries' objects
    sys.setswitchinterval(0.001)  # reads wait this long for their turn while changes are applied
    log.info("Worker %d is ready.", os.getpid())
    return app
