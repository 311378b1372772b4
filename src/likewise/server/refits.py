"""Timed refits, each in a process of its own, so that none can slow or crash the server."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from likewise.errors import LikewiseError
from likewise.server.absorb import write_refit
from likewise.server.source import Source
from likewise.storage.database import StoreError
from likewise.storage.event_store import EventStore

log = logging.getLogger("likewise")


@contextmanager
def refitting(source: Source, store: EventStore, seconds: float, absorbed: int) -> Iterator[None]:
    """While inside, refit `seconds` after the last refit ended, if the store has grown since."""
    stop = threading.Event()
    thread = threading.Thread(
        target=_keep_refitting, args=(source, store, seconds, absorbed, stop), daemon=True
    )
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def end_with_parent() -> None:
    """After a `kill -9` of the server, an orphan would keep the port, or go on fitting."""

    def watch(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()


def _keep_refitting(
    source: Source, store: EventStore, seconds: float, absorbed: int, stop: threading.Event
) -> None:
    while not stop.wait(seconds):
        try:
            head = store.head()
        except StoreError:  # the workers report this
            continue
        if head > absorbed and _refit(source, stop):
            absorbed = head


def _refit(source: Source, stop: threading.Event) -> bool:
    started = time.monotonic()
    child = multiprocessing.get_context("spawn").Process(target=_refit_here, args=(source,), daemon=True)
    child.start()
    while child.is_alive():
        if stop.wait(0.1):
            child.terminate()
            child.join()
            return False
    if child.exitcode:
        log.error("The refit failed with status %d. The old model goes on serving.", child.exitcode)
    else:
        log.info("Refitted in %.1f s.", time.monotonic() - started)
    return not child.exitcode


def _refit_here(source: Source) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends this process
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwinding removes a half-written file
    os.umask(0o077)  # the file holds everyone's history
    end_with_parent()
    try:
        write_refit(source)
    except LikewiseError as error:
        sys.exit(str(error))
