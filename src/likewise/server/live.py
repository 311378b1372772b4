"""One worker's recommender: written to through the store, kept up to date, and swapped for newer models."""

import asyncio
import logging
import queue
import threading
from concurrent.futures import Future
from itertools import islice
from typing import NamedTuple

from likewise.recommender.recommender import Recommender
from likewise.server.replica import Replica
from likewise.server.source import Source
from likewise.storage.database import WAIT_SECONDS, StoreError
from likewise.storage.event_store import PAGE, Change, EventStore

log = logging.getLogger("likewise")

POLL_SECONDS = 0.1


class _Write(NamedTuple):
    changes: list[Change]
    outcome: Future[list[bool]]


class Live:
    """Reads use `rec` and never wait for the store. Changes reach `rec` only by way of the store, a worker's
    own too, so every worker applies them in one order."""

    def __init__(self, source: Source) -> None:
        self.store = EventStore(source.store, create=False)
        self.store_is_up = True
        self.swaps = 0
        self._source = source
        self._versions = source.versions(self.store)
        self.replica = self._open()
        self._catching_up = threading.Lock()
        self._writes: queue.SimpleQueue[_Write] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._follow, self._watch)]
        for thread in self._threads:
            thread.start()

    @property
    def rec(self) -> Recommender:
        return self.replica.rec

    async def write(self, changes: list[Change]) -> list[bool]:
        """Returns once the changes are committed and show in this worker's answers."""
        write = _Write(changes, Future())
        self._writes.put(write)
        try:
            async with asyncio.timeout(2 * WAIT_SECONDS):
                return await asyncio.wrap_future(write.outcome)
        except TimeoutError:
            raise StoreError(f"The event store {self.store} did not answer in time.") from None

    def close(self) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join(WAIT_SECONDS)
        self.store.close()

    def _open(self) -> Replica:
        replica, _ = self._source.open(self.store)
        replica.catch_up()
        replica.rec.warm()
        return replica

    def _follow(self) -> None:
        while not self._closed.is_set():
            if writes := self._waiting_writes():
                self._commit(writes)
            else:
                self._catch_up()

    def _waiting_writes(self) -> list[_Write]:
        """All that have piled up, to share one commit."""
        writes: list[_Write] = []
        room = PAGE
        try:
            while room > 0:
                write = self._writes.get(block=not writes, timeout=POLL_SECONDS)
                if write.outcome.set_running_or_notify_cancel():
                    writes.append(write)
                    room -= len(write.changes)
        except queue.Empty:
            pass
        return writes

    def _commit(self, writes: list[_Write]) -> None:
        try:
            is_new = iter(self.store.append([change for write in writes for change in write.changes]))
        except Exception as error:
            self._note(error)
            for write in writes:
                write.outcome.set_exception(error)
            return
        self._catch_up()
        for write in writes:
            write.outcome.set_result(list(islice(is_new, len(write.changes))))

    def _catch_up(self) -> None:
        try:
            with self._catching_up:
                self.replica.catch_up()
        except Exception as error:
            self._note(error)
        else:
            self._note(None)

    def _note(self, error: Exception | None) -> None:
        if error and self.store_is_up:
            log.error(
                "%s Reads go on; writes are refused.", error, exc_info=not isinstance(error, StoreError)
            )
        elif not error and not self.store_is_up:
            log.info("The event store is back.")
        self.store_is_up = error is None

    def _watch(self) -> None:
        while not self._closed.wait(2 * POLL_SECONDS):
            if (versions := self._source.versions(self.store)) == self._versions:
                continue
            try:
                self._swap()
            except StoreError:  # try again when it is back
                continue
            except Exception as error:
                log.error("The new model file was not taken; the old model goes on serving. %s", error)
            self._versions = versions

    def _swap(self) -> None:
        replica = self._open()  # the slow part, while the old model still takes writes
        with self._catching_up:
            replica.catch_up()
            self.replica = replica
        self.swaps += 1
        log.info("Swapped in a new model.")
