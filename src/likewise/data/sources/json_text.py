"""JSON Lines, streamed, and whole JSON documents."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from likewise.data import headers
from likewise.data.sources import limits
from likewise.data.sources.memory import read_memory
from likewise.data.sources.records import frame_of_records
from likewise.data.sources.table import LINE, Table, column_names, flattened
from likewise.data.sources.text import Text
from likewise.errors import DataError

_MOST_KEYS_FOR_POLARS = 300


def is_json(start: str) -> bool:
    """Also behind a comment or a code fence, so that the error names that line."""
    return bool(re.match(r'\s*((//|```).*\s+)?(\{\s*["}]|\[\s*([{\[]|\]\s*$))', start))


def read_json(text: Text) -> Table:
    first_line, _, others = text.start.lstrip().partition("\n")
    whole_object = first_line.startswith("{") and first_line.rstrip().endswith(("}", "},"))
    if whole_object and others.strip():
        return replace(Table.of(text.name, _batches(text), "line"), fixed_columns=False)
    return _read_document(text)


def _batches(text: Text) -> Iterator[pl.DataFrame]:
    first = 1
    for block in text.blocks():
        try:
            lines = pl.read_lines(block, row_index_name=LINE, row_index_offset=first)
        except pl.exceptions.ComputeError:
            text.decode(block)  # says what is wrong with the encoding
            raise
        first += lines.height
        lines = lines.filter(pl.col("line").str.contains(r"\S"))
        if (deep := limits.first_too_deep(lines["line"])) is not None:
            raise DataError(f"{text.name}, line {lines[LINE][deep]}: {limits.TOO_DEEP}")
        if lines.height:
            yield _parse_lines(block, lines, text.name).with_columns(lines[LINE])


def _parse_lines(block: bytes, lines: pl.DataFrame, name: str) -> pl.DataFrame:
    """Polars reads records that agree on their types. The json module reads the rest, and names bad lines."""
    # Polars takes time in the square of the number of keys.
    some = lines["line"].gather_every(lines.height // 1000 + 1)
    if some.str.extract_all(r'"[^"]*"\s*:').explode().n_unique() <= _MOST_KEYS_FOR_POLARS:
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            schema = pl.scan_ndjson(block, infer_schema_length=None).collect_schema()
            limits.check_shape(lines.height, sum(map(_leaves, schema.dtypes())), name)
            batch = pl.read_ndjson(block, schema=schema)
            is_tidy = batch.height == lines.height and batch.columns == column_names(batch.columns)
            if is_tidy and not any(map(_was_coerced, flattened(batch))):
                return batch
    records = []
    for line, document in lines.select(LINE, "line").iter_rows():
        records.append(record := _decode(document, name, line))
        if not isinstance(record, dict):
            raise DataError(
                f'{name}, line {line}: not a JSON object. Each line must be like {{"user": ...}}.'
            )
    return frame_of_records(records, name)


def _leaves(dtype: Any) -> int:
    if isinstance(dtype, pl.Struct):
        return sum(_leaves(field.dtype) for field in dtype.fields)
    return _leaves(dtype.inner) if isinstance(dtype, pl.List) else 1


def _was_coerced(column: pl.Series) -> bool:
    """Among texts, Polars turns a list into text; among fractions, it rounds a long integer."""
    if column.dtype == pl.String:
        column = column.filter(column.str.starts_with("[") | column.str.starts_with("{"))
        return bool(column.str.contains(r'^(\[("|\]$|-?\d+[,\]])|\{("|\}$))').any())
    return column.dtype == pl.Float64 and bool((column.abs() >= 2**53).any())


def _read_document(text: Text) -> Table:
    content = text.rest(limits.LARGEST_DOCUMENT)
    if content is None:
        raise DataError(
            f"{text.name} is past the limit of 1 GB for one JSON document. Save it as JSON Lines."
        )
    source = text.decode(content)
    if limits.first_too_deep(pl.Series([source])) is not None:
        raise DataError(f"{text.name}: {limits.TOO_DEEP}")
    table = read_memory(_records_in(_decode(source, text.name, 1)), text.name)
    table.unit = "record"
    return table


def _records_in(document: Any) -> Any:
    """APIs wrap their records: `{"total": 2, "data": [...]}`."""
    if isinstance(document, dict) and not headers.best_matches(headers.ITEM_ID[:4], list(document)):
        lists = [
            value
            for value in document.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if len(lists) == 1:
            return lists[0]
    return document


def _decode(source: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(source, strict=False)
    except json.JSONDecodeError as error:
        raise DataError(
            f"{name}, line {first_line + error.lineno - 1}: not valid JSON at character {error.colno} "
            f"({error.msg}). Mend or remove that line."
        ) from None
    except ValueError:
        raise DataError(
            f"{name}, from line {first_line}: a number has thousands of digits. Put it in quotes."
        ) from None
