"""The rows of a query against SQLite or PostgreSQL, on a connection that cannot write."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from likewise.data.sources.records import frame_of_columns
from likewise.data.sources.table import Table, in_sequence
from likewise.errors import DataError, needs_extra

_BATCH_ROWS = 100_000


def read_query(database: str | Path, query: str | None, option: str) -> Table:
    """`database` is a URL, or the path of a SQLite file."""
    with needs_extra("sql"):
        import sqlalchemy

    try:
        url = (
            sqlalchemy.make_url(database)
            if isinstance(database, str)
            else sqlalchemy.URL.create("sqlite", database=str(database))
        )
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise DataError(
            "The database URL is malformed. Write it like postgresql://name@host:5432/shop."
        ) from None
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    is_sqlite = url.get_backend_name() == "sqlite"
    name = (
        Path(url.database or "").name if is_sqlite else f"database {url.database or url.host}"
    )  # never the password
    if is_sqlite and not Path(url.database or "").is_file():  # SQLite would create it
        raise DataError(f"There is no SQLite file {url.database!r}. Check the path.")
    if query is None:
        raise DataError(f'Say what to read from {name}, such as {option}="SELECT * FROM ratings".')
    return Table.of(name, in_sequence(_batches(url, query, name, is_sqlite)))


def _batches(url: Any, query: str, name: str, is_sqlite: bool) -> Iterator[pl.DataFrame]:
    import sqlalchemy

    try:
        with needs_extra("sql"):
            engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA query_only = ON" if is_sqlite else "SET TRANSACTION READ ONLY")
            connection.execution_options(stream_results=True, no_parameters=True)
            with connection.exec_driver_sql(query) as result:
                keys, rows = list(result.keys()), result.fetchmany(_BATCH_ROWS)
                yield frame_of_columns(keys, list(zip(*rows, strict=True)) or [()] * len(keys), name)
                while rows := result.fetchmany(_BATCH_ROWS):
                    yield frame_of_columns(keys, zip(*rows, strict=True), name)
    except sqlalchemy.exc.SQLAlchemyError as error:
        reason = str(getattr(error, "orig", None) or error).strip().splitlines()[0]
        raise DataError(f"Cannot read from {name}: {reason}. Check the URL and the query.") from None
