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
from typing import Any

import polars as pl

from likewise.data import headers
from likewise.data.options import Options
from likewise.data.sources import parquet
from likewise.data.sources.delimited import read_delimited
from likewise.data.sources.json_text import is_json, read_json
from likewise.data.sources.memory import read_lazy, read_memory
from likewise.data.sources.sql import read_query
from likewise.data.sources.table import Table
from likewise.data.sources.text import BLOCK, Text
from likewise.data.sources.workbook import read_workbook
from likewise.data.terminal import printable
from likewise.errors import DataError, did_you_mean
from likewise.workers.threads import report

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
    name = _name_of(source) or ("the items" if of_items else "the events")
    with explaining_failure(name), ExitStack() as files:
        yield _Opener(name, options, of_items, files).open(source)


@contextmanager
def explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise DataError(f"Cannot read {name}: {reason}. Check that it is whole and can be opened.") from error


def _name_of(source: Any) -> str | None:
    if not isinstance(source, str | os.PathLike):
        return None
    if "://" in str(source):  # the rest may hold a password
        return "the database"
    return "standard input" if str(source) == "-" else printable(Path(source).name or source)


class _Opener:
    def __init__(self, name: str, options: Options, of_items: bool, files: ExitStack) -> None:
        self.name, self.options, self.of_items, self.files = name, options, of_items, files

    def open(self, source: Any) -> Table:
        if isinstance(source, str) and (scheme := re.match(r"([a-z][a-z\d]+)(\+\w+)?://", source)):
            if scheme[1] not in ("sqlite", "postgres", "postgresql"):
                raise DataError(
                    f"Cannot read from {scheme[0]} addresses. "
                    "Give a local file, or a sqlite:// or postgresql:// URL."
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
        if parquet.is_parquet(path):
            return read_lazy(parquet.joined(parquet.scan_parts(path)), self.name)
        if not path.exists():
            nearby = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            raise DataError(f"There is no file {str(path)!r}.{did_you_mean(path.name, nearby[:10_000])}")
        stream = self.files.enter_context(path.open("rb"))
        if stream.peek().startswith(b"SQLite format 3\0"):
            return self._database(path)
        return self._stream(stream, size=path.stat().st_size)

    def _stream(self, given: Any, size: int = 0, unpacked: bool = False) -> Table:
        stream = io.BufferedReader(_Watched(given, f"Reading {self.name}", size))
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
        if not table.columns and not text.start.strip():
            raise DataError(f"{self.name} is empty. Check the export that wrote it.")
        if not self.options.encoding and not text.encoding.startswith("utf"):
            table.notes.add(f"Read {self.name} as {text.encoding}. If letters look wrong, give encoding=.")
        return table

    def _database(self, database: str | Path) -> Table:
        option = "items_query" if self.of_items else "query"
        return read_query(database, getattr(self.options, option), option)

    def _suits(self, columns: list[str]) -> bool:
        """Whether a sheet with these columns holds what is being read."""
        has_users = self.options.user in columns or bool(headers.best_matches(headers.NAMES["user"], columns))
        has_items = self.options.item in columns or bool(headers.best_matches(headers.ITEM_ID, columns))
        return has_items and has_users != self.of_items


class _Watched(io.RawIOBase):
    """Reports how much of a large stream has been read, and leaves it to its owner to close."""

    def __init__(self, stream: io.BufferedIOBase, task: str, size: int) -> None:
        self._stream, self._task, self._size, self._done = stream, task, size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """A pipe may give a few bytes at a time, too few to tell a format by, so this fills the buffer."""
        count, space = 0, memoryview(buffer)
        while count < len(space) and (more := self._stream.readinto(space[count:])):
            count += more
        self._done += count
        if count and self._size > 4 * BLOCK:
            report(self._task, self._done, self._size)
        return count
