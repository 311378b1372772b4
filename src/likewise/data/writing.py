"""Tables out to CSV, JSON, Parquet and Excel: streamed, atomic, with ids exact and no text made a formula."""

from collections.abc import Iterable, Iterator
from contextvars import copy_context
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import polars.selectors as cs

from likewise.errors import LikewiseError
from likewise.storage.atomic import replacing

FORMATS = ("csv", "json", "jsonl", "parquet", "xlsx")
ID_COLUMNS = ("user", "item", "to", "basket", "id")

_SHEET_ROWS, _CELL_LENGTH = 1_048_575, 32_767  # Excel's own limits
_FORMULA_START = r"^([\t\r]|\s*[=+\-@])"


def format_of(path: Path) -> str:
    """The format that a file's name asks for."""
    if (ending := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise LikewiseError(f"Cannot tell what to write to {path}. End its name in .{', .'.join(FORMATS)}.")
    return ending


def write_table(frames: Iterable[pl.DataFrame], path: Path, format: str | None = None) -> None:
    """Write one or more frames with the same columns as one file, holding only a few at a time."""
    format = format or format_of(path)
    with replacing(path) as draft:
        if format == "parquet":
            _write_parquet(iter(frames), draft)
        elif format == "xlsx":
            _write_workbook(frames, draft)
        else:
            with draft.open("wb") as file:
                file.writelines(piece.encode() for piece in as_text(frames, format))


def as_text(frames: Iterable[pl.DataFrame], format: str) -> Iterator[str]:
    """The pieces of one CSV, JSON or JSON Lines text."""
    if format == "csv":
        for number, frame in enumerate(frames):
            yield _without_formulas(frame).write_csv(include_header=number == 0)
    elif format == "jsonl":
        yield from (frame.write_ndjson() for frame in frames)
    else:
        opening = "[\n"
        for frame in frames:
            if frame.height:
                yield opening + frame.write_ndjson().removesuffix("\n").replace("\n", ",\n")
                opening = ",\n"
        yield "[]\n" if opening == "[\n" else "\n]\n"


def _without_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """A leading apostrophe tells a spreadsheet that the rest is text."""
    text = cs.string() - cs.by_name(ID_COLUMNS, require_all=False)
    return frame.with_columns(text.str.replace(_FORMULA_START, "'${1}"))


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    from polars.io.plugins import register_io_source

    first, context = next(frames), copy_context()
    failures: list[BaseException] = []

    def source(*_: object) -> Iterator[pl.DataFrame]:
        # Polars pulls from a thread of its own, which would lose the progress watcher and an error's type.
        try:
            yield first
            while (frame := context.run(next, frames, None)) is not None:
                yield frame
        except BaseException as failure:
            failures.append(failure)

    try:
        with path.open("wb") as file:
            register_io_source(source, schema=first.schema).sink_parquet(file)
    except pl.exceptions.ComputeError as error:  # as it reports a full disk
        raise OSError(str(error).rpartition("IO error: ")[2]) from error
    if failures:
        raise failures[0]


def _write_workbook(frames: Iterable[pl.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    table = _for_a_sheet(frames)
    packed = BytesIO()  # a zip file that meets a full disk would complain again as it is collected
    with TemporaryDirectory(prefix=".likewise-", dir=path.parent) as scratch:
        workbook = Workbook(packed, {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": scratch})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        for row, values in enumerate(chain([tuple(table.columns)], table.iter_rows())):
            for column, value in enumerate(values):
                (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)
        try:
            workbook.close()  # not in a `with`, which would pack the sheet even after Ctrl-C
        except FileCreateError as error:
            raise error.args[0] from error
    path.write_bytes(packed.getbuffer())


def _for_a_sheet(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """All the rows, with all but numbers as text; or an error as soon as they prove too many."""
    gathered, rows = [], 0
    for frame in frames:
        gathered.append(frame)
        if (rows := rows + frame.height) > _SHEET_ROWS:
            raise LikewiseError(f"An Excel sheet holds {_SHEET_ROWS:,} rows. Write .csv or .parquet instead.")
    as_written = (~cs.numeric() | cs.by_name(ID_COLUMNS, require_all=False)).cast(pl.String)
    table = pl.concat(gathered).with_columns(as_written)
    for column in table.select(cs.string()):
        if (column.str.len_chars() > _CELL_LENGTH).any():
            raise LikewiseError(
                f"An Excel cell holds {_CELL_LENGTH:,} characters, and a {column.name!r} is longer. "
                "Write .csv or .parquet instead."
            )
    return table
