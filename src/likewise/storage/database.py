"""The connection under the event store: all that differs between SQLite and PostgreSQL."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from likewise.errors import LikewiseError

WAIT_SECONDS = 5

_SESSION_SETTINGS = {
    "sqlite": ["PRAGMA synchronous = FULL", "PRAGMA secure_delete = ON"],
    "postgresql": [
        f"SET lock_timeout = '{WAIT_SECONDS}s'",
        # A server that freezes while it holds the writers' lock must not stop the others.
        f"SET idle_in_transaction_session_timeout = '{WAIT_SECONDS}s'",
    ],
}


class StoreError(LikewiseError):
    """An event store that cannot be opened, read or written."""


class Database:
    def __init__(self, location: str, *, create: bool) -> None:
        self._url = url = _parse(location)
        self._file = Path(str(url.database)) if url.get_backend_name() == "sqlite" else None
        options: dict[str, Any]
        if self._file:
            options = {"connect_args": {"timeout": WAIT_SECONDS}}
            if create and not self._file.exists():
                self._create_private(self._file)
        else:
            timeouts = {"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": 1000 * WAIT_SECONDS}
            options = {"connect_args": timeouts, "isolation_level": "READ COMMITTED"}
        self._engine = sa.create_engine(url, hide_parameters=True, **options)
        sa.event.listen(self._engine, "connect", self._configure)

    def __str__(self) -> str:
        """Without the password, wherever in the URL it stands."""
        return str(self._file or self._url.set(query={}))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        if self._file and not self._file.exists():  # SQLite would go on writing to a deleted file
            raise StoreError(f"There is no event store at {self}.")
        try:
            with self._engine.begin() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).partition("\n")[0].rstrip(".")
            raise StoreError(f"The event store {self} cannot be used: {cause}.") from error

    def scrub(self) -> None:
        """Drop the copies of deleted rows that SQLite's write-ahead log still holds."""
        if self._file:
            with self.transaction() as connection:
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise StoreError(f"Another program is reading {self}, so erased rows linger. Try again.")

    def _configure(self, connection: Any, _: object) -> None:
        if self._file:
            _write_ahead(connection)
        for setting in _SESSION_SETTINGS[self._url.get_backend_name()]:
            connection.execute(setting)
        connection.commit()

    @staticmethod
    def _create_private(file: Path) -> None:
        try:
            file.touch(mode=0o600)
        except OSError as error:
            raise StoreError(
                f"Cannot create the event store {file}: {error.strerror}. Name another place with --store."
            ) from error


def _write_ahead(connection: sqlite3.Connection) -> None:
    """Servers that open a new file together race to switch it, and here SQLite does not wait its turn."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _parse(location: str) -> sa.URL:
    if "://" not in location:
        return sa.URL.create("sqlite", database=location)
    advice = "The event store must be a file's path, sqlite:///PATH or postgresql://USER@HOST/DATABASE."
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        raise StoreError(advice) from None  # the cause would quote the password
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return sa.URL.create("sqlite", database=url.database)
    raise StoreError(advice)
