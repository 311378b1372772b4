"""A folder of Parquet files as one table."""

import re
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from likewise.errors import DataError

_SUFFIXES = (".parquet", ".pq", ".parq", "")


def parquet_parts(folder: Path) -> list[Path]:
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


def scan_part(part: Path, folder: Path) -> pl.LazyFrame:
    """Folders named `key=value` on the way to it add a column, as text: it may hold ids."""
    scan = pl.scan_parquet(part, glob=False, hive_partitioning=False)
    steps = (step.split("=", 1) for step in part.relative_to(folder).parts[:-1] if "=" in step)
    return scan.with_columns(
        pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pl.String).alias(key)
        for key, value in steps
        if key not in scan.collect_schema()
    )


def scan_folder(folder: Path) -> pl.LazyFrame:
    """The parts may differ in their columns."""
    return pl.concat([scan_part(part, folder) for part in parquet_parts(folder)], how="diagonal_relaxed")
