"""Bounds on input, far above any real file, that keep a broken one from filling the memory."""

import numpy as np
import polars as pl

from likewise.errors import DataError

MOST_COLUMNS = 20_000
LARGEST_FIELD = 10_000_000
LONGEST_LINE = 32_000_000
LARGEST_DOCUMENT = 1_000_000_000  # JSON that is not JSON Lines, and workbooks unpacked: both are read whole
MOST_CELLS = 200_000_000
DEEPEST_NESTING = 32

TOO_DEEP = f"values are nested more than {DEEPEST_NESTING} levels deep, which is the limit. Flatten them."
TOO_LARGE = (
    f"a field is larger than the limit of {LARGEST_FIELD // 10**6} MB. Shorten it, or close its quote."
)


def check_width(columns: int, name: str) -> None:
    if columns > MOST_COLUMNS:
        raise DataError(
            f"{name} has {columns:,} columns or more, and the limit is {MOST_COLUMNS:,}. "
            "Save it with a row for each user and item, or a list in place of many columns."
        )


def check_shape(rows: int, columns: int, name: str) -> None:
    """Records that each have keys of their own make a table that is vast and nearly empty."""
    check_width(columns, name)
    if columns > 300 and rows * columns > MOST_CELLS:
        raise DataError(
            f"{name} has {columns:,} different keys in {rows:,} records, past the limit of {MOST_CELLS:,} "
            "cells. Use a list in place of many keys."
        )


def check_fields(batch: pl.DataFrame) -> tuple[int, str] | None:
    """The row of a text past the limit, and what to say about it."""
    for column in batch:
        if (
            column.dtype == pl.String
            and column.estimated_size() > LARGEST_FIELD
            and (too_large := column.str.len_bytes() > LARGEST_FIELD).any()
        ):
            return too_large.arg_true()[0], f"in column {column.name!r}, {TOO_LARGE}"
    return None


def first_too_deep(documents: pl.Series) -> int | None:
    """Which of these JSON texts is nested past the limit. Parsers recurse, so this comes before them."""
    suspects = (documents.str.count_matches(r"[\[{]") > DEEPEST_NESTING).arg_true()
    outlines = documents.gather(suspects).str.replace_all(r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+', "")
    for position, outline in zip(suspects, outlines, strict=True):
        brackets = np.frombuffer(outline.encode(), np.uint8)
        steps = np.isin(brackets, list(b"[{")).view(np.int8) - np.isin(brackets, list(b"]}")).view(np.int8)
        if steps.cumsum(dtype=np.int32).max(initial=0) > DEEPEST_NESTING:
            return int(position)
    return None
