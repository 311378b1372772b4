"""A Parquet file, or a folder of them, as one table."""

import re
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from likewise.errors import DataError

_SUFFIXES = (".parquet", ".pq", ".parq", "")


def is_parquet(path: Path) -> bool:
    if not path.is_file():
        return path.is_dir()
    with path.open("rb") as file:
        return file.read(5) == b"PAR1\x15"


def _parts(folder: Path) -> list[Path]:
    """In order, `part-2` before `part-10`, without the markers and checksums that writers leave."""
    parts = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(step.startswith((".", "_")) for step in path.relative_to(folder).parts)
    ]
    if not parts:
        raise DataError(f"The folder {str(folder)!r} holds no Parquet files. Name the files to read.")
    return sorted(parts, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))


def _scan_part(part: Path, folder: Path) -> pl.LazyFrame:
    """Folders named `key=value` on the way to it add a column, as text: it may hold ids."""
    scan = pl.scan_parquet(part, glob=False, hive_partitioning=False)
    steps = (step.split("=", 1) for step in part.relative_to(folder).parts[:-1] if "=" in step)
    return scan.with_columns(
        pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pl.String).alias(key)
        for key, value in steps
        if key not in scan.collect_schema()
    )


def scan_parts(source: Path) -> list[pl.LazyFrame]:
    """The parts of a folder, or a single file. They may differ in their columns."""
    if not source.is_dir():
        return [pl.scan_parquet(source, glob=False)]
    return [_scan_part(part, source) for part in _parts(source)]


def joined(parts: list[pl.LazyFrame]) -> pl.LazyFrame:
    return pl.concat(parts, how="diagonal_relaxed")
