"""Any source as a `Table`. Files are told apart by their first bytes, whatever their names."""

import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import polars as pl

from likewise.data import headers
from likewise.data.options import Options
from likewise.data.sources.delimited import read_delimited
from likewise.data.sources.json_text import is_json, read_json
from likewise.data.sources.memory import read_lazy, read_memory
from likewise.data.sources.sql import read_query
from likewise.data.sources.table import Table
from likewise.data.sources.text import Text
from likewise.data.sources.workbook import read_workbook
from likewise.errors import DataError, did_you_mean

_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError)


def each_source(given: Any) -> list[Any]:
    """A list may be one table's rows, or several sources."""
    if given is None:
        return []
    if not isinstance(given, list | tuple) or not given:
        return [given]
    first = given[0]
    holds_rows = isinstance(first, list) and (not first or isinstance(first[0], Mapping))
    is_row = isinstance(first, Mapping | tuple | list | int | float | None) and not holds_rows
    return [given] if is_row else list(given)


@contextmanager
def open_table(source: Any, options: Options, of_items: bool = False) -> Iterator[Table]:
    is_path = isinstance(source, str | os.PathLike)
    name = (
        "standard input"
        if is_path and str(source) == "-"
        else Path(source).name
        if is_path
        else "the items"
        if of_items
        else "the events"
    )
    try:
        with ExitStack() as files:
            yield _Opener(name, options, of_items, files).open(source)
    except _UNREADABLE as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise DataError(f"Cannot read {name}: {reason}. Check that it is whole and can be opened.") from error


class _Opener:
    def __init__(self, name: str, options: Options, of_items: bool, files: ExitStack) -> None:
        self.name, self.options, self.of_items, self.files = name, options, of_items, files

    def open(self, source: Any) -> Table:
        if isinstance(source, str) and (scheme := re.match(r"([a-z][a-z\d]+)(\+\w+)?://", source)):
            if scheme[1] not in ("sqlite", "postgres", "postgresql"):
                raise DataError(
                    f"Cannot read from {scheme[0]} addresses. Give a local file, or a sqlite:// or postgresql:// URL."
                )
            return self._database(source)
        if isinstance(source, str | os.PathLike):
            return (
                self._stream(sys.stdin.buffer)
                if str(source) == "-"
                else self._path(Path(source).expanduser())
            )
        if isinstance(source, io.TextIOBase):
            return self._stream(io.BytesIO(source.read().encode()))
        if isinstance(source, io.IOBase):
            return self._stream(source)
        return read_memory(source, self.name)

    def _path(self, path: Path) -> Table:
        if path.is_dir():
            return read_lazy(_scan_folder(path), self.name)
        if not path.exists():
            nearby = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            raise DataError(f"There is no file {str(path)!r}.{did_you_mean(path.name, nearby[:10_000])}")
        stream = self.files.enter_context(path.open("rb"))
        if path.is_file() and stream.peek().startswith(b"PAR1"):
            return read_lazy(pl.scan_parquet(path, glob=False), self.name)
        if stream.peek().startswith(b"SQLite format 3\0"):
            return self._database(path)
        return self._stream(stream)

    def _stream(self, given: Any, unpacked: bool = False) -> Table:
        stream = io.BufferedReader(_Borrowed(given))
        start = stream.peek()
        if start.startswith(b"\x1f\x8b") and not unpacked:
            return self._stream(gzip.GzipFile(fileobj=stream), unpacked=True)
        if start.startswith(b"PAR1\x15"):
            return read_lazy(pl.scan_parquet(stream.read()), self.name)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            option = "items_sheet" if self.of_items else "sheet"
            return read_workbook(stream.read(), self.name, self.options, option, self._suits)
        text = Text(stream, self.name, self.options.encoding)
        table = read_json(text) if is_json(text.start) else read_delimited(text, self.options)
        if not self.options.encoding and not text.encoding.startswith("utf"):
            table.notes.append(f"Read {self.name} as {text.encoding}. If letters look wrong, give encoding=.")
        return table

    def _database(self, database: str | Path) -> Table:
        option = "items_query" if self.of_items else "query"
        return read_query(database, getattr(self.options, option), option)

    def _suits(self, columns: list[str]) -> bool:
        """Whether a sheet with these columns holds what is being read."""
        has_users = self.options.user in columns or bool(headers.best_matches(headers.NAMES["user"], columns))
        has_items = self.options.item in columns or bool(headers.best_matches(headers.ITEM_ID, columns))
        return has_items and has_users != self.of_items


class _Borrowed(io.RawIOBase):
    """A stream that is someone else's to close."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._stream.readinto(buffer)  # type: ignore[attr-defined,no-any-return]


def parquet_parts(folder: Path) -> list[Path]:
    """A folder's Parquet files in order, without the markers and checksums that writers leave beside them."""
    files = (
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".pq", ".parq", "") and path.is_file()
    )
    parts = [
        path
        for path in files
        if not any(step.startswith((".", "_")) for step in path.relative_to(folder).parts)
    ]
    if not parts:
        raise DataError(f"The folder {str(folder)!r} holds no Parquet files. Name the files to read.")
    return sorted(parts, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))


def _scan_folder(folder: Path) -> pl.LazyFrame:
    """Each part on its own, since they may differ in columns. Folders named `key=value` add a column."""
    scans = []
    for part in parquet_parts(folder):
        keys = dict(step.split("=", 1) for step in part.relative_to(folder).parts[:-1] if "=" in step)
        values = {
            key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, value in keys.items()
        }
        scan = pl.scan_parquet(part, glob=False, hive_partitioning=False)
        stored = scan.collect_schema()
        scans.append(
            scan.with_columns(
                pl.lit(value, pl.String).alias(key) for key, value in values.items() if key not in stored
            )
        )
    return pl.concat(scans, how="diagonal_relaxed")
